"""soundseek train-labels"""

import argparse
from pathlib import Path

from soundseek.commands.base import Commands, report
from soundseek.commands.options import add_number, add_out, add_paths, bounded
from soundseek_sim.commands.options import add_seed


def register(commands: Commands) -> None:
    parser = commands.add("train-labels", "Train the network that names sounds. Run it again to resume.", run)
    add = parser.add_argument
    add("sounds", type=Path, nargs="+", metavar="SOUNDS", help="a folder with recordings in LABEL/")
    add_out(parser, "DIR", "for the mixed examples, checkpoints and weights")
    add_number(parser, "--pairs", 16, 10**8, 80000, "of examples to mix")
    add_number(parser, "--epochs", 1, 1000, 10, "passes over them")
    add_paths(parser, "--hrtf", "SOFA files or folders, beside parametric heads")
    add(
        "--learning-rate",
        type=bounded(float, 1e-6, 0.1),
        metavar="X",
        help="default 0.003, or a fifth of that with --start-from",
    )
    add("--teacher", type=Path, metavar="F", help="YAMNet as a .tflite file, whose scores it also learns")
    add("--start-from", type=Path, metavar="F", help="weights to go on from, such as the shipped ones")
    add("--bfloat16", action="store_true", help="quicker on GPUs and on CPUs with AVX-512 BF16")
    add_seed(parser)


def run(args: argparse.Namespace) -> None:
    from soundseek_sim.sounds import files_under
    from soundseek_sim.training.labels.run import Recipe, train_labels

    recipe = Recipe(
        args.pairs, args.epochs, args.seed, args.bfloat16, args.teacher, args.start_from, args.learning_rate
    )
    path = train_labels(args.sounds, files_under(args.hrtf, (".sofa",)), args.out, recipe)
    report(args, {"weights": str(path)}, str(path))
