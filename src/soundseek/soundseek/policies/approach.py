"""Where to drive, given a belief: toward its likeliest place, and then to either side of it, for parallax."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from soundseek.geometry import wrap_angle
from soundseek.planning.occupancy import OccupancyMap
from soundseek.planning.ways import Ways
from soundseek.tracking.arrivals import CELL_M, Arrivals, trace_arrivals
from soundseek.tracking.bearings import BINS, blurred
from soundseek.tracking.belief import Posterior
from soundseek.tracking.spot import Spot
from soundseek.tuning import Tuning

_STANDS_WITHIN_M = 3.0  # of the target
_MOUTH_INSIDE_M = 0.3  # of a body's outline, with some room for error
_SHORT_OF_RING_M = 0.6
_DETOUR_FACTOR, _DETOUR_M = 2.0, 5.0
_BESIDE_M = 1.2  # so near a cell is on every way
_PASSED_M, _FARTHEST_M = 4.0, 40.0  # no cell beyond the first is passed over for being too near
# What counts against a place to stand, in metres of driving.
_OFF_RING_M_M, _HIDDEN_M, _TOO_NEAR_M_M, _SAME_SIDE_M, _ROUND_THE_BACK_M = 6.0, 3.0, 30.0, 2.5, 4.0


class Approach:
    def __init__(self, tuning: Tuning) -> None:
        self.target_m: np.ndarray | None = None
        self.path_m = math.inf  # of the sound, from the target to the robot
        self.is_near = False
        self.driven_near_m = 0.0  # round the present target
        self._tuning = tuning
        self._doubted_m: deque[np.ndarray] = deque(maxlen=tuning.blocked_goals)
        self._near_m: np.ndarray | None = None  # the target, when the robot came near it
        self._side_rad = 0.0  # from which it came
        self._xy_m = self._heard_at_m = np.zeros(2)

    def doubt(self, place_m: np.ndarray) -> None:
        """Prefer other places to one that the robot could not get to, or could not confirm."""
        self._doubted_m.append(place_m)
        self.target_m = self._near_m = None

    def aim(self, posterior: Posterior, xy_m: np.ndarray, sounds_far: bool) -> None:
        tuning, arrivals = self._tuning, posterior.arrivals
        self.target_m = target_m = self._target(posterior, xy_m, sounds_far)
        self.path_m = float(arrivals.distance_m[arrivals.grid.cells_of(target_m)])
        # A path that is much longer than the straight line leads round a wall, which is too soon to approach.
        nearly_straight_m = tuning.detour_factor * math.dist(target_m, xy_m) + tuning.detour_slack_m
        self.is_near = self.path_m < min(tuning.approach_m, nearly_straight_m)
        if self.is_near and (
            self._near_m is None or math.dist(self._near_m, target_m) > tuning.same_target_m
        ):
            self._near_m, self.driven_near_m = target_m, 0.0
            self._side_rad = math.atan2(*(xy_m - target_m)[::-1])
        elif self.is_near:
            self.driven_near_m += math.dist(xy_m, self._xy_m)
        self._xy_m = xy_m

    def ring_m(self, person_m: float) -> float:
        """How far from the target it stands. `person_m` is the stand-off if that is a person, and else 0."""
        return max(self._tuning.stand_off_m, person_m and person_m + _MOUTH_INSIDE_M)

    def stand_m(
        self, floor: OccupancyMap, ways: Ways, spots: Sequence[Spot], person_m: float
    ) -> np.ndarray | None:
        """The best place to listen from next. None if no way leads near the target."""
        assert self.target_m is not None
        tuning, target_m = self._tuning, self.target_m
        (low_row, high_row), (low_column, high_column) = ways.grid.cells_of(
            [target_m - _STANDS_WITHIN_M, target_m + _STANDS_WITHIN_M]
        )
        rows, columns = np.nonzero(ways.reachable[low_row : high_row + 1, low_column : high_column + 1])
        cells = rows + low_row, columns + low_column
        points_m = ways.grid.centres_of(*cells)
        seen = trace_arrivals(floor, self._in_the_open_m(floor), _STANDS_WITHIN_M)
        at = seen.grid.cells_of(points_m)
        off_m = points_m - target_m
        away_m = np.hypot(*off_m.T)
        near = seen.distance_m[at] <= _STANDS_WITHIN_M
        # Somebody who lies across the way to their own head is not worth a search for another way.
        direct = near & (ways.cost_m[cells] < _DETOUR_FACTOR * self.path_m + _DETOUR_M)
        near = direct if person_m and direct.any() else near
        if not near.any():
            return None
        heard_m = np.where(seen.in_sight[at], away_m, seen.distance_m[at])
        # However dear the way is, it has to lead about as near as any does.
        near &= heard_m <= max(heard_m[near].min(), self.ring_m(person_m)) + _SHORT_OF_RING_M
        costs_m = ways.cost_m[cells] + _OFF_RING_M_M * np.abs(heard_m - self.ring_m(person_m))
        costs_m += _HIDDEN_M * ~seen.in_sight[at]
        if person_m:
            room_m = np.minimum(ways.body_clearance_m[cells], away_m - _MOUTH_INSIDE_M)
            costs_m += _TOO_NEAR_M_M * (person_m - room_m).clip(0)
            costs_m += _TOO_NEAR_M_M / 3 * (tuning.voice_clearance_m - ways.clearance_m[cells]).clip(0)
        if self.is_near:
            sides_rad = np.arctan2(off_m[:, 1], off_m[:, 0])
            heard_from_rad = [
                math.atan2(*(spot.xy_m - target_m)[::-1]) for spot in spots[-tuning.recent_spots :]
            ]
            new_rad = np.abs(wrap_angle(sides_rad[:, None] - heard_from_rad)).min(axis=1)
            step_rad = math.radians(tuning.person_step_deg if person_m else tuning.orbit_step_deg)
            costs_m += _SAME_SIDE_M * (1 - new_rad / step_rad).clip(0)
            costs_m += _SAME_SIDE_M * (np.hypot(*(points_m - spots[-1].xy_m).T) < tuning.least_step_m)
            if person_m:
                behind = np.abs(wrap_angle(sides_rad - self._side_rad)) > math.radians(tuning.person_arc_deg)
                costs_m += _ROUND_THE_BACK_M * behind
        return points_m[np.where(near, costs_m, np.inf).argmin()]

    def _in_the_open_m(self, floor: OccupancyMap) -> np.ndarray:
        """The target, moved a little toward where it is heard from, since it may lie on a wall's face."""
        assert self.target_m is not None
        return self._heard_at_m if len(floor.obstacles_near(self.target_m, 0.1)) else self.target_m

    def _target(self, posterior: Posterior, xy_m: np.ndarray, sounds_far: bool) -> np.ndarray:
        """The likeliest cell, apart from those in doubt."""
        tuning, arrivals = self._tuning, posterior.arrivals
        grid, points_m = arrivals.grid, arrivals.points_m
        mass, distance_m = posterior.probability.copy(), arrivals.distance_m
        for x_m, y_m in self._doubted_m:
            doubted = np.hypot(points_m[..., 0] - x_m, points_m[..., 1] - y_m) < tuning.blocked_radius_m
            mass[doubted] *= tuning.blocked_share
        if sounds_far:
            mass[distance_m < tuning.approach_m] *= tuning.far_sounding_share
        # Bearings meet at a door's edge, and make one likely cell there. But most of the belief lies beyond.
        rings = np.bincount((distance_m.clip(0, _FARTHEST_M) / CELL_M).astype(np.intp).ravel(), mass.ravel())
        nearest_m = CELL_M * (np.searchsorted(rings.cumsum(), tuning.passed_share * rings.sum()) - 1)
        # A bearing's mass is spread over more cells the farther out it lies. This makes up for that.
        away_m = np.hypot(points_m[..., 0] - xy_m[0], points_m[..., 1] - xy_m[1])
        worth = ndimage.uniform_filter(mass, 3) + mass
        worth *= (away_m + tuning.far_offset_m) ** tuning.target_power * (
            distance_m >= min(nearest_m, _PASSED_M)
        )
        worth *= _on_the_same_way(mass, arrivals, math.radians(tuning.same_way_deg))
        row, column = np.unravel_index(worth.argmax(), grid.shape)
        if self.target_m is not None:
            kept = grid.cells_of(self.target_m)
            if (
                worth[kept] > tuning.kept_target_share * worth.max()
                and arrivals.distance_m[kept] > tuning.approach_m
            ):
                row, column = kept  # type: ignore[assignment]
        round_it = np.s_[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2]
        self._heard_at_m = points_m[round_it].reshape(-1, 2)[arrivals.distance_m[round_it].argmin()]
        return points_m[row, column]


def _on_the_same_way(mass: np.ndarray, arrivals: Arrivals, spread_rad: float) -> np.ndarray:
    """For each cell, the mass that a step toward it brings nearer."""
    bins = np.rint(arrivals.bearing_rad * (BINS / math.tau)).astype(np.intp) % BINS
    beside = arrivals.distance_m < _BESIDE_M
    ways = blurred(np.bincount(bins[~beside], mass[~beside], BINS), spread_rad).clip(0)
    return mass[beside].sum() + ways[bins] * (spread_rad * BINS / math.sqrt(math.tau))
