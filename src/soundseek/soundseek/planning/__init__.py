"""Maps, paths, driving and safety. This module says where on a map the robot fits."""

import numpy as np
from scipy import ndimage

from soundseek.geometry import Grid
from soundseek.planning.occupancy import RESOLUTION_M, OccupancyMap, grid_round

ROBOT_RADIUS_M = 0.22  # a Stretch
# An obstacle lies anywhere in its cell.
CELL_SLACK_M = 0.03


def clearance_on(floor: OccupancyMap, grid: Grid) -> np.ndarray:
    """The distance from each cell of a grid to the centre of the nearest obstacle on it."""
    obstacles = floor.obstacles_on(grid)
    if not obstacles.any():
        return np.full(grid.shape, np.inf)
    return ndimage.distance_transform_edt(~obstacles) * grid.resolution_m


def nearest_free(floor: OccupancyMap, xy_m: np.ndarray, radius_m: float = ROBOT_RADIUS_M) -> np.ndarray:
    """The point itself if the robot fits there, else the nearest within 2 m where it does, if any."""
    grid = grid_round(xy_m, 2 + radius_m, RESOLUTION_M)
    free = clearance_on(floor, grid) >= radius_m + CELL_SLACK_M
    if free[grid.cells_of(xy_m)] or not free.any():
        return xy_m
    return nearest_cell(grid, free, xy_m)


def free_run_m(obstacles_m: np.ndarray, headings_rad: np.ndarray, radius_m: float) -> np.ndarray:
    """How far a disc at the origin goes along each heading before it touches one of the points (n, 2)."""
    along_m = np.stack([np.cos(headings_rad), np.sin(headings_rad)], axis=-1) @ obstacles_m.T
    overlap_m2 = radius_m**2 - ((obstacles_m**2).sum(axis=1) - along_m**2)
    touch_m = np.where((overlap_m2 > 0) & (along_m > 0), along_m - np.sqrt(overlap_m2.clip(0)), np.inf)
    return touch_m.min(axis=1, initial=np.inf).clip(0)


def nearest_cell(grid: Grid, allowed: np.ndarray, xy_m: np.ndarray) -> np.ndarray:
    """The centre of the allowed cell that is nearest to a point."""
    points_m = grid.centres_of(*np.nonzero(allowed))
    return points_m[((points_m - xy_m) ** 2).sum(axis=1).argmin()]
