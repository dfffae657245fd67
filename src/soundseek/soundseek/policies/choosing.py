"""Which track a seek goes to."""

import math
from dataclasses import replace

import numpy as np

from soundseek.geometry import Pose
from soundseek.observation import shifted
from soundseek.orders import SeekGoal
from soundseek.tracking.bearings import blurred, mirrored, share_within
from soundseek.tracking.signature import CALLS
from soundseek.tracking.track import Track
from soundseek.tracking.tracker import Tracker
from soundseek.tuning import Tuning

_SURE_WINDOWS = 10.0
_MISTAKEN_FOR = {"phone": ("music", "doorbell"), "doorbell": ("phone", "music"), "shout": ("baby",)}
_STANDS_OUT, _BACKGROUND = 20.0, 0.0  # added to a score, so that each kind outranks the next


class Chooser:
    """A choice may change in the seek's first seconds, when a sound has hardly begun. After that it stays."""

    def __init__(self, goal: SeekGoal, tracker: Tracker, tuning: Tuning) -> None:
        self.track: Track | None = None
        self._goal, self._tracker, self._tuning = goal, tracker, tuning
        self._began_s = self._chosen_s = math.inf
        self._start: Pose | None = None

    def update(self, pose: Pose) -> Track | None:
        tracker, goal = self._tracker, self._goal
        self._began_s, self._start = min(self._began_s, tracker.time_s), self._start or pose
        if goal.track is not None:
            self.track = self.track or tracker.find(goal.track)
        elif scores := self._scores(pose):
            best = max(scores, key=scores.__getitem__)
            if (
                self.track is None
                or scores[best] > scores.get(self.track, -math.inf) + self._tuning.switch_margin
            ):
                self._chosen_s = min(self._chosen_s, tracker.time_s)
                self.track = best
        if self.track and goal.labels and goal.track is None and not self._is_named(self.track):
            self.track = None  # it turned out to be something else, and nothing better is heard
        tracker.sought = self.track
        return self.track

    def shift(self, before: Pose, after: Pose) -> None:
        self._start = self._start and shifted(self._start, before, after)
        if self._goal.toward_rad is not None:
            self._goal = replace(
                self._goal, toward_rad=self._goal.toward_rad + after.yaw_rad - before.yaw_rad
            )

    def _scores(self, pose: Pose) -> dict[Track, float]:
        """Of the tracks that may be chosen now."""
        tracker, goal, chosen = self._tracker, self._goal, self.track
        tracks = [track for track in tracker.tracks if track is chosen or not tracker.has_ended(track)]
        if others := [track for track in tracks if not track.on_body]:
            tracks = others
        if chosen in tracks and not self._may_change(chosen, pose):
            # A goal that names no sound hardly means talk, if a call can be heard after all.
            if chosen.is_call or goal.labels or goal.toward_rad is not None:
                return {}
            tracks = [track for track in tracks if track is chosen or track.is_call]
        scores = {track: self._score(track) for track in tracks}
        if not (goal.labels or goal.toward_rad is not None or chosen) and self._awaits_news():
            scores = {track: score for track, score in scores.items() if score > _STANDS_OUT / 2}
        return {track: score for track, score in scores.items() if score > -math.inf}

    def _may_change(self, chosen: Track, pose: Pose) -> bool:
        assert self._start
        if self._goal.toward_rad is not None:  # which holds only where the seek began
            return math.dist(pose[:2], self._start[:2]) < self._tuning.spot_radius_m
        mistaken = self._goal.labels and not self._is_named(chosen)
        return bool(mistaken) or self._tracker.time_s - self._chosen_s < self._tuning.choosing_s

    def _awaits_news(self) -> bool:
        """In a home that the robot knows, a seek hardly means the fridge. A ring may have paused."""
        known_s = self._began_s - self._tracker.started_s
        return (
            known_s > self._tuning.home_known_s
            and self._tracker.time_s - self._began_s < self._tuning.news_wait_s
        )

    def _score(self, track: Track) -> float:
        goal, tuning = self._goal, self._tuning
        score = track.level_db / tuning.choice_level_db + 2 * math.log(min(track.windows / _SURE_WINDOWS, 1))
        score -= min(self._tracker.time_s - track.last_heard_s, 60) / tuning.choice_silence_s
        score += tuning.choice_offset
        if goal.toward_rad is not None:
            share = self._share_toward(track, goal.toward_rad)
            if share < tuning.least_toward_share:
                return -math.inf
            score += tuning.choice_label_weight * share
        if goal.labels:
            if not self._is_named(track):
                return -math.inf
            return _STANDS_OUT + score + 2 * tuning.choice_label_weight * self._named_share(track)
        if goal.toward_rad is not None:
            return _STANDS_OUT + score
        if stands_out(track, self._tracker):
            age_s = min(self._tracker.time_s - track.began_s, 60)
            score += tuning.choice_label_weight * track.signature.probability_of(CALLS)
            return _STANDS_OUT + score - age_s / tuning.choice_age_s
        is_lasting = track.sounding or track.last_heard_s - track.began_s >= tuning.lasting_s
        return _BACKGROUND + score if track.background and is_lasting else -math.inf

    def _is_named(self, track: Track) -> bool:
        labels = self._goal.labels
        return track.label in labels or self._named_share(track) >= self._tuning.least_label

    def _named_share(self, track: Track) -> float:
        labels = self._goal.labels
        alike = tuple(
            other for label in labels for other in _MISTAKEN_FOR.get(label, ()) if other not in labels
        )
        share = self._tuning.mistaken_share * track.signature.probability_of(alike) * (not track.background)
        return track.signature.probability_of(labels) + share

    def _share_toward(self, track: Track, toward_rad: float) -> float:
        bearings = track.bearings
        if not track.turns.fixed:  # it may yet be the mirror image
            behind = blurred(mirrored(bearings), 0.0, 2 * track.latest.pose.yaw_rad)
            bearings = np.maximum(bearings, self._tuning.mirrored_share * behind)
        return share_within(bearings, toward_rad, math.radians(self._tuning.toward_spread_deg))


def stands_out(track: Track, tracker: Tracker) -> bool:
    """Whether it is a call, or else a new sound that is more than a bump, and no echo of the background."""
    tuning = tracker.tuning
    if track.is_call or track.background:
        return track.is_call
    if track.last_heard_s - track.began_s < tuning.lasting_s or track.windows < tuning.lasting_windows:
        return False
    return not any(
        other.background
        and track.level_db < other.level_db + tuning.above_background_db
        and other.signature.likeness(track.signature, tuning) > tuning.like_background_above
        for other in tracker.tracks
    )
