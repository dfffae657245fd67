"""soundseek train-ppo"""

import argparse

from soundseek.commands.base import Commands, report
from soundseek.commands.options import add_number, add_out, add_paths
from soundseek_sim.commands.options import add_seed, add_sounds


def register(commands: Commands) -> None:
    parser = commands.add(
        "train-ppo", "Train the reinforcement learning baseline. Run it again to resume.", run
    )
    add_out(parser, "F", "the weights, for `--agent ppo=F`")
    add_number(parser, "--steps", 1, 10**9, 10**6)
    add_paths(parser, "--hrtf", "up to 16 (default: parametric)")
    add_sounds(parser)
    add_seed(parser)


def run(args: argparse.Namespace) -> None:
    from soundseek_sim.navigation.ppo import train_ppo
    from soundseek_sim.sounds import files_under, sound_files

    sounds, heads = sound_files(args.sounds), files_under(args.hrtf, (".sofa",))
    steps = train_ppo(args.out, args.steps, sounds, heads, args.seed)
    report(args, {"weights": str(args.out), "steps": steps}, f"{args.out}: {steps} steps")
