"""A map from SLAM or a file, with what the robot's own sensors add: drops, table tops and newer walls."""

import numpy as np
from scipy import ndimage

from soundseek.geometry import Grid
from soundseek.planning.occupancy import LOW, OBSTACLE_FROM, UNKNOWN, OccupancyMap

# SLAM's map ends at the last wall seen. The way to a sound behind that wall leads off the map.
_BORDER_M = 4.0
# A wall seen this near a mapped one is that wall, misplaced. Adding it would narrow the doors.
_SAME_WALL_M = 0.15


class Overlay:
    def __init__(self, given: OccupancyMap) -> None:
        x_m, y_m, resolution_m, _ = given.grid
        border = round(_BORDER_M / resolution_m)
        self._cells = np.pad(given.cells, border, constant_values=UNKNOWN)
        border_m = border * resolution_m
        self._grid = Grid(x_m - border_m, y_m - border_m, resolution_m, self._cells.shape)
        size = 2 * round(_SAME_WALL_M / resolution_m) + 1
        self._by_a_wall = ndimage.maximum_filter(self._cells >= OBSTACLE_FROM, size)

    def with_seen(self, seen: OccupancyMap) -> OccupancyMap:
        rows, columns = np.nonzero(seen.cells >= OBSTACLE_FROM)
        values, where = seen.cells[rows, columns], self._grid.cells_of(seen.grid.centres_of(rows, columns))
        cells = self._cells.copy()
        new = np.where(values <= LOW, cells[where] < OBSTACLE_FROM, ~self._by_a_wall[where])
        cells[where[0][new], where[1][new]] = values[new]
        # What lies off the grid has landed on its rim.
        cells[[0, -1]] = cells[:, [0, -1]] = UNKNOWN
        return OccupancyMap(self._grid, cells)
