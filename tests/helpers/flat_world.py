"""A world of rectangles and an ideal ear, written without the simulator."""

import math

import numpy as np
import pytest

from soundseek.estimate import AZIMUTHS_RAD, DISTANCES_M, ELEVATIONS_RAD, FIELD_POINTS_M, Estimate
from soundseek.geometry import Grid, wrap_angle
from soundseek.planning.occupancy import OccupancyMap


class World:
    """A room of 10 x 6 m, with further walls as (left, right, bottom, top)."""

    def __init__(self, *walls):
        self.walls = np.array(
            [(-0.2, 0, -0.2, 6.2), (10, 10.2, -0.2, 6.2), (0, 10, -0.2, 0), (0, 10, 6, 6.2), *walls]
        )
        grid = Grid(-1.0, -1.0, 0.05, (160, 240))
        inside = self.clearance_m(grid.centres_of(*np.indices(grid.shape))) == 0
        self.map = OccupancyMap(grid, np.where(inside, 100, 0).astype(np.int8))

    def clearance_m(self, xy_m):
        points = np.asarray(xy_m)[..., None, :]
        outside = np.maximum(self.walls[:, [0, 2]] - points, points - self.walls[:, [1, 3]]).clip(0)
        return np.linalg.norm(outside, axis=-1).min(axis=-1)

    def ranges_m(self, xy_m, headings_rad):
        directions = np.stack([np.cos(headings_rad), np.sin(headings_rad)], axis=-1)[:, None] + 1e-12
        sides = [(self.walls[:, columns] - xy_m) / directions for columns in ([0, 2], [1, 3])]
        enter, leave = np.minimum(*sides).max(axis=-1), np.maximum(*sides).min(axis=-1)
        return np.where((enter <= leave) & (enter > 0), enter, np.inf).min(axis=1)

    def scan(self, pose):
        angles_rad = np.radians(np.arange(0, 360, 0.5))
        return angles_rad, self.ranges_m(pose.xy_m, angles_rad + pose.yaw_rad)

    def in_sight(self, a_m, b_m):
        dx, dy = np.subtract(b_m, a_m)
        return self.ranges_m(np.asarray(a_m), np.array([math.atan2(dy, dx)]))[0] > math.hypot(dx, dy)


def hear(pose, source_m, time_s=0.0, via_m=None, mirrored=True, claimed_m=None, heard=True):
    """A sound at `source_m`, or from there through the door `via_m`.

    If `mirrored`, front and back sound alike. `claimed_m` replaces the true distance in the estimate.
    """
    via_m = source_m if via_m is None else via_m
    local_m = pose.to_local(via_m)
    beyond_m = math.dist(via_m, source_m)
    distance_m = math.hypot(*local_m) + beyond_m
    azimuth = math.atan2(local_m[1], local_m[0])
    peaks = (azimuth, math.pi - azimuth) if mirrored else (azimuth,)
    mass = sum(np.exp(-0.5 * (wrap_angle(AZIMUTHS_RAD - peak) / 0.07) ** 2) for peak in peaks)
    bearings = mass[:, None] * (ELEVATIONS_RAD == 0)
    distances = np.exp(-0.5 * (np.log(DISTANCES_M / (claimed_m or max(distance_m, 0.25))) / 0.4) ** 2)
    level_db = -30 - 20 * math.log10(distance_m + 0.1)
    field_db = -20 * np.log10(np.linalg.norm(FIELD_POINTS_M - local_m, axis=-1) + beyond_m + 0.1)
    return Estimate(
        time_s,
        heard,
        level_db,
        field_db - 30 - level_db,
        bearings / bearings.sum(),
        distances / distances.sum(),
        (100.0, 16000.0),
    )


@pytest.fixture
def world():
    return World


@pytest.fixture
def two_rooms():
    """Split at x = 5, with a door from y = 4.2 to 5."""
    return World((5, 5.1, 0, 4.2), (5, 5.1, 5, 6))


@pytest.fixture
def ear():
    return hear
