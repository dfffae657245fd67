"""Which obstacles on a map could be people. A map does not say, so this goes by their size and height."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from soundseek.geometry import Grid
from soundseek.planning.occupancy import OccupancyMap

_CELL_M = 0.1
# Each of these includes the cells that an outline only touches.
_BODY_LENGTH_M, _BODY_AREA_M2 = 2.2, 1.6
_STANDING_M = (0.25, 0.75)  # across, both ways
_LEAST_DEPTH_M = 0.06  # the deviation of its outline from a straight line. Tuned on validation homes
_SLIVER_TO_SMEAR_M, _LEAST_SLIVER_DEPTH_M = (0.15, 1.6), 0.035  # tuned on validation episodes of `moving`
_LEAST_LYING_M2 = 0.1
_VOICE_REACH_M = 0.5  # about how far a talker's place is off
_ALL_ROUND = np.ones((3, 3))


def body_sized(obstacles: np.ndarray, cell_m: float) -> np.ndarray:
    """The cells of those obstacles that stand free, and are no larger than a person."""
    pieces, areas_m2, sides_m = _pieces(obstacles, cell_m)
    return obstacles & ((areas_m2 <= _BODY_AREA_M2) & (sides_m.max(axis=1) <= _BODY_LENGTH_M))[pieces]


def people(floor: OccupancyMap, grid: Grid) -> np.ndarray:
    """The cells of what looks like somebody who stands or lies. The grid's are a multiple of 0.1 m."""
    (rows, columns), split = grid.shape, round(grid.resolution_m / _CELL_M)
    fine = grid._replace(resolution_m=_CELL_M, shape=(rows * split, columns * split))
    found = np.zeros(grid.shape, bool)
    found[tuple(index // split for index in np.nonzero(_standing(floor, fine) | _lying(floor, fine)))] = True
    return found


def may_be_caller(floor: OccupancyMap, grid: Grid) -> np.ndarray:
    """The cells of all that could be a caller who sounds near.

    A walker leaves a smear on the map, and from close by the camera sees only a sliver of a body.
    """
    return _standing(floor, grid, _SLIVER_TO_SMEAR_M, _LEAST_SLIVER_DEPTH_M)


def speaking(floor: OccupancyMap, grid: Grid, voices_m: Sequence[np.ndarray]) -> np.ndarray:
    """The cells of what is tall where a voice comes from. Somebody in a doorway looks like the wall."""
    found = np.zeros(grid.shape, bool)
    for voice_m in voices_m:
        tall_m = floor.walls_near(voice_m, _VOICE_REACH_M)
        # A TV has furniture under it.
        if len(tall_m) > len(floor.obstacles_near(voice_m, _VOICE_REACH_M)) / 2:
            found[grid.cells_of(tall_m)] = True
    return found


def _standing(
    floor: OccupancyMap,
    grid: Grid,
    across_m: tuple[float, float] = _STANDING_M,
    least_depth_m: float = _LEAST_DEPTH_M,
) -> np.ndarray:
    """The cells of what is as tall, as wide and as round as a person, and touches no wall."""
    pieces, _, sides_m = _pieces(floor.walls_on(grid), grid.resolution_m)
    fits = (sides_m.min(axis=1) >= across_m[0]) & (sides_m.max(axis=1) <= across_m[1])
    for number in np.flatnonzero(fits):
        # The end of a wall between two doors has the same size, but it is flat.
        points_m = grid.centres_of(*np.nonzero(pieces == number))
        points_m = floor.walls_near(points_m.mean(axis=0), sides_m[number].max())
        points_m = points_m[pieces[grid.cells_of(points_m)] == number]
        fits[number] = len(points_m) > 2 and np.linalg.eigvalsh(np.cov(points_m.T))[0] >= least_depth_m**2
    return fits[pieces]


def _lying(floor: OccupancyMap, grid: Grid) -> np.ndarray:
    """The cells of what is as flat as a person on the floor, whatever it touches."""
    flat = floor.flat_on(grid)
    # The foot of a wall or a sofa looks flat until its top is seen, but it is only a line.
    solid = np.zeros_like(flat)
    solid[1:, 1:] = flat[1:, 1:] & flat[:-1, 1:] & flat[1:, :-1] & flat[:-1, :-1]
    if not solid.any():
        return solid
    pieces, count = ndimage.label(flat, _ALL_ROUND)
    solid_m2 = np.bincount(pieces[solid], minlength=count + 1) * grid.resolution_m**2
    return (solid_m2 >= _LEAST_LYING_M2)[pieces]


def _pieces(cells: np.ndarray, cell_m: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's piece, and for each piece its area and the two sides of its box. Piece 0 is the floor."""
    pieces, count = ndimage.label(cells, _ALL_ROUND)
    sides = [(0, 0), *([side.stop - side.start for side in box] for box in ndimage.find_objects(pieces))]
    return pieces, np.bincount(pieces[cells], minlength=count + 1) * cell_m**2, np.array(sides) * cell_m
