"""What one window of audio tells, in the head's frame."""

import math
from dataclasses import dataclass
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

# In the validation rooms, the network's probabilities were too near 0 and 1. This line corrects them.
_LEAST_CONFIDENCE, _CONFIDENCE_SLOPE = 0.08, 0.83
_AZIMUTH_STEP_RAD = math.tau / len(AZIMUTHS_RAD)
# For each azimuth: 1 in front, 0 behind, and 0.5 exactly to the side.
_AHEAD = np.clip(np.cos(AZIMUTHS_RAD) * 100 + 0.5, 0, 1)[:, None]
# Raising the bearings to this power moves their median toward the mode. A plain median falls short at the
# sides, where the range of lateral angles ends.
_SHARPENING = 3
_LATERALS_RAD = np.radians(np.arange(-90, 91, 5))
_LATERAL_BINS = np.abs(
    lateral_angle(AZIMUTHS_RAD[:, None], ELEVATIONS_RAD)[..., None] - _LATERALS_RAD
).argmin(-1)


@dataclass(frozen=True, eq=False)
class Estimate:
    """The field and the bearing of a sound. They mean nothing unless `heard` is true."""

    time_s: float  # of the window's end
    heard: bool
    level_db: float  # of the window, relative to full scale
    field_db: np.ndarray  # on FIELD_POINTS_M, relative to level_db
    bearings: np.ndarray  # the first arrival's probability, over AZIMUTHS_RAD x ELEVATIONS_RAD
    distances: np.ndarray  # the probability over DISTANCES_M, along the floor by the sound's own path
    band_hz: tuple[float, float]  # what was listened to
    band_weights: tuple[float, ...] = ()  # the strategy's weight for each band, where it chooses among them
    # A calibration's azimuth and elevation, which are finer than the bins.
    refined_rad: tuple[float, float] | None = None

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
        return _LEAST_CONFIDENCE + _CONFIDENCE_SLOPE * float(inside @ self.bearings.sum(axis=1))

    @cached_property
    def _direction_rad(self) -> tuple[float, float]:
        if self.refined_rad:
            return self.refined_rad
        # The mean of front and back would be the side, so choose the half first.
        in_front = (self.bearings * _AHEAD).sum() >= 0.5
        half = self.bearings**_SHARPENING * (_AHEAD if in_front else 1 - _AHEAD)
        elevation = _median(ELEVATIONS_RAD, half.sum(axis=0))
        # Ears measure the lateral angle best: keep it, and let the azimuth follow from the elevation.
        lateral = _median(_LATERALS_RAD, np.bincount(_LATERAL_BINS.ravel(), half.ravel()))
        azimuth = math.asin(np.clip(math.sin(lateral) / math.cos(elevation), -1, 1))
        return wrap_angle(azimuth if in_front else math.pi - azimuth), elevation


def _median(centres: np.ndarray, mass: np.ndarray) -> float:
    """The median of a histogram whose bins meet half way between their centres."""
    padded = np.concatenate([2 * centres[:1] - centres[1], centres, 2 * centres[-1:] - centres[-2]])
    cumulative = np.concatenate([[0], np.cumsum(mass)])
    return float(np.interp(cumulative[-1] / 2, cumulative, (padded[1:] + padded[:-1]) / 2))
