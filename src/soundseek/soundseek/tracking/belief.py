"""Where the source is, given all that was heard along the way.

The belief is worked out afresh from the places where the robot listened, so that a wall found later also
corrects what was heard before it was seen.
"""

import math
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np
from scipy import ndimage

from soundseek.geometry import Pose, wrap_angle
from soundseek.observation import PlacedEstimate
from soundseek.orders import SourceEstimate
from soundseek.planning.bodies import body_sized, people
from soundseek.planning.occupancy import OccupancyMap
from soundseek.tracking.arrivals import CELL_M, Arrivals, trace_arrivals
from soundseek.tracking.cues import sum_cues
from soundseek.tracking.spot import Spot
from soundseek.tuning import Tuning, Weighing

_REACH_M = 10.0  # of the belief, from the robot to each side
_FARTHEST_M = 40.0  # stands in for the distance of a cell that no path reaches
_EDGE_DOUBT_M = 0.15  # the nearest edge may be that of the next piece of furniture
_WIDEST_EDGE_M = 1.7  # from a source to the edge of what it stands on
_PARALLAX_M = (0.35, 4.0)  # from the source. Nearer and farther spots say little of its side
_PEAK_REACH_M = 0.5  # the source's place is the mean of the belief this near its peak


class Support(Enum):
    """What a source probably is, or stands on. The map then hints at where it is."""

    NOTHING = "nothing"
    CEILING = "ceiling"
    FURNITURE = "furniture"
    BODY = "body"
    STEADY_TONE = "steady tone"  # which has hardly a bearing, so its level has to tell


_ACROSS_M = {Support.FURNITURE: 2.4, Support.BODY: 2.6}


@dataclass(frozen=True, eq=False)
class Posterior:
    """Probabilities on `arrivals.grid`, round the robot."""

    arrivals: Arrivals
    probability: np.ndarray
    from_motion: np.ndarray  # from parallax and from changes between places alone
    furniture: np.ndarray | None = None  # the cells of what the source may stand on
    across_m: float = 0.0  # a source that is farther off is not reached, whatever it stands on
    heard_from_m: np.ndarray | None = None  # the spots, the newest last
    on_a_person: float = 0.0  # the probability of the cells where the map shows somebody
    hears_distance: bool = True  # whether the distances that the network gave say anything

    @property
    def parallax_rad(self) -> float:
        """The angle, at the likeliest place, between the outermost of the spots near it."""
        if self.heard_from_m is None:
            return math.pi
        x_m, y_m = (self.heard_from_m - self.source.xy_m).T
        sides_rad, away_m = np.arctan2(y_m, x_m), np.hypot(x_m, y_m)
        near = (away_m > _PARALLAX_M[0]) & (away_m < _PARALLAX_M[1])
        return float(np.ptp(np.append(wrap_angle(sides_rad[near] - sides_rad[-1]), 0)))

    @cached_property
    def gaps_m(self) -> np.ndarray:
        """How far the robot is from a source in each cell, or from the furniture that it stands on."""
        distance_m = self.arrivals.distance_m
        if self.furniture is None:
            return distance_m
        near = self.furniture & (distance_m <= self.across_m)
        off_m = self.arrivals.points_m[near] - self.source.xy_m
        near[near] = np.hypot(*off_m.T) <= _WIDEST_EDGE_M
        pieces, count = ndimage.label(near)
        edges_m = np.full(count + 1, np.inf)
        np.minimum.at(edges_m, pieces[near], distance_m[near])
        return np.where(near, np.minimum(edges_m[pieces] + _EDGE_DOUBT_M, distance_m), distance_m)

    def within(self, distance_m: float) -> float:
        return float(self.probability[self.gaps_m <= distance_m].sum())

    def within_by_motion(self, distance_m: float) -> float:
        return float(self.from_motion[self.gaps_m <= distance_m].sum())

    @cached_property
    def source(self) -> SourceEstimate:
        """The likeliest place, and the whole belief's spread round it."""
        points_m = self.arrivals.points_m.reshape(-1, 2)
        weights = self.probability.ravel()
        near = np.abs(points_m - points_m[weights.argmax()]).max(axis=1) < _PEAK_REACH_M
        xy_m = np.average(points_m[near], axis=0, weights=weights[near])
        off_m = points_m - xy_m
        cell_m2 = self.arrivals.grid.resolution_m**2 / 4 * np.eye(2)
        return SourceEstimate(xy_m, (off_m.T * weights) @ off_m + cell_m2)


