"""soundseek demo"""

import argparse
import sys
from pathlib import Path

from soundseek.commands.base import Commands, report
from soundseek.commands.options import add_policy
from soundseek_sim.commands.options import add_mesh_options, add_seed, add_suite


def register(commands: Commands) -> None:
    parser = commands.add("demo", "Drive a simulated robot to a phone, or through a scenario of yours.", run)
    add_demo_options(parser)
    add = parser.add_argument
    add("--out", type=Path, default=Path("out"), metavar="DIR", help="for the picture (default out)")
    add(
        "--video",
        action="store_true",
        help="drive at a Stretch's speed, and film it with the sound at its ears",
    )
    add(
        "--audio",
        action="store_true",
        help="drive at a Stretch's speed, and keep what its ears heard as a WAV file",
    )
    add_mesh_options(parser)


def add_demo_options(parser: argparse.ArgumentParser) -> None:
    """Those that `make demo` has too."""
    add = parser.add_argument
    add("--scenario", default="", metavar="S", help="a scenario file, or a name as in `bench navigation`")
    add_suite(parser)
    add("--map", default="", metavar="M", help="(default: a generated home that training never saw)")
    add("--sound", default="", metavar="F", help="a recording to play in place of the phone")
    add_policy(parser)
    add_seed(parser)


def run(args: argparse.Namespace) -> None:
    from soundseek_sim.navigation.demo import run_demo
    from soundseek_sim.scenarios.series import demo_scenario

    mesh = {"mesh_units": args.mesh_units, "mesh_up": args.mesh_up}
    scenario = demo_scenario(args.scenario, args.suite or "", args.map, args.sound, args.seed, **mesh)
    report(args, *run_demo(scenario, args.policy, args.out, args.video, args.audio, say))


def say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
