"""Score a calibration on labelled recordings, which its fit should not have seen."""

from itertools import islice
from pathlib import Path

import numpy as np

from soundseek.calibration.base import Calibration, laterals_rad
from soundseek.calibration.figures import INTERVALS_S, draw_figures
from soundseek.calibration.fitting import Errors, directions_by
from soundseek.calibration.ridge import Ridge
from soundseek.calibration.takes import Examiner, direction_of, labelled_rows
from soundseek.errors import InputError
from soundseek.hearing import Hearing

_MOST_FOR_INTERVALS = 200


def evaluate(
    folder: Path, calibration: Calibration, figures: Path | None, channels: tuple[int, int] | None = None
) -> tuple[Errors, Errors]:
    """The errors without it and with it, over the windows in which something is heard."""
    examiner = Examiner(type(calibration), Hearing(), channels)
    examples = examiner.read(folder)
    if not examples:
        raise InputError(folder, "nothing is heard in its recordings")
    true, found = np.array([example.direction for example in examples]), directions_by(calibration, examples)
    if figures:
        correlations = _by_interval(folder, calibration, examiner)
        draw_figures(figures, Examiner(Ridge, Hearing(), channels).read(folder), found, correlations)
    return Errors.of(directions_by(None, examples), true), Errors.of(found, true)


def _by_interval(folder: Path, calibration: Calibration, examiner: Examiner) -> list[float]:
    """From the loudest stretch of each recording's first second."""
    rows = [row for row in labelled_rows(folder) if row.text("azimuth_deg")]
    pairs: list[list[np.ndarray]] = [[] for _ in INTERVALS_S]
    for row in rows[:: 1 + len(rows) // _MOST_FOR_INTERVALS]:
        for window, rate_hz in islice(examiner.windows_of(row), 1):
            for own, interval_s in zip(pairs, INTERVALS_S, strict=True):
                pieces = np.array_split(window, max(round(window.shape[1] / rate_hz / interval_s), 1), axis=1)
                if example := examiner.example(0, max(pieces, key=np.var), rate_hz, direction_of(row)):
                    own.append(
                        laterals_rad(np.array([example.direction, *directions_by(calibration, [example])]))
                    )
    return [float(np.corrcoef(np.transpose(own))[0, 1]) if len(own) > 2 else np.nan for own in pairs]
