"""soundseek bench head"""

import argparse
from itertools import chain, pairwise
from pathlib import Path

from soundseek.cli import Commands, bounded, report
from soundseek_sim.commands.options import add_seed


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
    add(
        "--sounds",
        type=Path,
        nargs="+",
        default=[],
        metavar="F",
        help="to test on (default: a ringing phone)",
    )
    add("--clips", type=bounded(int, 20, 5000), default=200, metavar="N", help="for each test (default 200)")
    add_seed(parser)


def run(args: argparse.Namespace) -> None:
    from threadpoolctl import threadpool_limits

    from soundseek_sim.head_bench.measures import Laboratory
    from soundseek_sim.heads import load_head
    from soundseek_sim.sounds import SUFFIXES, files_under, load_sound, ringing_phone

    heads = [load_head(path) for path in args.hrtf]
    sounds = [load_sound(path) for path in files_under(args.sounds, SUFFIXES)] or [ringing_phone()]
    with threadpool_limits(1):
        laboratory = Laboratory(sounds, args.clips, args.seed)
        measures = [
            *map(laboratory.calibration, heads),
            *(laboratory.online(*pair) for pair in pairwise(heads)),
        ]
        for record in chain.from_iterable(measures):
            report(
                args,
                record,
                "  ".join(f"{name} {value}" for name, value in record.items()).removeprefix("measure "),
            )
