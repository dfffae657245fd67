"""soundseek train"""

import argparse
from pathlib import Path

from soundseek.commands.base import Commands, bounded, report
from soundseek.commands.options import add_number, add_out, add_paths
from soundseek_sim.commands.options import add_seed, add_workers


def register(commands: Commands) -> None:
    parser = commands.add("train", "Train a network on a data set. Run it again to resume.", run)
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="a folder that `soundseek generate` made")
    add_out(parser, "DIR", "for the mixed examples, checkpoints and weights")
    add_number(parser, "--examples", 200, 10**9, 100000, "to mix")
    add_number(parser, "--epochs", 1, 1000, 8, "passes over them")
    add_paths(parser, "--hrtf", "SOFA files or folders, beside parametric heads")
    add_paths(parser, "--sounds", "files or folders, beside synthetic sounds")
    add_paths(parser, "--robot-noise", "binaural recordings of the robot itself")
    add("--label", choices=["energy", "peak"], default="energy", help="peak is the paper's (default energy)")
    add(
        "--architecture",
        choices=["cues", "separator", "beeps", "paper", "peak", "source"],
        default="cues",
        help="(default cues)",
    )
    add("--start-from", type=Path, metavar="F", help="weights to go on from, such as the shipped ones")
    add(
        "--learning-rate",
        type=bounded(float, 1e-6, 0.1),
        metavar="X",
        help="lower it to adjust trained weights",
    )
    add(
        "--bfloat16",
        action="store_true",
        help="quicker on GPUs and on CPUs with AVX-512 BF16, slower on others",
    )
    add_seed(parser)
    add_workers(parser)


def run(args: argparse.Namespace) -> None:
    from soundseek_sim.sounds import files_under, sound_files
    from soundseek_sim.training.loop import rank
    from soundseek_sim.training.rendering import Ingredients
    from soundseek_sim.training.run import Recipe, train

    ingredients = Ingredients(
        tuple(files_under(args.hrtf, (".sofa",))),
        tuple(sound_files(args.sounds)),
        tuple(sound_files(args.robot_noise)),
        args.label,
    )
    recipe = Recipe(
        args.examples,
        args.epochs,
        args.architecture,
        args.seed,
        args.bfloat16,
        args.start_from,
        args.learning_rate,
    )
    path, provenance = train(args.data, args.out, recipe, ingredients, args.workers)
    if rank() == 0:
        losses = provenance["validation_losses"]
        report(
            args, {"weights": str(path), "validation_losses": losses}, f"{path}: validation losses {losses}"
        )
