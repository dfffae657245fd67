"""What it costs to reach each place round the robot, and waypoints that keep clear of people on the way.

No way leads within the berth of what looks like a person. Ways also keep clear of all else that could be
one, where that costs little. A policy sends such a way as waypoints, so that it holds with every back end.
"""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numba import njit, types

from soundseek.geometry import Grid
from soundseek.planning import CELL_SLACK_M, ROBOT_RADIUS_M
from soundseek.planning.bodies import body_sized, may_be_caller, people, speaking
from soundseek.planning.occupancy import POINTS, RESOLUTION_M, OccupancyMap, grid_round

CELL_M = 0.1
REACH_M = 12.0

_BODY_REACH_M = 1.7  # from a mouth
_TABLE_REACH_M = 1.2
_CALLER_REACH_M = 2.0  # from the robot
# A metre at the very edge of an obstacle costs this many metres more. Tuned on validation homes.
_WALL_COST, _LOW_COST, _BODY_COST = 1.0, 4.0, 4.0
_UNSEEN_COST = 0.4  # and so does a metre of floor that may turn out to hold a wall
_CUT_CORNER_M = 0.15  # by which a way, and the driver that follows it, cut into a berth
_CLOSED_UNDER_M = 0.08  # of a person's berth, this much is only dear, and the rest is closed
_WALL_BERTH_M = 0.65
_WAYPOINT_M, _NEAREST_WAYPOINT_M = 2.5, 0.6
_STRAIGHT_SLACK = 1.04  # a straight line may cost this much more than the way that it cuts short
_TICKS = 5  # to a cell's cost, in the search's integers
_STEPS = np.array([(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j])


class Ways:
    """From `xy_m`, on a square round it. Unknown floor counts as free. `berth_m` may be 0."""

    def __init__(
        self,
        floor: OccupancyMap,
        xy_m: np.ndarray,
        berth_m: float,
        reach_m: float = REACH_M,
        person_m: np.ndarray | None = None,
        thing_m: np.ndarray | None = None,
        wary: bool = False,
        voices_m: Sequence[np.ndarray] = (),
        caller_near: bool = False,
    ) -> None:
        """All that is low and near `person_m` gets the berth too, since a body may touch furniture. What
        is low and near `thing_m` gets none: it is the table of what is sought.

        If somebody may be lying anywhere, a `wary` way keeps from all that is low, where that costs little.
        `voices_m` are the places of others who have been heard. With `caller_near`, far less will pass
        for a person close to the robot.
        """
        reach_m = min(reach_m, REACH_M)
        # Its cells' centres are those that `paths.plan` samples, so that both agree on a narrow door.
        x_m, y_m, _, shape = grid_round(xy_m, reach_m, CELL_M)
        self.grid = Grid(x_m - RESOLUTION_M / 2, y_m - RESOLUTION_M / 2, CELL_M, shape)
        obstacles_m = floor.obstacles_near(xy_m, reach_m)
        cells = self.grid.cells_of(obstacles_m)
        obstacles = np.zeros(self.grid.shape, bool)
        obstacles[cells] = True
        units = self.grid.to_cell_units(obstacles_m) - 0.5
        self.clearance_m = _distances(units, *self.grid.shape, _WALL_BERTH_M / CELL_M) * CELL_M
        self.body_clearance_m = np.full(self.grid.shape, np.inf, np.float32)
        least_m = ROBOT_RADIUS_M + CELL_SLACK_M
        self._per_m = np.ones(self.grid.shape, np.float32)
        self._per_m[~floor.seen_on(self.grid)] += _UNSEEN_COST
        start = row, column = tuple(map(int, self.grid.cells_of(xy_m)))
        self.has_people = False
        if berth_m > least_m:
            is_person = (people(floor, self.grid) | speaking(floor, self.grid, voices_m))[cells]
            if caller_near:
                is_close = np.hypot(*(obstacles_m - xy_m).T) < _CALLER_REACH_M
                is_person |= may_be_caller(floor, self.grid)[cells] & is_close
            self.has_people = bool(is_person.any())
            if self.has_people:
                # A robot that is already too near somebody may leave, but come no nearer.
                people_m = _distances(units[is_person], *self.grid.shape, berth_m / CELL_M) * CELL_M
                self._per_m[people_m < min(berth_m - _CLOSED_UNDER_M, people_m[start])] = np.inf
            berth_m += _CUT_CORNER_M
            bodies = body_sized(obstacles, CELL_M)[cells]
            is_low = ~floor.walls_on(self.grid)[cells]
            if thing_m is not None:
                is_table = is_low & (np.hypot(*(obstacles_m - thing_m).T) < _TABLE_REACH_M)
                bodies, is_low = bodies & ~is_table, is_low & ~is_table
            bodies |= is_person
            if wary:
                low_m = _distances(units[is_low | bodies], *self.grid.shape, berth_m / CELL_M) * CELL_M
                self._per_m += _LOW_COST * _intrusion(low_m, berth_m, least_m) ** 2
            if person_m is not None:
                bodies |= is_low & (np.hypot(*(obstacles_m - person_m).T) < _BODY_REACH_M)
            self.body_clearance_m = _distances(units[bodies], *self.grid.shape, berth_m / CELL_M) * CELL_M
            self._per_m += _WALL_COST * _intrusion(self.clearance_m, _WALL_BERTH_M, least_m) ** 2
            self._per_m += _BODY_COST * _intrusion(self.body_clearance_m, berth_m, least_m) ** 2
        # A robot that is already too near a wall has to be able to leave.
        closed, here = self.clearance_m < least_m - 1e-4, np.s_[row - 2 : row + 3, column - 2 : column + 3]
        closed[here] &= self.clearance_m[here] < self.clearance_m[start]
        self._per_m[closed] = np.inf
        self.cost_m, self._came_by = _search(self._per_m, row, column)
        self.cost_m *= CELL_M / _TICKS

    @cached_property
    def reachable(self) -> np.ndarray:
        return np.isfinite(self.cost_m)

    def path_m(self, goal_m: np.ndarray) -> np.ndarray:
        """The cells' centres on the way to a reachable goal."""
        cells = [np.array(self.grid.cells_of(goal_m))]
        while (step := self._came_by[cells[-1][0], cells[-1][1]]) >= 0:
            cells.append(cells[-1] - _STEPS[step])
        return self.grid.centres_of(*np.array(cells[::-1]).T)

    def waypoint_m(self, goal_m: np.ndarray) -> np.ndarray:
        """The farthest point of the way that a straight line reaches as cheaply."""
        path_m = self.path_m(goal_m)[: round(_WAYPOINT_M / CELL_M)]
        nearest = min(round(_NEAREST_WAYPOINT_M / CELL_M), len(path_m) - 1)
        for point_m in path_m[:nearest:-1]:
            length_m = math.dist(path_m[0], point_m)
            line = self.grid.cells_of(np.linspace(path_m[0], point_m, round(2 * length_m / CELL_M) + 2))
            cost_m = self.cost_m[self.grid.cells_of(point_m)]
            if self._per_m[line].mean() * length_m <= _STRAIGHT_SLACK * cost_m + CELL_M / 2:
                return point_m
        return path_m[nearest]


def _intrusion(clearance_m: np.ndarray, berth_m: float, least_m: float) -> np.ndarray:
    """From 0 at the berth to 1 where the robot would touch."""
    return ((berth_m - clearance_m) / (berth_m - least_m)).clip(0, 1)


@njit((POINTS, types.int64, types.int64, types.float64), cache=True)
def _distances(points: np.ndarray, rows: int, columns: int, reach: float) -> np.ndarray:
    """From each cell to the nearest of some points (x, y), in cells. It is infinite beyond `reach` or so."""
    squares = np.full((rows, columns), np.inf, np.float32)
    for x, y in points:
        left, right = max(math.ceil(x - reach), 0), min(math.floor(x + reach) + 1, columns)
        for row in range(max(math.ceil(y - reach), 0), min(math.floor(y + reach) + 1, rows)):
            across = (row - y) ** 2
            for column in range(left, right):
                squares[row, column] = min(squares[row, column], across + (column - x) ** 2)
    return np.sqrt(squares)


@njit((types.float32[:, ::1], types.int64, types.int64), cache=True)
def _search(per_m: np.ndarray, start_row: int, start_column: int) -> tuple[np.ndarray, np.ndarray]:
    """Dijkstra's search with whole costs, in a ring of buckets: each cell's cost, and the step into it."""
    rows, columns = per_m.shape
    cost, came_by = np.full((rows, columns), np.inf, np.float32), np.full((rows, columns), -1, np.int8)
    firsts = np.full(int(2 * _TICKS * (1 + _WALL_COST + _LOW_COST + _BODY_COST + _UNSEEN_COST)), -1, np.int32)
    cells, nexts = np.empty(8 * per_m.size, np.int32), np.empty(8 * per_m.size, np.int32)
    cost[start_row, start_column], cells[0], nexts[0], firsts[0] = (
        0,
        start_row * columns + start_column,
        -1,
        0,
    )
    queued, taken, now = 1, 0, 0
    while taken < queued:
        entry = firsts[now % len(firsts)]
        if entry < 0:
            now += 1
            continue
        firsts[now % len(firsts)] = nexts[entry]
        taken += 1
        row, column = divmod(cells[entry], columns)
        if cost[row, column] < now:
            continue
        for step in range(len(_STEPS)):
            i, j = row + _STEPS[step, 0], column + _STEPS[step, 1]
            if not (0 <= i < rows and 0 <= j < columns) or cost[i, j] <= now or per_m[i, j] == np.inf:
                continue
            if per_m[row, j] == np.inf and per_m[i, column] == np.inf:
                continue
            there = now + int(per_m[i, j] * _TICKS * (1.0 if i == row or j == column else 1.4) + 0.5)
            if there < cost[i, j]:
                cost[i, j], came_by[i, j], slot = there, step, there % len(firsts)
                cells[queued], nexts[queued], firsts[slot] = i * columns + j, firsts[slot], queued
                queued += 1
    return cost, came_by
