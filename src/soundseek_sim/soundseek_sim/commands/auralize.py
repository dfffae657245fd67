"""soundseek auralize"""

import argparse
from pathlib import Path

from soundseek.commands.base import Commands, report
from soundseek.commands.options import add_number, add_out, add_paths
from soundseek_sim.commands.options import add_seed


def register(commands: Commands) -> None:
    parser = commands.add(
        "auralize", "Play sounds through measured responses, to make recordings with a known source.", run
    )
    add = parser.add_argument
    add("responses", type=Path, metavar="DIR", help="binaural room responses and index.csv")
    add_out(parser, "DIR", "a new folder, for recordings and index.csv")
    add("--rooms", nargs="+", default=[], metavar="ROOM", help="(default: all)")
    add_paths(parser, "--sounds", "files or folders (default: white noise)")
    add_number(parser, "--snr-db", -20, 120, 30.0)
    add_seed(parser)


def run(args: argparse.Namespace) -> None:
    from soundseek_sim.benchmarks.hearing.clips import measured_responses, write_clips
    from soundseek_sim.sounds import load_sound, sound_files

    responses = measured_responses(args.responses, args.rooms)
    sounds = [load_sound(path) for path in sound_files(args.sounds)]
    write_clips(args.out, responses, sounds, args.snr_db, args.seed)
    report(
        args,
        {"folder": str(args.out), "recordings": len(responses)},
        f"{args.out}: {len(responses)} recordings",
    )
