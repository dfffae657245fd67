"""soundseek train-ppo"""

import argparse
from pathlib import Path

from soundseek.cli import Commands, bounded, report
from soundseek_sim.commands.options import add_seed


def register(commands: Commands) -> None:
    parser = commands.add(
        "train-ppo", "Train the reinforcement learning baseline. Run it again to resume.", run
    )
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="F", help="the weights, for `--agent ppo=F`")
    add("--steps", type=bounded(int, 1, 10**9), default=10**6, metavar="N", help="(default 1000000)")
    add("--hrtf", type=Path, nargs="+", default=[], metavar="F", help="up to 16 (default: parametric)")
    add("--sounds", type=Path, nargs="+", default=[], metavar="F", help="(default: a ringing phone)")
    add_seed(parser)


def run(args: argparse.Namespace) -> None:
    from soundseek_sim.navigation.ppo import train_ppo
    from soundseek_sim.sounds import SUFFIXES, files_under

    sounds, heads = files_under(args.sounds, SUFFIXES), files_under(args.hrtf, (".sofa",))
    steps = train_ppo(args.out, args.steps, sounds, heads, args.seed)
    report(args, {"weights": str(args.out), "steps": steps}, f"{args.out}: {steps} steps")
