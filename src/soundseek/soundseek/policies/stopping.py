"""Whether the robot has reached the source.

Any one of three rules is enough. Each needs windows from more than one place, because the distance that the
network hears in a single window does not transfer to real rooms.
"""

import math
from collections import deque

import numpy as np

from soundseek.geometry import Pose
from soundseek.tracking.belief import Belief, Posterior
from soundseek.tracking.spot import Spot
from soundseek.tuning import Tuning


class ArrivalJudge:
    def __init__(self, belief: Belief, tuning: Tuning) -> None:
        self._belief, self._tuning = belief, tuning
        self._farther_m, self._beeps, self._hears_distance = 0.0, False, True
        self._across_m = 0.0  # how much farther than `arrival_m` a source that counts as reached may be
        self._convinced_at: set[Spot] = set()
        # For each of the last spots, the probability that the source was near it.
        self._nearness: deque[tuple[Spot, float]] = deque(maxlen=tuning.hovered_spots)

    def is_still_there(
        self, posterior: Posterior, reached_from: Pose | None, pose: Pose, person_m: float
    ) -> bool:
        """Whether an earlier seek arrived here, and the source has not left since."""
        tuning = self._tuning
        if reached_from is None or math.dist(reached_from[:2], pose[:2]) > tuning.listened_within_m:
            return False
        return posterior.within(tuning.near_m + person_m) > tuning.hovered_probability

    def has_arrived(self, posterior: Posterior, person_m: float = 0.0, beeps: bool = False) -> bool:
        """`person_m` is the stand-off if the source is a person. Most of it is added to every distance."""
        spots, self._farther_m = self._belief.spots, max(person_m - self._tuning.person_margin_m, 0.0)
        self._beeps, self._hears_distance = beeps, posterior.hears_distance
        peak = posterior.probability.argmax()
        is_reached = posterior.gaps_m.flat[peak] <= self._tuning.near_m + person_m
        self._across_m = (
            max(posterior.arrivals.distance_m.flat[peak] - self._tuning.arrival_m, 0) * is_reached
        )
        if self._nearness and self._nearness[-1][0] is spots[-1]:
            self._nearness.pop()
        self._nearness.append((spots[-1], posterior.within(self._tuning.near_m + self._farther_m)))
        if max(math.dist(spot.xy_m, spots[-1].xy_m) for spot in spots) < self._tuning.least_travel_m:
            return False
        arrived = self._is_convinced(posterior)
        # A steady tone's echoes make loud patches all over a room, which would pass the other two rules.
        arrived = arrived or (self._hears_distance and (self._has_hovered() or self._rose_steeply()))
        return arrived and self._is_plausible()

    def is_near_enough(self, posterior: Posterior) -> bool:
        """The last resort, where the robot can get no nearer or surer."""
        tuning, reach_m = self._tuning, self._tuning.arrival_m + self._farther_m
        return (
            len(self._belief.spots) > 2
            and self._hears_distance
            and posterior.within(reach_m + tuning.last_resort_m) >= tuning.last_resort_probability
            and posterior.within(reach_m) > tuning.hovered_probability
            and self._is_plausible()
        )

    def sounds_far(self) -> bool:
        """Bearings also meet at a door's edge, or at an echo, but the sound is far."""
        log_distance = np.percentile([spot.reading.log_distance for spot in self._belief.spots[-5:]], 30)
        return self._hears_distance and bool(
            log_distance > math.log(self._tuning.sounds_far_m + self._across_m)
        )

    def _is_plausible(self) -> bool:
        """A track that has strayed to another sound was louder somewhere else."""
        if self.sounds_far() or ((self._beeps or not self._hears_distance) and not self._has_grown()):
            return False
        levels_db = [spot.reading.level_db for spot in self._belief.spots]
        return max(levels_db[-5:]) > float(np.percentile(levels_db, 90)) - self._tuning.quieter_db

    def _has_grown(self) -> bool:
        """A beep can be heard from where another sound is. Then it grows no louder on the way there."""
        spots, tuning = self._belief.spots, self._tuning
        far_db = [
            spot.reading.level_db
            for spot in spots
            if math.dist(spot.xy_m, spots[-1].xy_m) > tuning.grown_over_m
        ]
        near_db = np.median([spot.reading.level_db for spot in spots[-5:]])
        if not self._hears_distance:
            return bool(far_db) and bool(near_db > np.percentile(far_db, 25) + tuning.steady_grown_db)
        return not far_db or bool(near_db > np.percentile(far_db, 25) + tuning.grown_db)

    def _is_convinced(self, posterior: Posterior) -> bool:
        """The belief puts the source within reach, and the cues from motion alone agree."""
        tuning, spots = self._tuning, self._belief.spots
        if posterior.within_by_motion(tuning.near_m + self._farther_m) < tuning.motion_probability:
            self._convinced_at.clear()
            return False
        # Furniture may be two pieces that touch, so a claim that rests on its edge needs more.
        by_edge = self._across_m > self._farther_m + tuning.edge_from_m
        needed = tuning.edge_probability if by_edge or self._farther_m else tuning.arrival_probability
        needed = needed if self._hears_distance else tuning.steady_probability
        # The turn to face the source brings new windows, which have only to agree roughly.
        needed -= tuning.confirming_slack * (spots[-1] in self._convinced_at)
        if posterior.within(tuning.arrival_m + self._farther_m) < needed:
            return False
        # Head on, the nearest piece of furniture is as likely as the one behind it. A body is plain to see.
        least_deg = tuning.person_parallax_deg if self._farther_m else tuning.parallax_deg
        if not self._hears_distance:  # a level also steps up at a door, so it has to fall again beyond
            least_deg = tuning.steady_parallax_deg
        head_on = math.degrees(posterior.parallax_rad) < least_deg + tuning.edge_parallax_deg * by_edge
        if head_on and posterior.on_a_person < needed:
            return False
        self._convinced_at.add(spots[-1])
        # An echo can look like a source, but it sounds far, and it moves when the robot circles it.
        return self._sounds_near(spots[-2:]) or len(self._convinced_at) >= tuning.circled_spots

    def _has_hovered(self) -> bool:
        """A sound with few onsets gives no sharp belief, but it keeps calling the robot back to one place."""
        places_m = np.array([spot.xy_m for spot, _ in self._nearness])
        chances = [chance for _, chance in self._nearness]
        off_m = np.linalg.norm(places_m - np.median(places_m, axis=0), axis=1)
        return bool(
            len(chances) == self._tuning.hovered_spots
            and off_m.max() < self._tuning.hovered_within_m
            and min(float(np.mean(chances)), chances[-1]) > self._tuning.hovered_probability
        )

    def _rose_steeply(self) -> bool:
        """Driving straight at a source gives no parallax, so this rule uses the level.

        A level rises no faster than 1 / distance. So if it has risen as much as that law gives for a source
        at `arrival_m`, the source is no farther than that.
        """
        tuning, spots = self._tuning, self._belief.spots
        for first in range(max(len(spots) - tuning.rise_spots, 0), len(spots) - 2):
            run_m = math.dist(spots[first].xy_m, spots[-1].xy_m)
            if not tuning.shortest_rise_m <= run_m <= tuning.longest_rise_m:
                continue
            # The level also rises steeply through a door, but before the door the source sounds far.
            if all(self._sounds_near([spot]) for spot in spots[first:]):
                rise_db = spots[-1].reading.level_db - spots[first].reading.level_db
                doubt_db = math.hypot(spots[-1].level_doubt_db, spots[first].level_doubt_db)
                if rise_db - doubt_db >= 20 * math.log10(1 + run_m / tuning.arrival_m):
                    return True
        return False

    def _sounds_near(self, spots: list[Spot]) -> bool:
        log_distance = np.mean([spot.reading.log_distance for spot in spots])
        return bool(
            log_distance < math.log(self._tuning.sounds_near_m + max(self._across_m, self._farther_m))
        )
