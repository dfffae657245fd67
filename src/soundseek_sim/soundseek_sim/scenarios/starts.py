"""Where the robot starts, given what it is to reach."""

import math
from collections.abc import Sequence

import numpy as np
import shapely
from scipy import ndimage

from soundseek.geometry import Pose
from soundseek_sim.episodes import PASSAGE_M, START_RANGE_M, PathLengths
from soundseek_sim.scenarios.target import Target
from soundseek_sim.scenes import Scene

_FROM_PEOPLE_M = 1.0
_STARTS_TRIED = 300
# The way is measured here to one side of the target, and in the score to its nearest side.
_RANGE_SLACK_M = 0.7


def choose_start(
    rng: np.random.Generator,
    scene: Scene,
    target: Target,
    people: Sequence[shapely.Geometry],
    least_detour: float = 0.0,
) -> tuple[Pose, float] | None:
    """A start 3 to 20 m from the target by path, and that path's length over the straight line's.

    If no start has `least_detour`, it is the one with the most.
    """
    # Both ends lie in one of these, so that no door on the way is too narrow.
    regions, _ = ndimage.label(scene.clearance_m >= PASSAGE_M / 2)
    if (stand_m := target.nearest_stand_m(regions > 0)) is None:
        return None
    lengths = PathLengths(scene, stand_m, START_RANGE_M[1])
    in_range = (lengths.lengths_m >= START_RANGE_M[0] - _RANGE_SLACK_M) & (
        lengths.lengths_m < START_RANGE_M[1] - 1
    )
    places_m = lengths.grid.centres_of(*np.nonzero(in_range))
    places_m = places_m[scene.clearance_m[scene.grid.cells_of(places_m)] >= PASSAGE_M / 2 + 0.05]
    places_m = places_m[regions[scene.grid.cells_of(places_m)] == regions[scene.grid.cells_of(stand_m)]]
    if not len(places_m):
        return None
    places_m = rng.choice(places_m, _STARTS_TRIED)
    if people:
        places_m = places_m[
            shapely.distance(shapely.union_all(people), shapely.points(places_m)) > _FROM_PEOPLE_M
        ]
    detours = (lengths.at_each(places_m) - _RANGE_SLACK_M) / np.maximum(target.gap_m(places_m), 0.1)
    for pick in np.argsort(-np.minimum(detours, least_detour), kind="stable")[:8]:
        gap_m, shortest_m = float(target.gap_m(places_m[pick])), target.ways_from(places_m[pick])[0]
        if START_RANGE_M[0] <= shortest_m <= START_RANGE_M[1]:
            x_m, y_m = places_m[pick].round(2).tolist()
            return Pose(x_m, y_m, rng.uniform(-math.pi, math.pi)), shortest_m / max(gap_m, 0.1)
    return None