class Belief:
    def __init__(self, tuning: Tuning) -> None:
        self.spots: list[Spot] = []
        self.changes = 0  # counts the windows from a new place or a new heading, and corrections of the map
        self._tuning = tuning
        self._retraced = 0

    def add(self, placed: PlacedEstimate) -> None:
        """Add a window's source."""
        if self.spots and math.dist(self.spots[-1].xy_m, placed.pose.xy_m) < self._tuning.spot_radius_m:
            headings = self.spots[-1].headings
            self.spots[-1].add(placed)
            self.changes += self.spots[-1].headings > headings
        else:
            self._append(Spot(placed, self._tuning))

    def extend(self, later: "Belief") -> None:
        """Take over the spots of a belief about the same source."""
        spots, self.spots = sorted(self.spots + later.spots, key=lambda spot: spot.time_s), []
        for spot in spots:
            self._append(spot)

    def shift(self, before: Pose, after: Pose) -> None:
        self.changes += 1
        for spot in self.spots:
            spot.shift(before, after)

    def _append(self, spot: Spot) -> None:
        self.changes += 1
        self.spots.append(spot)
        self._thin_old_spots()

    def _thin_old_spots(self) -> None:
        """The spot that has just ceased to be recent stays if no older one is near, or if that is stale."""
        recent = self._tuning.recent_spots
        if len(self.spots) > recent + 1:
            *older, aging = self.spots[:-recent]
            near = [old for old in older if math.dist(aging.xy_m, old.xy_m) < self._tuning.old_spacing_m]
            is_revisit = near and aging.time_s - near[-1].time_s > self._tuning.memory_s
            if near:
                dropped = near if is_revisit else [aging]
                self.spots = [spot for spot in self.spots if spot not in dropped]
        del self.spots[: -recent - self._tuning.old_spots]

    def posterior(
        self,
        floor: OccupancyMap,
        xy_m: np.ndarray,
        support: Support = Support.NOTHING,
        reach_m: float = _REACH_M,
    ) -> Posterior:
        """The belief round a robot at `xy_m`. It needs one window at least."""
        # Each call traces only one spot's paths again on the newest map, so that its cost is bounded.
        self._retraced = (self._retraced + 1) % len(self.spots)
        self.spots[-1 - self._retraced].forget_paths()
        arrivals, tuning = trace_arrivals(floor, xy_m, reach_m), self._tuning
        grid, distance_m = arrivals.grid, arrivals.distance_m.clip(0, _FARTHEST_M)
        cues = sum_cues(self.spots, grid, floor, *self._weighings(support), tuning)
        bearings = cues.bearings
        if support is Support.CEILING:
            bearings = np.logaddexp(bearings - tuning.ceiling_logs, cues.overhead)
        elif support is Support.BODY:  # who may lie as far under the ears as the ceiling is over them
            bearings = np.logaddexp(bearings, cues.overhead)
        walls = floor.walls_on(grid)
        obstacles = floor.obstacles_on(grid)
        low, furniture = obstacles & ~walls, None
        logs = bearings + cues.changes + tuning.wall_logs * walls
        if support in (Support.BODY, Support.FURNITURE):
            furniture = low
            logs += tuning.furniture_logs * (ndimage.binary_dilation(low) & ~walls)
            logs += tuning.bare_floor_logs * (floor.seen_on(grid) & ~obstacles)
        seen = np.zeros(grid.shape, bool)
        if support is Support.BODY:
            seen = people(floor, grid)
            logs += tuning.body_logs * body_sized(obstacles, CELL_M) + tuning.person_logs * seen
        # Far cells are many: this makes every distance along a bearing about as likely.
        from_motion = _normalised(logs - np.log1p(distance_m))
        spots_m = np.array([spot.xy_m for spot in self.spots])
        if support is Support.STEADY_TONE:
            # One level all over a room also fits a source that is far beyond its walls.
            detours_m = distance_m - np.linalg.norm(arrivals.points_m - xy_m, axis=-1)
            probability = _normalised(logs - np.log1p(distance_m) + tuning.steady_tone_logs_m * detours_m)
            return Posterior(arrivals, probability, probability, heard_from_m=spots_m, hears_distance=False)
        logs += cues.distances + tuning.in_sight_logs * arrivals.in_sight
        logs += tuning.far_power * np.log1p(distance_m) + tuning.far_logs_m * distance_m
        across_m = _ACROSS_M.get(support, 0.0)
        probability = _normalised(logs)
        return Posterior(
            arrivals, probability, from_motion, furniture, across_m, spots_m, float(probability[seen].sum())
        )

    def _weighings(self, support: Support) -> tuple[Weighing, Weighing, Weighing]:
        """Of the bearings, the levels and the distances."""
        tuning = self._tuning
        weighings = tuning.bearings, tuning.levels, tuning.distances
        if support is Support.STEADY_TONE:
            return tuning.steady_tone_weighings
        gains = tuning.beep_gains if support is Support.CEILING else (1, 1, 1)
        first, second, third = (one._replace(gain=gain) for one, gain in zip(weighings, gains, strict=True))
        return first, second, third


def _normalised(logs: np.ndarray) -> np.ndarray:
    mass = np.exp(logs - logs.max())
    return mass / mass.sum()
