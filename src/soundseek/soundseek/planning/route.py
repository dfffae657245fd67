"""A path that is kept up to date as the robot drives and the map grows, and the heading that follows it."""

import math

import numpy as np
from numba import njit, types

from soundseek.geometry import Pose, wrap_angle
from soundseek.planning import CELL_SLACK_M, free_run_m
from soundseek.planning.occupancy import CELLS, OBSTACLE_FROM, POINTS, OccupancyMap
from soundseek.planning.paths import MAX_GOAL_DISTANCE_M, REACHED_WITHIN_M, length_m, plan

_LOOK_AHEAD_M = 2.0
_CHECKED_POINTS = 50
_STRAY_M = 0.6
_BERTH_M = 0.08


class Route:
    def __init__(self, goal_xy_m: np.ndarray, radius_m: float) -> None:
        self.path_m = np.zeros((0, 2))
        self.remaining_m = math.inf
        self._goal_xy_m = goal_xy_m
        self._radius_m = radius_m
        self._local_path_m = self._local_obstacles_m = np.zeros((0, 2))

    @property
    def reaches_goal(self) -> bool:
        return math.dist(self.path_m[-1], self._goal_xy_m) <= REACHED_WITHIN_M

    @property
    def room_ahead_m(self) -> float:
        return float(free_run_m(self._local_obstacles_m, np.zeros(1), self._radius_m + CELL_SLACK_M)[0])

    def update(self, pose: Pose, floor: OccupancyMap) -> None:
        """Drop the part that lies behind, and plan again if the rest no longer serves."""
        if not math.dist(pose.xy_m, self._goal_xy_m) <= MAX_GOAL_DISTANCE_M:
            self.path_m = pose.xy_m[None]
        elif not self._advance(pose, floor):
            self.path_m = plan(floor, pose.xy_m, self._goal_xy_m, self._radius_m)
        self._local_path_m = pose.to_local(self.path_m)
        ahead_m = self._local_path_m[min(2, len(self.path_m) - 1) :]
        self.remaining_m = math.hypot(*ahead_m[0]) + length_m(ahead_m)
        self._local_obstacles_m = pose.to_local(floor.obstacles_near(pose.xy_m, _LOOK_AHEAD_M + 0.4))

    def steer_rad(self, choices_rad: np.ndarray, run_m: float) -> float | None:
        """The best of some headings, relative to the robot's, that have `run_m` of room. None if none has."""
        # A small bias to the present heading keeps the robot from dithering between two.
        bias_rad = 0.2 * np.minimum(np.abs(choices_rad), 0.2)
        choices_rad = choices_rad[
            (np.abs(wrap_angle(choices_rad - self._aim_rad())) + bias_rad).argsort(kind="stable")
        ]
        needed_m = np.full(len(choices_rad), min(run_m, self.remaining_m))
        return self._first_with_room(choices_rad, needed_m)

    def _aim_rad(self) -> float:
        """Toward the farthest point of the path that a straight line reaches."""
        points_m = self._local_path_m[: round(_LOOK_AHEAD_M / 0.1)]
        distances_m = np.hypot(*points_m.T)
        headings_rad = np.arctan2(points_m[:, 1], points_m[:, 0])
        far = np.flatnonzero(distances_m > 0.3)[::-1]
        for berth_m in (_BERTH_M, 0.0):
            if (aim_rad := self._first_with_room(headings_rad[far], distances_m[far], berth_m)) is not None:
                return aim_rad
        return float(headings_rad[min(3, len(points_m) - 1)])

    def _first_with_room(
        self, headings_rad: np.ndarray, needed_m: np.ndarray, berth_m: float = 0.0
    ) -> float | None:
        radius_m = self._radius_m + CELL_SLACK_M + berth_m
        # The first is usually good enough, and spares trying the others.
        for tried in (np.s_[:1], np.s_[1:]):
            roomy = free_run_m(self._local_obstacles_m, headings_rad[tried], radius_m) >= needed_m[tried]
            if roomy.any():
                return float(headings_rad[tried][roomy.argmax()])
        return None

    def _advance(self, pose: Pose, floor: OccupancyMap) -> bool:
        if not len(self.path_m):
            return False
        distances_m = np.hypot(*(self.path_m[:8] - pose.xy_m).T)
        self.path_m = self.path_m[distances_m.argmin() :]
        if distances_m.min() > _STRAY_M:
            return False
        ahead_m = self.path_m[min(3, len(self.path_m) - 1) : _CHECKED_POINTS]
        x_m, y_m, step_m, _ = floor.grid
        return not _touches(ahead_m, floor.cells, x_m, y_m, step_m, self._radius_m)


@njit((POINTS, CELLS, *[types.float64] * 4), cache=True)
def _touches(
    points_m: np.ndarray,
    cells: np.ndarray,
    origin_x_m: float,
    origin_y_m: float,
    step_m: float,
    radius_m: float,
) -> bool:
    """Whether an obstacle cell's centre lies within `radius_m` of any of the points."""
    reach = radius_m / step_m
    for index in range(len(points_m)):
        x, y = (
            (points_m[index, 0] - origin_x_m) / step_m - 0.5,
            (points_m[index, 1] - origin_y_m) / step_m - 0.5,
        )
        for row in range(max(math.ceil(y - reach), 0), min(math.floor(y + reach) + 1, cells.shape[0])):
            for column in range(max(math.ceil(x - reach), 0), min(math.floor(x + reach) + 1, cells.shape[1])):
                if cells[row, column] >= OBSTACLE_FROM and (column - x) ** 2 + (row - y) ** 2 < reach**2:
                    return True
    return False
