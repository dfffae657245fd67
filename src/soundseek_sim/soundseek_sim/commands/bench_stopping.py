"""soundseek bench stopping"""

import argparse
from pathlib import Path

from soundseek.commands.base import Commands, report
from soundseek.commands.options import add_policy, add_weights
from soundseek.errors import InputError
from soundseek_sim.commands.options import add_seed, add_sounds


def register(commands: Commands) -> None:
    parser = commands.group("bench", "Measure a part of the stack.").add(
        "stopping", "Check a policy's stop on measured room responses.", run
    )
    parser.add_argument(
        "responses", type=Path, metavar="DIR", help="with an index.csv of file, room, azimuth_deg, distance_m"
    )
    add_policy(parser)
    add_sounds(parser)
    add_weights(parser)
    add_seed(parser)


def run(args: argparse.Namespace) -> None:
    from soundseek.hearing import Hearing
    from soundseek_sim.benchmarks.hearing.clips import measured_responses
    from soundseek_sim.benchmarks.navigation.stopping import measure_stopping
    from soundseek_sim.sounds import load_sounds

    sounds = load_sounds(args.sounds)
    responses = measured_responses(args.responses)
    record = None
    for record in measure_stopping(responses, sounds, args.policy, Hearing(args.weights), args.seed):
        if record["test"] == "turning":
            text = (
                "{room}, turning at {distance_m:g} m: {arrivals} arrivals in {runs} runs; "
                "it ends a median {facing_deg:g} degrees off".format(**record)
            )
        else:
            stops = ", ".join(f"{count} at {m} m" for m, count in record["arrivals_by_distance_m"].items())
            text = f"{record['room']}, approaching: of {record['runs']} runs, arrivals are {stops}"
        report(args, record, text)
    if record is None:
        raise InputError(
            args.responses, "no room has several azimuths at 1.5 m or more, or several distances ahead"
        )
