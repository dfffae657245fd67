"""soundseek gap"""

import argparse
from pathlib import Path

from soundseek.commands.base import Commands, bounded, picture_path, report
from soundseek.commands.options import add_channels, add_number, add_out, add_weights


def register(commands: Commands) -> None:
    parser = commands.add("gap", "Measure each frequency band's error on real white-noise recordings.", run)
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="recordings and index.csv")
    add_out(parser, "F", "the JSON file for --band-errors and the AFP node")
    add(
        "--validation",
        type=Path,
        metavar="DIR",
        help="recordings of other sounds, to choose alpha and beta on",
    )
    add("--plot", type=picture_path, metavar="PICTURE", help="draw each band's error")
    add_number(parser, "--top-hz", 1000, 15000, 8000.0, "of the bands")
    add_weights(parser)
    add(
        "--record",
        type=bounded(int, 1, 10),
        nargs="?",
        const=10,
        metavar="N",
        help="first make the grid recordings, for N positions (default 10)",
    )
    add("--device", metavar="NAME", help="part of the input's name (default: the system's)")
    add_channels(parser)


def run(args: argparse.Namespace) -> None:
    import numpy as np

    from soundseek.calibration import gap
    from soundseek.hearing import Hearing
    from soundseek.hearing.bands import BandErrors, equal_bands
    from soundseek.hearing.features import FULL_BAND_HZ

    if args.out.exists():
        BandErrors.load(args.out)  # replace nothing but band errors
    hearing, bands_hz = Hearing(args.weights), equal_bands(args.top_hz)
    if args.record:
        from soundseek.calibration.gap_recording import record_grid

        record_grid(args.folder, args.record, args.device, args.channels or (1, 2))
    # What was just recorded holds only the ears.
    trials = gap.load_trials(args.folder, None if args.record else args.channels)
    misses_m = gap.band_misses_m(hearing, trials, [*bands_hz, FULL_BAND_HZ])
    errors = gap.errors_of(misses_m[:, :-1], bands_hz)
    if args.validation:
        errors = gap.tuned(hearing, errors, gap.load_trials(args.validation, args.channels))
    facts = {
        "recordings": len(trials),
        "true_peak": "measured" if trials[0].on_grid else "inferred from the source's position",
        "all_bands_m": round(float(np.mean(misses_m[:, -1])), 3),
    }
    errors.save(args.out, facts)
    lines = [
        f"{low:g} to {high:g} Hz: {m:.2f} m"
        for (low, high), m in zip(errors.bands_hz, errors.errors_m, strict=True)
    ]
    lines += [
        f"all bands: {facts['all_bands_m']:.2f} m",
        f"alpha {errors.alpha:g}, beta {errors.beta:g}, in {args.out}",
    ]
    report(args, errors._asdict() | facts, "\n".join(lines))
    if args.plot:
        from soundseek.hearing.plots import plot_band_misses

        plot_band_misses(args.plot, bands_hz, misses_m)
