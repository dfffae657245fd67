"""What counts as being at a source, and how far a robot has to go to be there."""

import math
from functools import cached_property

import numpy as np
import shapely
from scipy import ndimage

from soundseek.geometry import Grid
from soundseek_sim.acoustics import EAR_HEIGHT_M, Source
from soundseek_sim.acoustics.source import in_the_open
from soundseek_sim.episodes import LEAST_CLEARANCE_M, PathLengths
from soundseek_sim.people import Person
from soundseek_sim.scenarios.scenario import Scenario
from soundseek_sim.scenes import Scene

REACH_M, PERSON_REACH_M = 1.0, 1.5
SIGHTED_WITHIN_M = 3.0
_STANDS_WITHIN_M = 0.7  # a source higher than this over furniture does not stand on it
_SUPPORT_REACH_M = 4.0


class Target:
    """A source at one place, with the furniture that it stands on, or the body of the person who makes it."""

    def __init__(self, scenario: Scenario, place: Source, standing_person: bool = False) -> None:
        self._scene, self._seen_in = scenario.scene, scenario.scene_for(place)
        self.place = in_the_open(self._seen_in, place)
        under = [box for box in scenario.boxes if box.is_under(place)]
        under = [box for box in under if place.z_m <= box.height_m + _STANDS_WITHIN_M]
        self.body: shapely.Geometry | None = None
        if standing_person:
            self.body = Person(*place[:3]).outline
        elif bodies := [box.outline for box in under if box.person]:
            self.body = shapely.union_all(bodies)
        supports = [box.outline for box in under] + _support_in(scenario.building, place)
        self.outline = shapely.union_all([shapely.Point(place[:2]), self.body, *supports])
        self.reach_m = REACH_M if self.body is None else PERSON_REACH_M

    def gap_m(self, xy_m: np.ndarray) -> np.ndarray:
        """In a straight line along the floor, from points (..., 2)."""
        return shapely.distance(self.outline, shapely.points(xy_m))

    def in_sight(self, xy_m: np.ndarray, earlier_m: np.ndarray | None = None) -> np.ndarray:
        """From the robot's head at points (..., 2). `earlier_m` (..., 3) is where a walker was then."""
        eyes_m = np.concatenate([xy_m, np.full((*xy_m.shape[:-1], 1), EAR_HEIGHT_M)], axis=-1)
        return self._seen_in.in_sight(eyes_m, self.place.xyz_m if earlier_m is None else earlier_m)

    def distance_m(self, xy_m: np.ndarray) -> float:
        """Straight where the source is in sight and near, and else by the robot's shortest way."""
        gap_m = float(self.gap_m(xy_m))
        return gap_m if gap_m <= self.reach_m and self.in_sight(xy_m) else self.ways_from(xy_m)[0]

    def ways_from(self, xy_m: np.ndarray) -> tuple[float, float, np.ndarray]:
        """The shortest way to the target; that to where it is first sighted; and where the former ends.

        The last stretch, which the robot need not drive, counts as a straight line. If no way leads into
        sight of the target, both are the straight line.
        """
        places_m, gaps_m, sighted = self._lookouts
        reach_m = float(self.gap_m(xy_m)) + 2 * SIGHTED_WITHIN_M
        lengths_m = PathLengths(self._scene, xy_m, reach_m).at_each(places_m)
        if not (lengths_m + gaps_m).min(initial=math.inf) <= reach_m:  # a longer way may leave the square
            lengths_m = PathLengths(self._scene, xy_m).at_each(places_m)
        if not (reached := np.isfinite(lengths_m)).any():
            return float(self.gap_m(xy_m)), float(self.gap_m(xy_m)), xy_m
        near = gaps_m <= max(self.reach_m, gaps_m[reached].min())
        best = np.where(near, lengths_m + gaps_m, np.inf).argmin()
        to_sight_m = lengths_m[sighted].min(initial=lengths_m[best])
        return float(lengths_m[best] + gaps_m[best]), float(to_sight_m), places_m[best]

    def nearest_stand_m(self, floor: np.ndarray) -> np.ndarray | None:
        """The nearest place on these cells of the scene that is in sight of it, if that is within reach."""
        places_m, gaps_m, _ = self._lookouts
        gaps_m = np.where(floor[self._scene.grid.cells_of(places_m)], gaps_m, np.inf)
        return places_m[gaps_m.argmin()] if gaps_m.min(initial=math.inf) <= self.reach_m else None

    @cached_property
    def _lookouts(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Places where a robot fits and sees the target, their gaps, and which count as a sighting."""
        grid = self._scene.grid
        low_m, high_m = np.reshape(self.outline.bounds, (2, 2))
        rows, columns = _window(grid, low_m - SIGHTED_WITHIN_M, high_m + SIGHTED_WITHIN_M)
        cells = np.nonzero(self._scene.clearance_m[rows, columns][::2, ::2] >= LEAST_CLEARANCE_M)
        places_m = grid.centres_of(rows.start + 2 * cells[0], columns.start + 2 * cells[1])
        places_m = places_m[self.in_sight(places_m)] if len(places_m) else places_m
        near = np.linalg.norm(places_m - self.place.xyz_m[:2], axis=-1) <= SIGHTED_WITHIN_M
        return places_m, self.gap_m(places_m), near


def _window(grid: Grid, low_m: np.ndarray, high_m: np.ndarray) -> tuple[slice, slice]:
    rows, columns = grid.cells_of([low_m, high_m])
    return slice(rows[0], rows[1] + 1), slice(columns[0], columns[1] + 1)


def _support_in(building: Scene, place: Source) -> list[shapely.Geometry]:
    """The piece of the map's own furniture that a source stands on, if any."""
    grid, xy_m = building.grid, place.xyz_m[:2]
    row, column = grid.cells_of(xy_m)
    top_m = building.top_m[row, column]
    if not (top_m > 0 and 0 <= place.z_m - top_m + 0.05 <= _STANDS_WITHIN_M):
        return []
    rows, columns = _window(grid, xy_m - _SUPPORT_REACH_M, xy_m + _SUPPORT_REACH_M)
    pieces, _ = ndimage.label(np.abs(building.top_m[rows, columns] - top_m) < 0.05)
    cells = np.nonzero(pieces == pieces[row - rows.start, column - columns.start])
    centres_m = grid.centres_of(cells[0] + rows.start, cells[1] + columns.start)
    return [shapely.concave_hull(shapely.multipoints(centres_m), ratio=0.1)]
