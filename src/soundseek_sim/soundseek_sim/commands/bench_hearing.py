"""soundseek bench hearing"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from soundseek.commands.base import Commands
from soundseek.commands.options import add_band_errors, add_number, add_paths, add_weights
from soundseek_sim.commands.options import add_seed, add_sounds, report_measure


def register(commands: Commands) -> None:
    benches = commands.group("bench", "Measure a part of the stack.")
    parser = benches.add("hearing", "Score bearings and fields beside GCC-PHAT, SRP-PHAT and NormMUSIC.", run)
    add = parser.add_argument
    add("--brir", type=Path, metavar="DIR", help="measured room responses and index.csv")
    add("--rooms", nargs="+", default=[], metavar="ROOM", help="of those (default: all)")
    add_paths(parser, "--hrtf", "heads for simulated rooms (without --brir: adult)")
    add(
        "--acoustics",
        choices=["builtin", "soundspaces"],
        default="builtin",
        help="of those rooms (default builtin)",
    )
    add_sounds(parser)
    add_number(parser, "--clips", 10, 5000, 200, "for each room or head")
    add_weights(parser)
    add_band_errors(parser)
    add_seed(parser)


def run(args: argparse.Namespace) -> None:
    from threadpoolctl import threadpool_limits

    from soundseek_sim.benchmarks.hearing import measures  # noqa: F401  loads every library that has threads

    with threadpool_limits(1):
        for record in _records(args):
            report_measure(args, record)


def _records(args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    from soundseek.hearing import Hearing
    from soundseek_sim.benchmarks.hearing import measures
    from soundseek_sim.benchmarks.hearing.clips import evenly, measured_responses, simulated_responses
    from soundseek_sim.heads import load_head
    from soundseek_sim.sounds import files_under, load_sounds

    hearing = Hearing(args.weights)
    sounds = load_sounds(args.sounds)
    names = [str(path) for path in files_under(args.hrtf, (".sofa",))] or ["adult"] * (not args.brir)
    heads = [load_head(name) for name in names]
    settings = (
        {"measured": evenly(measured_responses(args.brir, args.rooms), args.clips)} if args.brir else {}
    )
    if heads:
        rooms = (simulated_responses(head, args.clips, args.seed, args.acoustics) for head in heads)
        settings[args.acoustics] = [response for room in rooms for response in room]
    for index, (setting, responses) in enumerate(settings.items()):
        quiet, noisy = (
            measures.hear_clips(hearing, responses, sounds, snr_db, args.seed) for snr_db in (30, 5)
        )
        for snr_db, clips in ((30, quiet), (5, noisy)):
            yield from measures.lateral_errors(hearing, clips, setting=setting, snr_db=snr_db)
            yield from measures.front_and_back(clips, setting=setting, snr_db=snr_db)
        if index == 0:
            yield from measures.confidences(quiet + noisy)
            yield from measures.steadiness(hearing, quiet[:: 1 + len(quiet) // args.clips])
            yield from measures.field_peaks(quiet, args.weights, args.band_errors, args.seed)
    for head in heads:
        hidden = simulated_responses(head, args.clips, args.seed, args.acoustics, in_sight=False)
        clips = measures.hear_clips(hearing, hidden, sounds, 30, args.seed)
        yield from measures.sides(clips, setting=f"{args.acoustics}, out of sight", head=head.name)
    yield from measures.false_alarms(hearing, 2 * args.clips, args.seed)
