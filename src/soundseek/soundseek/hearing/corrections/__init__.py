"""A calibration at work: it corrects the network's estimates for one pair of ears.

`soundseek.calibration` fits the arrays that the methods here use.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

import numpy as np
from scipy import ndimage

from soundseek.estimate import FIELD_POINTS_M, FIELD_SIZE, FIELD_STEP_M, Estimate
from soundseek.geometry import Pose, angles_of
from soundseek.hearing.features import ModelWindow


class Calibration(ABC):
    method: ClassVar[str]  # its name in a file, and for --method

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.arrays = arrays

    @staticmethod
    @abstractmethod
    def measure(window: ModelWindow) -> np.ndarray:
        """What this method needs to know of a window."""

    @abstractmethod
    def locate(self, estimate: Estimate, measured: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The direction as a vector, and the bearings."""

    def correct(self, estimate: Estimate, measured: np.ndarray) -> Estimate:
        """The estimate with the corrected bearing. Its field is turned by as much as the azimuth moves."""
        direction, bearings = self.locate(estimate, measured)
        azimuth_rad, elevation_rad = map(float, angles_of(direction))
        before_m = Pose(0, 0, estimate.azimuth_rad - azimuth_rad).to_world(FIELD_POINTS_M)
        cells = np.moveaxis(before_m / FIELD_STEP_M + FIELD_SIZE // 2, -1, 0)
        field_db = ndimage.map_coordinates(estimate.field_db, cells, order=1, mode="nearest")
        # Interpolation flattens every cell but the centre, which could then become the peak and so mean
        # arrival. To prevent that, the turned peak keeps its height.
        field_db.flat[np.linalg.norm(before_m - estimate.peak_xy_m, axis=-1).argmin()] = (
            estimate.field_db.max()
        )
        return replace(
            estimate,
            field_db=field_db,
            bearings=bearings / bearings.sum(),
            refined_rad=(azimuth_rad, elevation_rad),
        )
