"""soundseek bench head"""

import argparse
from itertools import chain, pairwise

from soundseek.commands.base import Commands
from soundseek.commands.options import add_number
from soundseek_sim.commands.options import add_seed, add_sounds, report_measure


def register(commands: Commands) -> None:
    parser = commands.group("bench", "Measure a part of the stack.").add(
        "head", "Score calibration, turning to a talker and online learning, in a simulated room.", run
    )
    add = parser.add_argument
    add(
        "--hrtf",
        nargs="+",
        default=["printed", "adult"],
        metavar="F",
        help="online learning needs two or more",
    )
    add_sounds(parser)
    add_number(parser, "--clips", 20, 5000, 200, "for each test")
    add_seed(parser)


def run(args: argparse.Namespace) -> None:
    from threadpoolctl import threadpool_limits

    from soundseek_sim.benchmarks.head.measures import HeadBenchmark
    from soundseek_sim.heads import load_head
    from soundseek_sim.sounds import load_sounds

    heads = [load_head(path) for path in args.hrtf]
    sounds = load_sounds(args.sounds)
    with threadpool_limits(1):
        benchmark = HeadBenchmark(sounds, args.clips, args.seed)
        measures = [
            *map(benchmark.calibration, heads),
            *(benchmark.online(*pair) for pair in pairwise(heads)),
        ]
        for record in chain.from_iterable(measures):
            report_measure(args, record)
