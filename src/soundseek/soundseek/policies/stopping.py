"""Whether the robot has reached the source. Every way to that verdict needs more than one place."""

import math
from collections import deque

import numpy as np

from soundseek.tracking.belief import Belief, Posterior
from soundseek.tracking.spot import Spot

ARRIVAL_M = 0.9
ARRIVAL_PROBABILITY = 0.9

_MOTION_WITHIN_M, _MOTION_PROBABILITY = 1.2, 0.5
_LEAST_TRAVEL_M = 0.4
_SOUNDS_NEAR_M = 2.1
_CIRCLED_SPOTS = 5
_HOVERED_SPOTS, _HOVERED_WITHIN_M, _HOVERED_PROBABILITY = 10, 0.8, 0.45
_RUNS_M = (0.7, 1.3)


class ArrivalJudge:
    def __init__(self, belief: Belief) -> None:
        self._belief = belief
        self._convinced_at: set[Spot] = set()
        self._nearness: deque[tuple[Spot, float]] = deque(maxlen=_HOVERED_SPOTS)

    def has_arrived(self, posterior: Posterior) -> bool:
        spots = self._belief.spots
        if self._nearness and self._nearness[-1][0] is spots[-1]:
            self._nearness.pop()
        self._nearness.append((spots[-1], posterior.within(_MOTION_WITHIN_M)))
        if max(math.dist(spot.xy_m, spots[-1].xy_m) for spot in spots) < _LEAST_TRAVEL_M:
            return False
        return self._is_convinced(posterior) or self._has_hovered() or self._has_grown()

    def _is_convinced(self, posterior: Posterior) -> bool:
        if posterior.within_by_motion(_MOTION_WITHIN_M) < _MOTION_PROBABILITY:
            self._convinced_at.clear()
            return False
        if posterior.within(ARRIVAL_M) < ARRIVAL_PROBABILITY:
            return False
        self._convinced_at.add(self._belief.spots[-1])
        # Echoes off a wall can seem to come from one point too, but they sound far, and do not bear circling.
        return _sounds_near(self._belief.spots[-2:]) or len(self._convinced_at) >= _CIRCLED_SPOTS

    def _has_hovered(self) -> bool:
        """A sound with few onsets gives no sharp belief, but it keeps calling the robot back to one place."""
        places_m = np.array([spot.xy_m for spot, _ in self._nearness])
        chances = [chance for _, chance in self._nearness]
        off_m = np.linalg.norm(places_m - np.median(places_m, axis=0), axis=1)
        return bool(
            len(chances) == _HOVERED_SPOTS
            and off_m.max() < _HOVERED_WITHIN_M
            and min(float(np.mean(chances)), chances[-1]) > _HOVERED_PROBABILITY
        )

    def _has_grown(self) -> bool:
        """Head on there is no parallax. But no sound outgrows 1 / distance, so a steep rise means near."""
        spots = self._belief.spots
        for first in range(max(len(spots) - 6, 0), len(spots) - 2):
            run_m = math.dist(spots[first].xy_m, spots[-1].xy_m)
            # A door gives a steep rise too, but from before it the source sounds far.
            if _RUNS_M[0] <= run_m <= _RUNS_M[1] and all(_sounds_near([spot]) for spot in spots[first:]):
                rise_db = spots[-1].reading.level_db - spots[first].reading.level_db
                doubt_db = math.hypot(spots[-1].level_doubt_db, spots[first].level_doubt_db)
                if rise_db - doubt_db >= 20 * math.log10(1 + run_m / ARRIVAL_M):
                    return True
        return False


def _sounds_near(spots: list[Spot]) -> bool:
    return bool(np.mean([spot.reading.log_distance for spot in spots]) < math.log(_SOUNDS_NEAR_M))
