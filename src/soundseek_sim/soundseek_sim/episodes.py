"""Where a source stands and where the robot starts, and the true distance between them by path."""

import math
from dataclasses import dataclass

import numpy as np
import skfmm
from scipy import ndimage

from soundseek.errors import InputError
from soundseek.geometry import Pose
from soundseek.planning import ROBOT_RADIUS_M
from soundseek.planning.occupancy import OCCUPIED, OccupancyMap
from soundseek_sim.acoustics import EAR_HEIGHT_M, Source
from soundseek_sim.scenes import Scene

START_RANGE_M = (3.0, 20.0)
HEIGHT_RANGE_M = (0.5, 1.8)
LEVEL_RANGE_DB = (-32.0, -16.0)  # at 1 m, relative to full scale
PASSAGE_M = 0.65  # the source can be reached through no gap narrower than this
# A base that touches a wall may stand in a cell whose centre is nearer to it still.
LEAST_CLEARANCE_M = ROBOT_RADIUS_M - 0.04

_DEMO_RANGE_M = (5.0, 9.0)
_DEMO_HEIGHT_M = 0.9
_DEMO_LEVEL_DB = -20.0
_SOURCES_TRIED = 12
_STARTS_TRIED = 200


@dataclass(frozen=True)
class Episode:
    start: Pose
    source: Source
    level_db: float
    shortest_m: float
    hidden: bool  # the start has no line of sight to the source
    seed: int  # for all else that is random in it


class PathLengths:
    """The length of the robot's shortest way to one point, from anywhere within `reach_m` along it."""

    def __init__(self, scene: Scene, xy_m: np.ndarray, reach_m: float = math.inf) -> None:
        rows, columns = scene.grid.cells_of(xy_m + np.array([[-1], [1]]) * min(reach_m, 1e4))
        window = np.s_[rows[0] : rows[1] + 1, columns[0] : columns[1] + 1]
        closed = scene.clearance_m[window] < LEAST_CLEARANCE_M
        step_m = scene.grid.resolution_m
        x_m, y_m = scene.grid.centres_of(rows[0], columns[0]) - step_m / 2
        self.grid = scene.grid._replace(origin_x_m=x_m, origin_y_m=y_m, shape=closed.shape)
        straight_m = np.linalg.norm(self.grid.centres_of(*np.indices(closed.shape)) - xy_m, axis=-1)
        # Marching errs most next to a point, so it starts from a small circle.
        circle_m = 2.4 * step_m
        beyond_m = np.ma.MaskedArray(straight_m - circle_m, closed)
        try:
            marched_m = skfmm.distance(beyond_m, dx=step_m)
        except ValueError:  # the circle is shut in, so there is nowhere to march
            marched_m = np.ma.masked_greater(beyond_m, 0)
        self.lengths_m = np.ma.filled(marched_m + circle_m, np.inf)

    def at(self, xy_m: np.ndarray) -> float:
        return float(self.at_each(xy_m))

    def at_each(self, xy_m: np.ndarray) -> np.ndarray:
        """At points (..., 2)."""
        units = self.grid.to_cell_units(xy_m)[..., ::-1]
        inside = ((units >= 0) & (units < self.grid.shape)).all(axis=-1)
        return np.where(inside, self.lengths_m[self.grid.cells_of(xy_m)], np.inf)


def distance_m(scene: Scene, source_xy_m: np.ndarray, xy_m: np.ndarray) -> float:
    """The length of the robot's shortest way between two places where it can stand."""
    source_xy_m, xy_m = np.asarray(source_xy_m)[:2], np.asarray(xy_m)[:2]
    reach_m = math.dist(source_xy_m, xy_m) + 2
    length_m = PathLengths(scene, source_xy_m, reach_m).at(xy_m)
    # A way that leaves the square is longer than the square's reach.
    return length_m if length_m <= reach_m else PathLengths(scene, source_xy_m, length_m).at(xy_m)


def sample_episode(scene: Scene, seed: int, hidden: bool) -> Episode:
    """A benchmark episode. With `hidden`, it starts out of sight of the source, if the building allows."""
    rng = np.random.default_rng(seed)
    height_m, level_db = rng.uniform(*HEIGHT_RANGE_M), rng.uniform(*LEVEL_RANGE_DB)
    return _sample(scene, rng, START_RANGE_M, height_m, level_db, hidden)


def demo_episode(scene: Scene, seed: int) -> Episode:
    """A phone at the height of a table, in another room if there is one, and not too far to wait for."""
    return _sample(scene, np.random.default_rng(seed), _DEMO_RANGE_M, _DEMO_HEIGHT_M, _DEMO_LEVEL_DB, True)


def true_map(scene: Scene) -> OccupancyMap:
    """What a robot that has mapped the building beforehand holds."""
    return OccupancyMap(scene.grid, (~scene.free * OCCUPIED).astype(np.int8))


def open_floor(scene: Scene) -> np.ndarray:
    """The largest stretch of floor that passages of PASSAGE_M join."""
    floor = largest_region(scene.clearance_m >= PASSAGE_M / 2)
    if not floor.any():
        raise InputError(scene.name, f"it has no floor that is {PASSAGE_M} m wide")
    return floor


def largest_region(cells: np.ndarray) -> np.ndarray:
    regions, count = ndimage.label(cells)
    return regions == 1 + np.bincount(regions.ravel())[1:].argmax() if count else cells


def _sample(
    scene: Scene,
    rng: np.random.Generator,
    range_m: tuple[float, float],
    height_m: float,
    level_db: float,
    hidden: bool,
) -> Episode:
    floor = open_floor(scene)
    places = np.argwhere(floor)
    episode = None
    for _ in range(_SOURCES_TRIED):
        x_m, y_m = scene.grid.centres_of(*rng.choice(places)).tolist()
        source = Source(x_m, y_m, height_m)
        lengths = PathLengths(scene, source.xyz_m[:2], range_m[1])
        cells = np.argwhere((lengths.lengths_m >= START_RANGE_M[0]) & (lengths.lengths_m <= range_m[1]))
        starts_m = lengths.grid.centres_of(*cells.T)
        starts_m = starts_m[floor[scene.grid.cells_of(starts_m)]]
        if not len(starts_m):
            continue
        starts_m = rng.choice(starts_m, _STARTS_TRIED)
        # Judged at the ears' height too, so that it takes a wall to hide the source, not a sofa.
        ears_m = np.column_stack([starts_m, np.full(_STARTS_TRIED, EAR_HEIGHT_M)])
        unseen = ~(scene.in_sight(ears_m, source.xyz_m) | scene.in_sight(ears_m, (*source[:2], EAR_HEIGHT_M)))
        lengths_m = lengths.lengths_m[lengths.grid.cells_of(starts_m)]
        fitting = (unseen | (not hidden)) & (lengths_m >= range_m[0])
        pick = fitting.argmax()
        start = Pose(*starts_m[pick].tolist())._replace(yaw_rad=rng.uniform(-math.pi, math.pi))
        seed = int(rng.integers(2**31))
        episode = Episode(start, source, level_db, float(lengths_m[pick]), bool(unseen[pick]), seed)
        if fitting.any():
            break
    if episode is None:
        raise InputError(
            scene.name, f"it has no two places {START_RANGE_M[0]:g} m apart that a robot can reach"
        )
    return episode
