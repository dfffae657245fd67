"""A person who stands or walks: an upright cylinder that sensors see and a base can run into."""

from typing import NamedTuple

import numpy as np
import shapely

BODY_RADIUS_M = 0.22


class Person(NamedTuple):
    x_m: float
    y_m: float
    height_m: float

    @property
    def outline(self) -> shapely.Polygon:
        return shapely.Point(self.x_m, self.y_m).buffer(BODY_RADIUS_M)

    def gap_m(self, xy_m: np.ndarray) -> np.ndarray:
        """From points (..., 2) to the body."""
        return np.hypot(xy_m[..., 0] - self.x_m, xy_m[..., 1] - self.y_m) - BODY_RADIUS_M

    def ranges(self, origin_m: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """After how many of its steps (n, 3) each ray meets the body's side. Infinite where it does not."""
        x_m, y_m = self.x_m - origin_m[0], self.y_m - origin_m[1]
        flat = steps[:, 0] ** 2 + steps[:, 1] ** 2 + 1e-12
        nearest = (steps[:, 0] * x_m + steps[:, 1] * y_m) / flat
        inside = nearest**2 - (x_m**2 + y_m**2 - BODY_RADIUS_M**2) / flat
        ranges = nearest - np.sqrt(np.maximum(inside, 0))
        z_m = origin_m[2] + ranges * steps[:, 2]
        return np.where((inside > 0) & (ranges > 0) & (z_m > 0) & (z_m < self.height_m), ranges, np.inf)
