"""Where the source is, given all that was heard along the way.

The belief is worked out afresh from the places where the robot listened, so that a wall found later also
corrects what was heard before it was seen.
"""

import math
from collections import deque
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from soundseek.estimate import WINDOW_S
from soundseek.geometry import Grid, wrap_angle
from soundseek.observation import PlacedEstimate
from soundseek.orders import SourceEstimate
from soundseek.planning.occupancy import OccupancyMap
from soundseek.tracking.arrivals import Arrivals, trace_arrivals
from soundseek.tracking.spot import Layers, Spot

REACH_M = 10.0
SPOT_RADIUS_M = 0.2

_TRACED_REACH_M = 12.0
_RECENT_SPOTS = 8
_OLD_SPOTS = 12
_OLD_SPACING_M = 0.9
# Each newer spot leaves this much of an older one's weight. Only bearings are also kept for long.
_FADING, _SLOW_FADING = 0.75, 0.93
# The weight of each cue. Those of motion hold whatever the source's loudness, and even if the network has
# every distance wrong by one factor, as it may in a real room. Those of single clips do not.
_MOTION = {"bearings": 1.0, "level change": 0.8, "distance change": 1.2}
_CLIPS = {"distances": 0.4, "fields": 0.2}
_LEVEL_SLOPE_DB = 5.2  # for each factor of e in distance; echoes make it less than the open air's 8.7
_LEVEL_SPREAD_DB = 1.5  # between places, for a steady sound
_TOWARD_SPREAD_RAD = math.radians(30)


@dataclass(frozen=True, eq=False)
class Posterior:
    """Probabilities on `arrivals.grid`, round the robot."""

    arrivals: Arrivals
    probability: np.ndarray
    from_motion: np.ndarray  # from parallax and from changes between places alone

    def within(self, distance_m: float) -> float:
        return float(self.probability[self.arrivals.distance_m <= distance_m].sum())

    def within_by_motion(self, distance_m: float) -> float:
        return float(self.from_motion[self.arrivals.distance_m <= distance_m].sum())

    @cached_property
    def source(self) -> SourceEstimate:
        """The likeliest place, and the whole belief's spread round it."""
        points_m = self.arrivals.points_m.reshape(-1, 2)
        weights = self.probability.ravel()
        near = np.abs(points_m - points_m[weights.argmax()]).max(axis=1) < 0.5
        xy_m = np.average(points_m[near], axis=0, weights=weights[near])
        off_m = points_m - xy_m
        cell_m2 = self.arrivals.grid.resolution_m**2 / 4 * np.eye(2)
        return SourceEstimate(xy_m, (off_m.T * weights) @ off_m + cell_m2)


class Belief:
    def __init__(self, toward_rad: float | None = None) -> None:
        self.spots: list[Spot] = []
        self._toward_rad = toward_rad
        self._first_xy_m = np.zeros(2)
        self._levels: deque[tuple[float, float]] = deque(maxlen=60)
        self._retraced = 0

    def add(self, placed: PlacedEstimate, floor: OccupancyMap) -> bool:
        """Add a window in which something was heard. True if it is from a new place or a new heading."""
        self._levels.append((placed.estimate.time_s, placed.estimate.level_db))
        if not self.spots:
            self._first_xy_m = placed.pose.xy_m
        elif math.dist(self.spots[-1].xy_m, placed.pose.xy_m) < SPOT_RADIUS_M:
            headings = self.spots[-1].headings
            self.spots[-1].add(placed)
            return self.spots[-1].headings > headings
        self.spots.append(Spot(placed, trace_arrivals(floor, placed.pose.xy_m, _TRACED_REACH_M)))
        if len(self.spots) > _RECENT_SPOTS + 1:
            aging = self.spots[-_RECENT_SPOTS - 1]
            if any(
                math.dist(aging.xy_m, old.xy_m) < _OLD_SPACING_M for old in self.spots[: -_RECENT_SPOTS - 1]
            ):
                self.spots.remove(aging)
        del self.spots[: -_RECENT_SPOTS - _OLD_SPOTS]
        return True

    def posterior(self, floor: OccupancyMap, xy_m: np.ndarray) -> Posterior:
        """The belief round a robot at `xy_m`. It needs one window at least."""
        # One spot a decision catches up with the map, so that a decision's cost is bounded.
        self._retraced = (self._retraced + 1) % len(self.spots)
        stale = self.spots[-1 - self._retraced]
        stale.retrace(trace_arrivals(floor, stale.xy_m, _TRACED_REACH_M))
        arrivals = trace_arrivals(floor, xy_m, REACH_M)
        cues = self._cues(arrivals.grid)
        logs = self._prior_logs(arrivals) + sum(weight * cues[name] for name, weight in _MOTION.items())
        from_clips = sum(weight * cues[name] for name, weight in _CLIPS.items())
        from_clips -= np.log1p(arrivals.distance_m)  # the network learnt them on mostly near sources
        return Posterior(arrivals, _normalised(logs + from_clips), _normalised(logs))

    def _cues(self, grid: Grid) -> dict[str, np.ndarray]:
        """Each kind of evidence for each cell, summed over the spots."""
        ages = np.arange(len(self.spots), dtype=np.float32)[::-1]
        weights = _FADING**ages
        layers = Layers(
            *np.stack([spot.layers_on(grid) for spot in self.spots], axis=1).reshape(4, len(weights), -1)
        )

        def misfit(log_distances: list[float]) -> np.ndarray:
            """How badly some distances that are known but for one factor fit each cell's."""
            off = layers.log_distance - np.array(log_distances, np.float32)[:, None]
            off -= weights @ off / weights.sum()
            return weights @ off**2

        readings = [spot.reading for spot in self.spots]
        by_level = misfit([-reading.level_db / _LEVEL_SLOPE_DB for reading in readings])
        cues = {
            "bearings": (weights + _SLOW_FADING**ages) / 2 @ layers.bearing_logs,
            "level change": -by_level * _LEVEL_SLOPE_DB**2 / (2 * self._level_variance_db2()),
            "distance change": -misfit([reading.log_distance for reading in readings]),
            "distances": weights @ layers.distance_logs,
            "fields": weights @ layers.field_db,
        }
        return {name: cue.reshape(grid.shape) for name, cue in cues.items()}

    def _prior_logs(self, arrivals: Arrivals) -> np.ndarray:
        # Far cells are many: this makes every distance along a bearing about as likely.
        logs = -np.log1p(arrivals.distance_m.clip(0, 1e3))
        if self._toward_rad is not None:
            off_m = arrivals.points_m - self._first_xy_m
            off_rad = wrap_angle(np.arctan2(off_m[..., 1], off_m[..., 0]) - self._toward_rad)
            logs -= 0.5 * (off_rad / _TOWARD_SPREAD_RAD) ** 4
        return logs

    def _level_variance_db2(self) -> float:
        """A sound that swells and fades by itself tells little by its level."""
        times_s, levels_db = np.array(self._levels).T
        earlier = np.searchsorted(times_s, times_s - WINDOW_S + 1e-3) - 1
        changes_db = (levels_db - levels_db[earlier])[earlier >= 0]
        return _LEVEL_SPREAD_DB**2 + (float(np.mean(np.abs(changes_db))) ** 2 if len(changes_db) else 5.0**2)


def _normalised(logs: np.ndarray) -> np.ndarray:
    mass = np.exp(logs - logs.max())
    return mass / mass.sum()
