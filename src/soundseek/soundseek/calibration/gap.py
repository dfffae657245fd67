"""The gap between simulation and reality: each band's error on real recordings.

It follows sections III-E and IV-B of the paper on acoustic field prediction (Chen et al., 2024).
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from soundseek.audio.reading import Recording, ear_blocks
from soundseek.errors import ChannelError, InputError
from soundseek.estimate import FIELD_POINTS_M, WINDOW_S
from soundseek.geometry import wrap_angle
from soundseek.hearing import Hearing
from soundseek.hearing.bands import PAPER_ALPHA, PAPER_BETA, Band, BandErrors
from soundseek.hearing.features import at_model_rate, bin_powers, spectrogram
from soundseek.support.tables import Row, read_recordings

MAX_RECORDINGS = 5000  # a second of each is held in memory
GRID_STEP_M = 1.5
# The paper's nine measuring points: the centres of the field's 3 x 3 blocks.
GRID_POINTS_M = FIELD_POINTS_M[1::3, 1::3].reshape(-1, 2)
_ALPHAS, _BETAS = (0, 0.5, 1, 2, 3, PAPER_ALPHA, 8), (0.1, 0.2, 0.4, PAPER_BETA, 1.6)
_SMALLEST_ERROR_M = 0.01


class Trial(NamedTuple):
    """A second of audio, and where the field's peak really was."""

    name: str
    samples: np.ndarray
    rate_hz: int
    peak_xy_m: np.ndarray
    on_grid: bool = False  # measured at 3 x 3 points, and not inferred from the source's position

    def misses(self, field_db: np.ndarray) -> tuple[float, float]:
        """The predicted peak's angle and distance from the true one.

        The centre has no direction, so the angle counts as 90 degrees if only one of the two peaks is there.
        """
        if self.on_grid:
            peak_m = GRID_POINTS_M[field_db.reshape(3, 3, 3, 3).mean(axis=(1, 3)).argmax()]
        else:
            peak_m = FIELD_POINTS_M.reshape(-1, 2)[field_db.argmax()]
        turn_rad = wrap_angle(math.atan2(*peak_m[::-1]) - math.atan2(*self.peak_xy_m[::-1]))
        angle_rad = abs(turn_rad) if peak_m.any() == self.peak_xy_m.any() else math.pi / 2
        return angle_rad, math.dist(peak_m, self.peak_xy_m)


def inferred_peak_m(azimuth_rad: float, distance_m: float) -> np.ndarray:
    """The field's point nearest to a source in the open."""
    points_m = FIELD_POINTS_M.reshape(-1, 2)
    source_m = distance_m * np.array([math.cos(azimuth_rad), math.sin(azimuth_rad)])
    return points_m[np.linalg.norm(points_m - source_m, axis=1).argmin()]


def load_trials(folder: Path, channels: tuple[int, int] | None = None) -> list[Trial]:
    """From index.csv, whose columns are file, position, x_m, y_m, or else file, azimuth_deg, distance_m."""
    rows = read_recordings(folder, MAX_RECORDINGS)
    if not rows[0].text("position"):
        peaks_m = [
            inferred_peak_m(math.radians(row.number("azimuth_deg")), row.number("distance_m")) for row in rows
        ]
        return [
            Trial(str(row.file()), *_loudest_second(row, channels), peak_m)
            for row, peak_m in zip(rows, peaks_m, strict=True)
        ]
    positions: dict[str, dict[tuple[float, float], Row]] = defaultdict(dict)
    for row in rows:
        positions[row.text("position")][row.number("x_m"), row.number("y_m")] = row
    trials = []
    for name, points in positions.items():
        if set(points) != set(map(tuple, GRID_POINTS_M)):
            raise InputError(
                folder / "index.csv",
                f"position {name} needs nine recordings, at x_m and y_m of -1.5, 0 and 1.5",
            )
        seconds = {(x_m, y_m): _loudest_second(points[x_m, y_m], channels) for x_m, y_m in GRID_POINTS_M}
        # As in the paper, a point's level is the two ears' mean amplitude.
        levels = [samples.std(axis=1).mean() for samples, _ in seconds.values()]
        peak_m = GRID_POINTS_M[np.argmax(levels)]
        trials.append(Trial(str(points[0, 0].file()), *seconds[0, 0], peak_m, on_grid=True))
    return trials


def _loudest_second(row: Row, channels: tuple[int, int] | None) -> tuple[np.ndarray, int]:
    recording = Recording(row.file())
    size = round(WINDOW_S * recording.rate_hz)
    seconds = (
        block[:, start : start + size]
        for block in ear_blocks(recording, channels)
        for start in range(0, block.shape[1], size)
    )
    return max(
        seconds, key=lambda second: second.var(axis=1).sum() * second.shape[1]
    ).copy(), recording.rate_hz


def band_misses_m(hearing: Hearing, trials: Sequence[Trial], bands_hz: Sequence[Band]) -> np.ndarray:
    """The peak's distance from the truth, as (trials, bands); NaN where the sample rate lacks the band."""
    misses_m = np.full((len(trials), len(bands_hz)), np.nan)
    for row, trial in enumerate(tqdm(trials, "gap", unit=" recordings")):
        for column, band_hz in enumerate(bands_hz):
            if band_hz[0] == 0 or np.mean(band_hz) < hearing.limit_hz(trial.rate_hz):
                try:
                    estimate = hearing.hear(trial.samples, trial.rate_hz, band_hz=band_hz)
                except (ChannelError, InputError) as error:
                    raise InputError(trial.name, str(error)) from error
                misses_m[row, column] = trial.misses(estimate.field_db)[1]
    return misses_m


def errors_of(misses_m: np.ndarray, bands_hz: Sequence[Band]) -> BandErrors:
    """A band that no recording holds is left out, and so is never chosen."""
    held = np.flatnonzero(np.isfinite(misses_m).any(axis=0))
    errors_m = np.maximum(np.nanmean(misses_m[:, held], axis=0), _SMALLEST_ERROR_M)
    return BandErrors([bands_hz[index] for index in held.tolist()], errors_m.round(3).tolist())


def tuned(hearing: Hearing, errors: BandErrors, trials: Sequence[Trial]) -> BandErrors:
    """With the alpha and beta that miss least on these trials. In a tie, the paper's values win."""
    misses_m = band_misses_m(hearing, trials, errors.bands_hz)
    powers = [bin_powers(spectrogram(at_model_rate(t.samples, t.rate_hz))).sum(axis=0) for t in trials]

    def mean_miss_m(candidate: BandErrors) -> float:
        weights = [
            candidate.weights("adaptive", p, hearing.limit_hz(t.rate_hz))
            for p, t in zip(powers, trials, strict=True)
        ]
        return float(np.nanmean(misses_m[np.arange(len(trials)), np.argmax(weights, axis=1)]))

    pairs = [(PAPER_ALPHA, PAPER_BETA), *product(_ALPHAS, _BETAS)]
    return min((errors._replace(alpha=alpha, beta=beta) for alpha, beta in pairs), key=mean_miss_m)
