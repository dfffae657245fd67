"""What one window of audio tells, in the head's frame."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from soundseek.geometry import lateral_angle, unit_vectors, wrap_angle

WINDOW_S = 1.0
FIELD_SIZE = 9
FIELD_STEP_M = 0.5
# FIELD_POINTS_M[i, j] is the x and y of field[i][j].
FIELD_POINTS_M = (np.moveaxis(np.indices((FIELD_SIZE, FIELD_SIZE)), 0, -1) - FIELD_SIZE // 2) * FIELD_STEP_M
AZIMUTHS_RAD = np.radians(np.arange(-180, 180, 5))
# The bins are finest near the horizon, where most sounds are.
ELEVATIONS_RAD = np.radians([-70, -50, -33, -20, -9, 0, 9, 20, 33, 50, 70])
BEARING_VECTORS = unit_vectors(AZIMUTHS_RAD[:, None], ELEVATIONS_RAD)
# From 0.25 to 22.6 m. The first and last also stand for all that is nearer and farther.
DISTANCES_M = 0.25 * 2 ** (np.arange(14) / 2)
CONFIDENCE_WITHIN_RAD = math.radians(10)
MOST_SOURCES = 3
# A source's spectrum has a level for each band between these edges, and its envelope one for each step.
SPECTRUM_EDGES_HZ = 125.0 * np.array(
    [0, 2, 4, 6, 8, 10, 12, 15, 18, 22, 26, 30, 34, 40, 48, 56, 64, 76, 88, 104, 120]
)
ENVELOPE_STEPS = 10
EARS = ("left", "right")
UNNAMED = "other"  # the label of a sound that is none of the known kinds

# The networks' probability that the azimuth is that near, and how often it was so in validation.
_STATED_PROBABILITIES, _OBSERVED_RATES = (0, 0.2, 0.5, 0.85, 1), (0.08, 0.28, 0.6, 0.89, 0.97)
_AZIMUTH_STEP_RAD = math.tau / len(AZIMUTHS_RAD)
# For each azimuth: 1 in front, 0 behind, and 0.5 exactly to the side.
_AHEAD = np.clip(np.cos(AZIMUTHS_RAD) * 100 + 0.5, 0, 1)[:, None]
# Raising the bearings to this power moves their median toward the mode. A plain median falls short at the
# sides, where the range of lateral angles ends.
_SHARPENING = 3
_FREED_UP_TO_RAD = np.radians([65, 75])
LATERALS_RAD = np.radians(np.arange(-90, 91, 5))
LATERAL_BINS = np.abs(lateral_angle(AZIMUTHS_RAD[:, None], ELEVATIONS_RAD)[..., None] - LATERALS_RAD).argmin(
    -1
)


@dataclass(frozen=True, eq=False)
class Estimate:
    """The main source of a window, which is the loudest, and any `others`.

    Unless `heard` is true, only the time, the level, `under_threshold_db` and `failed_ear` mean anything.
    """

    time_s: float  # of the window's end
    heard: bool
    level_db: float  # the source's own, or the window's if nothing is heard, relative to full scale
    field_db: np.ndarray  # on FIELD_POINTS_M, relative to level_db
    bearings: np.ndarray  # the first arrival's probability, over AZIMUTHS_RAD x ELEVATIONS_RAD
    distances: np.ndarray  # the probability over DISTANCES_M, along the floor by the sound's own path
    band_hz: tuple[float, float]  # what was listened to
    band_weights: tuple[float, ...] = ()  # the strategy's weight for each band, where it chooses among them
    # A calibration's azimuth and elevation, which are finer than the bins.
    refined_rad: tuple[float, float] | None = None
    presence: float = 1.0  # the probability that this is a source, and no echo or noise
    # The probability of each label, built in or taught. They need not sum to 1.
    labels: Mapping[str, float] = field(default_factory=dict)
    # A unit vector. Its dot product with another is near 1 for the same sound, wherever that is heard.
    timbre: np.ndarray | None = None
    spectrum_db: np.ndarray | None = None  # its level between SPECTRUM_EDGES_HZ, relative to full scale
    envelope_db: np.ndarray | None = None  # its level in each of the window's ENVELOPE_STEPS, oldest first
    audio: np.ndarray | None = None  # this source alone, shaped as the window, if that was asked for
    others: tuple["Estimate", ...] = ()  # the window's other sources, the loudest first
    under_threshold_db: float | None = None  # how much louder the clearest sound had to be, to be heard
    failed_ear: str | None = None  # "left" or "right", if that ear gave only noise while the other heard

    @cached_property
    def sources(self) -> tuple["Estimate", ...]:
        """Each source by itself, the main one first."""
        if not self.heard:
            return self.others  # there are some if a file was searched for a sound that it lacks
        return (replace(self, others=()), *self.others)

    @property
    def label(self) -> str:
        return max(self.labels, key=self.labels.__getitem__, default=UNNAMED)

    @property
    def lateral_rad(self) -> float:
        """The angle from the median plane, which is the same for a source in front and its mirror behind."""
        return float(lateral_angle(*self._direction_rad))

    @property
    def distance_m(self) -> float:
        """The median of `distances`. One window's says little in a real room."""
        return math.exp(_median(np.log(DISTANCES_M), self.distances))

    @property
    def peak_xy_m(self) -> np.ndarray:
        return FIELD_POINTS_M.reshape(-1, 2)[self.field_db.argmax()]

    @property
    def peak_db(self) -> float:
        """The peak relative to full scale, so that windows compare."""
        return float(self.field_db.max()) + self.level_db

    @property
    def azimuth_rad(self) -> float:
        return self._direction_rad[0]

    @property
    def elevation_rad(self) -> float:
        return self._direction_rad[1]

    @property
    def direction(self) -> np.ndarray:
        return unit_vectors(*self._direction_rad)

    @property
    def confidence(self) -> float:
        """The probability that the azimuth is within 10 degrees."""
        off_rad = np.abs(wrap_angle(AZIMUTHS_RAD - self.azimuth_rad))
        inside = np.clip((CONFIDENCE_WITHIN_RAD - off_rad) / _AZIMUTH_STEP_RAD + 0.5, 0, 1)
        return float(np.interp(inside @ self.bearings.sum(axis=1), _STATED_PROBABILITIES, _OBSERVED_RATES))

    @cached_property
    def _direction_rad(self) -> tuple[float, float]:
        if self.refined_rad:
            return self.refined_rad
        # The mean of front and back would be the side, so choose the half first.
        in_front = (self.bearings * _AHEAD).sum() >= 0.5
        side = _AHEAD if in_front else 1 - _AHEAD
        half = self.bearings**_SHARPENING * side
        elevation = _median(ELEVATIONS_RAD, half.sum(axis=0))
        # Ears measure the lateral angle best: keep it, and let the azimuth follow from the elevation.
        lateral = _median(LATERALS_RAD, np.bincount(LATERAL_BINS.ravel(), half.ravel()))
        lateral = _between_bins(lateral, np.bincount(LATERAL_BINS.ravel(), (self.bearings * side).ravel()))
        azimuth = math.asin(np.clip(math.sin(lateral) / math.cos(elevation), -1, 1))
        return wrap_angle(azimuth if in_front else math.pi - azimuth), elevation


def _between_bins(lateral_rad: float, mass: np.ndarray) -> float:
    """Sharpening draws an angle to a bin's centre. Up to the side, a local mean frees it again."""
    near = mass * np.clip(2 - np.abs(LATERALS_RAD - lateral_rad) / _AZIMUTH_STEP_RAD, 0, 1)
    share = np.interp(abs(lateral_rad), _FREED_UP_TO_RAD, (1, 0))
    return float(lateral_rad + share * (near @ LATERALS_RAD / near.sum() - lateral_rad))


def _median(centres: np.ndarray, mass: np.ndarray) -> float:
    """The median of a histogram whose bins meet half way between their centres."""
    padded = np.concatenate([2 * centres[:1] - centres[1], centres, 2 * centres[-1:] - centres[-2]])
    cumulative = np.concatenate([[0], np.cumsum(mass)])
    return float(np.interp(cumulative[-1] / 2, cumulative, (padded[1:] + padded[:-1]) / 2))
