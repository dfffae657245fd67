"""soundseek calibrate"""

import argparse
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from soundseek.commands.base import Commands, bounded, report
from soundseek.commands.options import add_channels, add_number, add_out, add_paths, add_weights
from soundseek.errors import InputError, RefusedFit
from soundseek.neck.models import MODELS

if TYPE_CHECKING:
    from soundseek.calibration.fitting import Errors
    from soundseek.neck.servos import Wiring

_FOLDER = "recordings and index.csv, with the columns file, azimuth_deg and elevation_deg"


def register(commands: Commands) -> None:
    group = commands.group("calibrate", "Fit hearing to your own ears.")
    parser = group.add(
        "fit", "Fit a calibration. One that makes held-back recordings worse is refused.", run_fit
    )
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help=f"{_FOLDER}; or a bag in which the robot turns on the spot")
    add_out(parser, "F", "an older calibration there is kept beside it")
    add(
        "--method",
        choices=("network", "ridge"),
        default="network",
        help="ridge is the paper's (default network)",
    )
    add_weights(parser)
    add_channels(parser)

    parser = group.add("evaluate", "Score a calibration on other recordings.", run_evaluate)
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help=_FOLDER)
    add("--calibration", type=Path, required=True, metavar="F", help="from `soundseek calibrate fit`")
    add("--figures", type=Path, metavar="DIR", help="draw the paper's Figs. 3, 4 and 6 to 9 here")
    add_channels(parser)

    parser = group.add(
        "record", "Move the neck through 125 poses, and record a test signal at each.", run_record
    )
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="a new folder, or one to go on with")
    add_number(parser, "--source", 1, 99, 1, "this loudspeaker position's number")
    truth = parser.add_mutually_exclusive_group().add_argument
    angle = bounded(float, -360, 360)
    truth(
        "--loudspeaker-deg",
        type=angle,
        nargs=2,
        metavar=("AZ", "EL"),
        help="its direction from the neck's base",
    )
    truth("--mocap", type=Path, metavar="F", help="label the recordings from this motion capture file")
    add_paths(parser, "--sounds", "to play after the white noise")
    add_number(parser, "--seconds", 0.1, 30, 2.0, "of each sound")
    add("--device", metavar="NAME", help="part of the sound device's name (default: the system's)")
    add_channels(parser)
    add("--config", type=Path, metavar="F", help="a parameter file whose neck section describes the servos")
    add("--namespace", metavar="NS", help="that of the neck's section in --config (default soundseek)")
    add("--port", metavar="P", help="the servos' serial port (default /dev/ttyUSB0)")
    add("--servo", choices=MODELS, help="(default RX-64)")


def run_fit(args: argparse.Namespace) -> None:
    from threadpoolctl import threadpool_limits

    from soundseek.calibration.fitting import FITS, fit_and_judge
    from soundseek.calibration.storage import keep_old, save_calibration
    from soundseek.calibration.takes import ExampleMaker
    from soundseek.hearing import Hearing
    from soundseek.hearing.corrections.loading import METHODS, load_calibration

    if args.out.exists():
        load_calibration(args.out)  # replace nothing but a calibration
    threadpool_limits(1)
    kind = METHODS[args.method]
    try:
        examples = ExampleMaker([kind], Hearing(args.weights), args.channels).read(args.folder)
        _, before, after = fit_and_judge(kind, examples)
    except RefusedFit as error:
        raise InputError(args.folder, f"the fit is refused, since {error}") from error
    record = {
        "method": args.method,
        "windows": len(examples),
        "before": before._asdict(),
        "after": after._asdict(),
    }
    calibration, old = FITS[kind](examples), keep_old(args.out)
    save_calibration(args.out, calibration, record)
    text = f"On held-back recordings:\n{_table(before, after)}\nWrote {args.out}."
    record |= {"calibration": str(args.out), "old": old and str(old)}
    report(args, record, f"{text} The old one is now {old}." if old else text)


def run_evaluate(args: argparse.Namespace) -> None:
    from threadpoolctl import threadpool_limits

    from soundseek.calibration.evaluation import evaluate
    from soundseek.hearing.corrections.loading import load_calibration

    threadpool_limits(1)
    before, after = evaluate(args.folder, load_calibration(args.calibration), args.figures, args.channels)
    report(args, {"before": before._asdict(), "after": after._asdict()}, _table(before, after))


def run_record(args: argparse.Namespace) -> None:
    import numpy as np

    from soundseek.calibration import sweep
    from soundseek.geometry import unit_vectors
    from soundseek.neck.servos import Neck

    wiring = _wiring(args)
    if sweep.missing_poses(args.folder, args.source, np.array(wiring.limits_rad)):
        from soundseek.audio.sound_card import SoundCard  # only recording needs PortAudio

        signal = sweep.probe_signal(args.sounds, args.seconds)
        card = SoundCard(args.device, args.channels or (1, 2), sweep.RATE_HZ)
        loudspeaker = args.loudspeaker_deg and unit_vectors(*np.radians(args.loudspeaker_deg))
        with closing(Neck(wiring)) as neck:
            sweep.record_sweep(
                args.folder, args.source, loudspeaker, neck, lambda: card.play_and_record(signal)
            )
    if args.mocap:
        sweep.label_from_mocap(args.folder, args.source, args.mocap)
    count = len(sweep.read_sweeps(args.folder))
    report(args, {"folder": str(args.folder), "recordings": count}, f"{args.folder}: {count} recordings")


def _wiring(args: argparse.Namespace) -> "Wiring":
    from soundseek.neck.servos import Wiring
    from soundseek.support.parameters import NAMESPACE, fields_of, read_sections, validate, values_for

    namespace = NAMESPACE if args.namespace is None else args.namespace
    config = read_sections(args.config, namespace) if args.config else {}
    given = values_for(config, "neck", fields_of(Wiring))
    given.pop("orient", None)
    given |= {name: value for name in ("port", "servo") if (value := getattr(args, name))}
    return validate(Wiring, "neck", given)


def _table(before: "Errors", after: "Errors") -> str:
    lines = [f"{'':14}{'total':>8}{'lateral':>9}{'elevation':>11}{'front/back':>12}"]
    for name, e in (("uncalibrated", before), ("calibrated", after)):
        lines.append(
            f"{name:14}{e.total_deg:7.1f}°{e.lateral_deg:8.1f}°{e.elevation_deg:10.1f}°{e.front_back:12.1%}"
        )
    return "\n".join(lines)
