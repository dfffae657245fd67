"""soundseek doctor"""

import argparse
import sys
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING

from soundseek.commands.base import Commands, report
from soundseek.commands.options import add_number
from soundseek.errors import InputError, SoundseekError

if TYPE_CHECKING:
    from soundseek.audio.faults import Examination

_SHORTEST_S = 0.5
_LONGEST_S = 30.0


def register(commands: Commands) -> None:
    parser = commands.add("doctor", "Check the live set-up, or a recording. Exits with 1 on a finding.", run)
    parser.add_argument(
        "file", type=Path, nargs="?", metavar="FILE", help=f"its loudest {_LONGEST_S:g} s are checked"
    )
    parser.add_argument("--side", choices=("left", "right"), help="where the sound is, to find swapped ears")
    add_number(parser, "--seconds", 2, _LONGEST_S, 5.0, "how long to listen")
    parser.add_argument("--namespace", default="soundseek", help="that of the nodes (default %(default)s)")


def run(args: argparse.Namespace) -> int:
    from soundseek.audio.faults import check_ears

    findings, samples, rate_hz = _read(args.file) if args.file else _listen(args)
    if samples is not None and samples.shape[1] >= _SHORTEST_S * rate_hz:
        findings += check_ears(samples, rate_hz, args.side)
    for finding in findings:
        report(args, finding._asdict(), f"{finding.message}.")
    if not findings:
        unchecked = "" if args.side else " To check for swapped ears too, give --side."
        report(args, {"check": None, "message": "No fault found"}, f"No fault found.{unchecked}")
    return 1 if findings else 0


def _read(file: Path) -> "Examination":
    from soundseek.audio.faults import Examination
    from soundseek.audio.reading import Recording

    recording = Recording(file)
    if recording.channels < 2:
        raise InputError(file, "it is mono, and two ears need two channels")
    if recording.duration_s < _SHORTEST_S:
        raise InputError(file, f"it is shorter than {_SHORTEST_S:g} s, which is too little to check")
    loudest = max(
        (block[:2] for block in recording.blocks(_LONGEST_S)),
        key=lambda block: (block.shape[1] >= _SHORTEST_S * recording.rate_hz, block.var() * block.size),
    )
    return Examination([], loudest, recording.rate_hz)


def _listen(args: argparse.Namespace) -> "Examination":
    # The core knows no ROS: soundseek_bringup brings this check.
    for entry in entry_points(group="soundseek.checks", name="ros"):
        where = f", a metre to the {args.side} of the ears" if args.side else ""
        print(f"Listening for {args.seconds:g} s. Talk now{where}.", file=sys.stderr, flush=True)
        return entry.load()(args.namespace, args.seconds)
    raise SoundseekError("a live check needs the ROS packages: run `make build`, or give a recording")
