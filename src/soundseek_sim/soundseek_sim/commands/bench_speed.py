"""soundseek bench speed"""

import argparse

from soundseek.commands.base import Commands
from soundseek.commands.options import add_number
from soundseek_sim.commands.options import add_episode_options, report_measure, selection_of


def register(commands: Commands) -> None:
    parser = commands.group("bench", "Measure a part of the stack.").add(
        "speed", "Time lived-in episodes with three sources, as multiples of real time on one core.", run
    )
    add_number(parser, "--episodes", 1, 1000, 10)
    add_episode_options(parser)
    parser.set_defaults(suite="home")


def run(args: argparse.Namespace) -> None:
    from soundseek_sim.benchmarks.navigation.speed import measure_speed
    from soundseek_sim.scenarios.series import Series

    report_measure(args, dict(measure_speed(Series(selection_of(args)), args.episodes)))
