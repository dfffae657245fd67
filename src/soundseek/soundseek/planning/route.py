"""A path that is kept up to date as the robot drives and the map grows, and the heading that follows it."""

import math

import numpy as np
from scipy.spatial import KDTree

from soundseek.geometry import Pose, wrap_angle
from soundseek.planning import CELL_SLACK_M, free_run_m
from soundseek.planning.occupancy import OccupancyMap
from soundseek.planning.paths import MAX_GOAL_DISTANCE_M, REACHED_WITHIN_M, length_m, plan

_LOOK_AHEAD_M = 2.0
_CHECKED_POINTS = 50
_STRAY_M = 0.6
_BERTH_M = 0.08


class Route:
    def __init__(self, goal_xy_m: np.ndarray, radius_m: float) -> None:
        self.path_m = np.zeros((0, 2))
        self._goal_xy_m = goal_xy_m
        self._radius_m = radius_m
        self._local_path_m = self._local_obstacles_m = np.zeros((0, 2))

    @property
    def reaches_goal(self) -> bool:
        return math.dist(self.path_m[-1], self._goal_xy_m) <= REACHED_WITHIN_M

    @property
    def remaining_m(self) -> float:
        return length_m(np.vstack([np.zeros(2), self._local_path_m[min(2, len(self.path_m) - 1) :]]))

    @property
    def room_ahead_m(self) -> float:
        return float(self._runs_m(np.zeros(1))[0])

    def update(self, pose: Pose, floor: OccupancyMap) -> None:
        """Drop the part that lies behind, and plan again if the rest no longer serves."""
        if not math.dist(pose.xy_m, self._goal_xy_m) <= MAX_GOAL_DISTANCE_M:
            self.path_m = pose.xy_m[None]
        elif not self._advance(pose, floor):
            self.path_m = plan(floor, pose.xy_m, self._goal_xy_m, self._radius_m)
        self._local_path_m = pose.to_local(self.path_m)
        self._local_obstacles_m = pose.to_local(floor.obstacles_near(pose.xy_m, _LOOK_AHEAD_M + 0.4))

    def steer_rad(self, choices_rad: np.ndarray, run_m: float) -> float | None:
        """The best of some headings, relative to the robot's, that have `run_m` of room. None if none has."""
        choices_rad = choices_rad[self._runs_m(choices_rad) >= min(run_m, self.remaining_m)]
        if not len(choices_rad):
            return None
        # A small bias to the present heading keeps the robot from dithering between two.
        misses_rad = np.abs(wrap_angle(choices_rad - self._aim_rad())) + 0.2 * np.abs(choices_rad).clip(
            0, 0.2
        )
        return float(choices_rad[misses_rad.argmin()])

    def _aim_rad(self) -> float:
        """Toward the farthest point of the path that a straight line reaches."""
        points_m = self._local_path_m[: round(_LOOK_AHEAD_M / 0.1)]
        distances_m = np.hypot(*points_m.T)
        headings_rad = np.arctan2(points_m[:, 1], points_m[:, 0])
        for berth_m in (_BERTH_M, 0.0):
            clear = (self._runs_m(headings_rad, berth_m) >= distances_m) & (distances_m > 0.3)
            if clear.any():
                return float(headings_rad[clear][-1])
        return float(headings_rad[min(3, len(points_m) - 1)])

    def _runs_m(self, headings_rad: np.ndarray, berth_m: float = 0.0) -> np.ndarray:
        return free_run_m(self._local_obstacles_m, headings_rad, self._radius_m + CELL_SLACK_M + berth_m)

    def _advance(self, pose: Pose, floor: OccupancyMap) -> bool:
        if not len(self.path_m):
            return False
        distances_m = np.linalg.norm(self.path_m[:8] - pose.xy_m, axis=1)
        self.path_m = self.path_m[distances_m.argmin() :]
        if distances_m.min() > _STRAY_M:
            return False
        ahead_m = self.path_m[min(3, len(self.path_m) - 1) : _CHECKED_POINTS]
        obstacles_m = floor.obstacles_near(ahead_m.mean(axis=0), np.ptp(ahead_m, axis=0).max() + 0.5)
        return not len(obstacles_m) or KDTree(obstacles_m).query(ahead_m)[0].min() >= self._radius_m
