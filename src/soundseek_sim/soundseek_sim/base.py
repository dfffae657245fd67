"""A round base that stops at what it runs into, and odometry that may drift."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from soundseek.geometry import Pose, wrap_angle
from soundseek.planning import ROBOT_RADIUS_M
from soundseek_sim.people import BODY_RADIUS_M, Person
from soundseek_sim.scenes import Scene

_CHECK_EVERY_M = 0.02
_ONE_TOUCH_M = 0.05  # a base that creeps on against the same thing has still collided once


class Base:
    """`drift` is the odometry's error as a share of the motion: 0.02 is 2 cm a metre, and 7 degrees a circle.

    Each run has one such bias, and as much noise again. Driving a metre errs in heading like turning half a
    radian.
    """

    def __init__(
        self, scene: Scene, pose: Pose, radius_m: float = ROBOT_RADIUS_M, drift: float = 0.0, seed: int = 0
    ) -> None:
        self.pose = self.odometry = pose
        self.path_m = 0.0
        self.collisions = 0
        self._scene = scene
        self._radius_m = radius_m
        self._drift = drift
        self._rng = np.random.default_rng(seed)
        self._bias = self._rng.choice([-1.0, 1.0], 3)
        self._touched_at_m = -math.inf  # along the path
        self.people: Sequence[Person] = ()

    @property
    def odometry_frame(self) -> Pose:
        """Where the odometry's origin has drifted to, in the world."""
        turned = Pose(0, 0, self.pose.yaw_rad - self.odometry.yaw_rad)
        x_m, y_m = (self.pose.xy_m - turned.to_world(self.odometry.xy_m)).tolist()
        return Pose(x_m, y_m, turned.yaw_rad)

    def move(self, forward_m: float, turn_rad: float) -> bool:
        """Drive a short arc. False if an obstacle cut it short."""
        stop_m = self._stop_m(forward_m, self.pose.yaw_rad + turn_rad / 2)
        if stop_m is not None:
            forward_m = stop_m
            self.collisions += self.path_m + abs(stop_m) - self._touched_at_m > _ONE_TOUCH_M
            self._touched_at_m = self.path_m + abs(stop_m)
        self.path_m += abs(forward_m)
        self.pose = _moved(self.pose, forward_m, turn_rad)
        scale, spin, veer = (self._drift * (self._bias + self._rng.standard_normal(3))).tolist()
        self.odometry = _moved(
            self.odometry, forward_m * (1 + scale), turn_rad * (1 + spin) + veer * forward_m / 2
        )
        return stop_m is None

    def _stop_m(self, forward_m: float, heading_rad: float) -> float | None:
        """How far the base gets, if it runs into something."""
        grid, (x_m, y_m, _) = self._scene.grid, self.pose
        row, column = (
            (y_m - grid.origin_y_m) // grid.resolution_m,
            (x_m - grid.origin_x_m) // grid.resolution_m,
        )
        spare_m = self._scene.clearance_m.item(int(row), int(column)) - 2 * grid.resolution_m - self._radius_m
        for person in self.people:
            spare_m = min(spare_m, math.dist(person[:2], (x_m, y_m)) - BODY_RADIUS_M - self._radius_m)
        if not forward_m or spare_m > abs(forward_m):
            return None
        along_m = np.linspace(0, forward_m, 1 + math.ceil(abs(forward_m) / _CHECK_EVERY_M))
        points_m = Pose(x_m, y_m, heading_rad).to_world(np.outer(along_m, (1, 0)))
        cells = grid.to_cell_units(points_m)[:, ::-1].T - 0.5
        room_m = ndimage.map_coordinates(self._scene.clearance_m, cells, order=1)
        for person in self.people:
            room_m = np.minimum(room_m, person.gap_m(points_m))
        hits = np.flatnonzero((room_m[1:] < self._radius_m) & (np.diff(room_m) < 0))
        return float(along_m[hits[0]]) if len(hits) else None


def _moved(pose: Pose, forward_m: float, turn_rad: float) -> Pose:
    heading_rad = pose.yaw_rad + turn_rad / 2
    return Pose(
        float(pose.x_m + forward_m * math.cos(heading_rad)),
        float(pose.y_m + forward_m * math.sin(heading_rad)),
        float(wrap_angle(pose.yaw_rad + turn_rad)),
    )
