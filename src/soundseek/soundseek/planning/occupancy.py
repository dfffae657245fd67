"""What is known of the floor, in the values of ROS's OccupancyGrid."""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit, types
from numpy.typing import ArrayLike

from soundseek.errors import InputError
from soundseek.geometry import Grid

RESOLUTION_M = 0.05
UNKNOWN = -1
FREE = 0
OBSTACLE_FROM = 65  # map_server's usual threshold
FLAT = 85  # as LOW, and no higher than somebody who lies on the floor
LOW = 90  # stops the robot, but the camera saw over it, so sound passes
OCCUPIED = 100

# For the signatures of compiled functions. With one, a function compiles on import, and never in mid-drive.
CELLS = types.Array(types.int8, 2, "A", readonly=True)
POINTS = types.Array(types.float64, 2, "A", readonly=True)


@dataclass(frozen=True, eq=False)
class OccupancyMap:
    """int8 cells on a grid of RESOLUTION_M or finer. All that lies off the grid is unknown."""

    grid: Grid
    cells: np.ndarray

    @classmethod
    def empty(cls) -> "OccupancyMap":
        return cls(Grid(0.0, 0.0, RESOLUTION_M, (0, 0)), np.zeros((0, 0), np.int8))

    @classmethod
    def from_ros(cls, grid: Grid, data: ArrayLike) -> "OccupancyMap":
        """From an OccupancyGrid's `data`, with `grid.shape` its height and width."""
        cells = np.asarray(data, np.int8)
        if cells.size != math.prod(grid.shape):
            raise InputError("map", f"{cells.size} cells do not fill {grid.shape[0]} x {grid.shape[1]}")
        if not 0 < grid.resolution_m <= 0.5:
            raise InputError("map", f"the resolution is {grid.resolution_m} m, not above 0 and up to 0.5 m")
        cells = cells.reshape(grid.shape)
        # A coarse wall would otherwise be a row of dots to the planner.
        split = math.ceil(grid.resolution_m / RESOLUTION_M - 1e-3)
        if split > 1:
            cells = cells.repeat(split, axis=0).repeat(split, axis=1)
        return cls(grid._replace(resolution_m=grid.resolution_m / split, shape=cells.shape), cells)

    def to_ros(self) -> np.ndarray:
        """An OccupancyGrid's `data`, to go with `grid`."""
        return self.cells.ravel()

    def obstacles_near(self, xy_m: np.ndarray, reach_m: float) -> np.ndarray:
        """The centres (n, 2) of the obstacle cells in a square round a point."""
        return self._points_within(xy_m - reach_m, xy_m + reach_m, OBSTACLE_FROM)

    def walls_near(self, xy_m: np.ndarray, reach_m: float) -> np.ndarray:
        """The same, of those that may stop sound."""
        return self._points_within(xy_m - reach_m, xy_m + reach_m, LOW + 1)

    def obstacles_on(self, grid: Grid) -> np.ndarray:
        """Which cells of another grid, no finer than this one, hold something that stops the robot."""
        return self._marked_on(grid, OBSTACLE_FROM)

    def walls_on(self, grid: Grid) -> np.ndarray:
        """Which cells of another grid hold something that may stop sound."""
        return self._marked_on(grid, LOW + 1)

    def flat_on(self, grid: Grid) -> np.ndarray:
        """Which cells of another grid hold only what is FLAT."""
        return self._marked_on(grid, FLAT) & ~self._marked_on(grid, FLAT + 1)

    def seen_on(self, grid: Grid) -> np.ndarray:
        """Which cells of another grid have a centre that is not unknown."""
        if not self.cells.size:
            return np.zeros(grid.shape, bool)
        ranges = (np.arange(count) for count in grid.shape)
        corner, step = (
            self.grid.to_cell_units(grid.centres_of(0, 0))[::-1],
            grid.resolution_m / self.grid.resolution_m,
        )
        rows, columns = (
            np.floor(first + step * one).astype(int) for first, one in zip(corner, ranges, strict=True)
        )
        seen = self.cells.take(rows, axis=0, mode="clip").take(columns, axis=1, mode="clip") != UNKNOWN
        height, width = self.cells.shape
        return seen & ((rows >= 0) & (rows < height))[:, None] & (columns >= 0) & (columns < width)

    def _marked_on(self, grid: Grid, lowest: int) -> np.ndarray:
        left, right, bottom, top = grid.extent_m
        marked = np.zeros(grid.shape, bool)
        points_m = self._points_within(np.array([left, bottom]), np.array([right, top]), lowest)
        marked[grid.cells_of(points_m)] = True
        return marked

    def _points_within(self, low_m: np.ndarray, high_m: np.ndarray, lowest: int) -> np.ndarray:
        (x_m, y_m, step_m, _), (left_m, bottom_m), (right_m, top_m) = (
            self.grid,
            low_m.tolist(),
            high_m.tolist(),
        )
        return _centres_within(self.cells, x_m, y_m, step_m, left_m, bottom_m, right_m, top_m, lowest)


@njit((CELLS, *[types.float64] * 7, types.int64), cache=True)
def _centres_within(
    cells: np.ndarray,
    origin_x_m: float,
    origin_y_m: float,
    step_m: float,
    left_m: float,
    bottom_m: float,
    right_m: float,
    top_m: float,
    lowest: int,
) -> np.ndarray:
    left, right = (
        max(round((left_m - origin_x_m) / step_m), 0),
        max(round((right_m - origin_x_m) / step_m), 0),
    )
    bottom, top = (
        max(round((bottom_m - origin_y_m) / step_m), 0),
        max(round((top_m - origin_y_m) / step_m), 0),
    )
    window = cells[bottom:top, left:right]
    centres_m, count = np.empty((np.count_nonzero(window >= lowest), 2)), 0
    for row in range(window.shape[0]):
        for column in range(window.shape[1]):
            if window[row, column] >= lowest:
                centres_m[count, 0] = (left + column + 0.5) * step_m + origin_x_m
                centres_m[count, 1] = (bottom + row + 0.5) * step_m + origin_y_m
                count += 1
    return centres_m


def grid_round(points_m: ArrayLike, margin_m: float, resolution_m: float) -> Grid:
    """A grid that holds points (..., 2) and a margin. Grids of one resolution share their cells' edges."""
    points = np.reshape(points_m, (-1, 2))
    low = np.floor((points.min(axis=0) - margin_m) / resolution_m)
    columns, rows = np.floor((points.max(axis=0) + margin_m) / resolution_m) - low + 1
    return Grid(low[0] * resolution_m, low[1] * resolution_m, resolution_m, (int(rows), int(columns)))
