"""A person who stands or walks: an upright cylinder that sensors see and a base can run into."""

import math
from typing import NamedTuple

import numpy as np
import shapely
from numba import njit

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
        x_m, y_m, z_m = origin_m.tolist()
        return _to_cylinder(steps, self.x_m - x_m, self.y_m - y_m, -z_m, self.height_m - z_m)


@njit(cache=True, fastmath={"contract", "arcp"})
def _to_cylinder(steps: np.ndarray, x_m: float, y_m: float, bottom_m: float, top_m: float) -> np.ndarray:
    ranges = np.full(len(steps), np.inf, np.float32)
    for ray in range(len(steps)):
        flat, along = steps[ray, 0] ** 2 + steps[ray, 1] ** 2, steps[ray, 0] * x_m + steps[ray, 1] * y_m
        inside = along**2 - (x_m**2 + y_m**2 - BODY_RADIUS_M**2) * flat
        if inside > 0:
            count = (along - math.sqrt(inside)) / flat
            if count > 0 and bottom_m < count * steps[ray, 2] < top_m:
                ranges[ray] = count
    return ranges
