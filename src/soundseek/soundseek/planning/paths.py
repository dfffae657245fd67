"""Paths by fast marching, on a crop of the map, so that the map's size does not matter.

Unknown floor counts as free: the robot finds out by driving there.
"""

import math

import numpy as np
import skfmm

from soundseek.geometry import Grid
from soundseek.planning import CELL_SLACK_M, ROBOT_RADIUS_M, clearance_on, nearest_cell
from soundseek.planning.occupancy import RESOLUTION_M, OccupancyMap, grid_round

MAX_GOAL_DISTANCE_M = 50.0
# A path that ends this near its goal was only moved clear of an obstacle, and not to the far side of a wall.
REACHED_WITHIN_M = 0.4
_STEP_M = 2 * RESOLUTION_M
_COMFORT_M = 0.2  # paths keep this much more from obstacles where it costs little
_MARGINS_M = (3.0, 9.0)  # round the start and the goal; the second is for when the first holds no way
_NEIGHBOURS = [(row, column) for row in (-1, 0, 1) for column in (-1, 0, 1) if row or column]


def march(grid: Grid, speed: np.ndarray, start_xy_m: np.ndarray) -> np.ndarray:
    """The travel time from a point to each cell, or inf where no way leads. Speed 0 is a wall."""
    start = grid.cells_of(start_xy_m)
    front = np.ones(grid.shape)
    front[start] = 0
    closed = speed <= 0
    closed[start] = False
    times = skfmm.travel_time(
        np.ma.MaskedArray(front, closed), np.maximum(speed, 1e-3), dx=grid.resolution_m, order=1
    )
    return np.ma.filled(times, np.inf)


def plan(
    floor: OccupancyMap, start_xy_m: np.ndarray, goal_xy_m: np.ndarray, radius_m: float = ROBOT_RADIUS_M
) -> np.ndarray:
    """Points (n, 2) from the start to the goal, or to the nearest place to it that the robot can reach."""
    for margin_m in _MARGINS_M:
        fine = grid_round([start_xy_m, goal_xy_m], margin_m, _STEP_M)
        fine = fine._replace(resolution_m=RESOLUTION_M, shape=(2 * fine.shape[0], 2 * fine.shape[1]))
        room_m = clearance_on(floor, fine)[::2, ::2] - radius_m - CELL_SLACK_M
        shift_m = RESOLUTION_M / 2  # so that the coarse cells' centres are those that were sampled
        grid = Grid(fine.origin_x_m - shift_m, fine.origin_y_m - shift_m, _STEP_M, room_m.shape)
        speed = np.where(room_m >= 0, 0.4 + 0.6 * np.minimum(room_m / _COMFORT_M, 1), 0)
        # A robot that is already too near a wall has to be able to leave.
        row, column = grid.cells_of(start_xy_m)
        here = np.s_[row - 2 : row + 3, column - 2 : column + 3]
        speed[here] = np.maximum(speed[here], 0.1 * (room_m[here] >= room_m[row, column]))
        times = march(grid, speed, start_xy_m)
        reached = np.isfinite(times)
        if reached[grid.cells_of(goal_xy_m)]:
            end_xy_m = goal_xy_m
            break
        end_xy_m = nearest_cell(grid, reached, goal_xy_m)
        shut_in = not (reached[[0, -1]].any() or reached[:, [0, -1]].any())
        if shut_in or math.dist(end_xy_m, goal_xy_m) < REACHED_WITHIN_M:
            break
    return np.vstack([start_xy_m, _descend(grid, times, end_xy_m)[-2:0:-1], end_xy_m])


def length_m(path_m: np.ndarray) -> float:
    return float(np.hypot(*(path_m[1:] - path_m[:-1]).T).sum())


def _descend(grid: Grid, times: np.ndarray, from_xy_m: np.ndarray) -> np.ndarray:
    """The cells' centres down the steepest slope of `times`, to where it is 0."""
    padded = np.pad(times, 1, constant_values=np.inf)
    cells = [tuple(int(index) + 1 for index in grid.cells_of(from_xy_m))]
    while True:
        row, column = cells[-1]
        slope, down, across = min(
            ((padded.item(row + i, column + j) - padded.item(row, column)) / math.hypot(i, j), i, j)
            for i, j in _NEIGHBOURS
        )
        if not slope < 0:
            return grid.centres_of(*(np.array(cells).T - 1))
        cells.append((row + down, column + across))
