"""What a calibration learns from, and what it does."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import ndimage

from soundseek.estimate import FIELD_POINTS_M, FIELD_SIZE, FIELD_STEP_M, Estimate
from soundseek.geometry import Pose, angles_of

USUAL_MISS_RAD = math.radians(3)  # of the network's lateral angle


class Example(NamedTuple):
    """One window in which something was heard."""

    take: int  # the windows of one take are held back together
    estimate: Estimate  # with no calibration
    measured: np.ndarray  # by the method's `measure`
    direction: np.ndarray  # the true one, as a unit vector


class Calibration(ABC):
    method: ClassVar[str]

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.arrays = arrays

    @staticmethod
    @abstractmethod
    def measure(samples: np.ndarray, limit_hz: float) -> np.ndarray:
        """What this method needs of a window at RATE_HZ."""

    @classmethod
    @abstractmethod
    def fit(cls, examples: Sequence[Example]) -> "Calibration": ...

    @abstractmethod
    def locate(self, estimate: Estimate, measured: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The direction as a vector, and the bearings."""

    def correct(self, estimate: Estimate, measured: np.ndarray) -> Estimate:
        """The field turns with the bearing."""
        direction, bearings = self.locate(estimate, measured)
        azimuth_rad, elevation_rad = map(float, angles_of(direction))
        before_m = Pose(0, 0, estimate.azimuth_rad - azimuth_rad).to_world(FIELD_POINTS_M)
        cells = np.moveaxis(before_m / FIELD_STEP_M + FIELD_SIZE // 2, -1, 0)
        field_db = ndimage.map_coordinates(estimate.field_db, cells, order=1, mode="nearest")
        # Interpolation flattens every cell but the centre, where a peak would mean arrival.
        field_db.flat[np.linalg.norm(before_m - estimate.peak_xy_m, axis=-1).argmin()] = (
            estimate.field_db.max()
        )
        return replace(
            estimate,
            field_db=field_db,
            bearings=bearings / bearings.sum(),
            refined_rad=(azimuth_rad, elevation_rad),
        )


def robust_weights(misses: np.ndarray, least_spread: float) -> np.ndarray:
    """Near 1 for the usual miss, and near 0 for one that is several times as large."""
    spread = max(1.5 * float(np.median(np.abs(misses))), least_spread)
    return 1 / (1 + (misses / (3 * spread)) ** 4)


def laterals_rad(directions: np.ndarray) -> np.ndarray:
    return np.arcsin(directions[..., 1].clip(-1, 1))


def apart_deg(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The angle between unit vectors (..., 3)."""
    return np.arccos((first * second).sum(axis=-1).clip(-1, 1)) * (180 / math.pi)
