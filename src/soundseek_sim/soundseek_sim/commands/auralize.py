"""soundseek auralize"""

import argparse
from pathlib import Path

from soundseek.cli import Commands, bounded, report
from soundseek_sim.commands.options import add_seed


def register(commands: Commands) -> None:
    parser = commands.add(
        "auralize", "Play sounds through measured responses, to make recordings with a known source.", run
    )
    add = parser.add_argument
    add("responses", type=Path, metavar="DIR", help="binaural room responses and index.csv")
    add("--out", type=Path, required=True, metavar="DIR", help="a new folder, for recordings and index.csv")
    add("--rooms", nargs="+", default=[], metavar="ROOM", help="(default: all)")
    add(
        "--sounds",
        type=Path,
        nargs="+",
        default=[],
        metavar="F",
        help="files or folders (default: white noise)",
    )
    add("--snr-db", type=bounded(float, -20, 120), default=30, metavar="X", help="(default 30)")
    add_seed(parser)


def run(args: argparse.Namespace) -> None:
    from soundseek_sim.hearing_bench.clips import measured_responses, write_clips
    from soundseek_sim.sounds import SUFFIXES, files_under, load_sound

    responses = measured_responses(args.responses, args.rooms)
    sounds = [load_sound(path) for path in files_under(args.sounds, SUFFIXES)]
    write_clips(args.out, responses, sounds, args.snr_db, args.seed)
    report(
        args,
        {"folder": str(args.out), "recordings": len(responses)},
        f"{args.out}: {len(responses)} recordings",
    )
