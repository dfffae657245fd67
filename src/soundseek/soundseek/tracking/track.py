"""One sound, through its pauses and as the robot moves."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from soundseek.estimate import CONFIDENCE_WITHIN_RAD, UNNAMED
from soundseek.geometry import Pose, wrap_angle
from soundseek.observation import PlacedEstimate, shifted
from soundseek.orders import SourceEstimate
from soundseek.tracking.bearings import BINS, blurred, mirrored, peak_rad, share_within
from soundseek.tracking.belief import Belief
from soundseek.tracking.envelope import is_steady, is_tonal, sounding_level_db, sounding_span_s
from soundseek.tracking.signature import CALLS, Signature
from soundseek.tracking.turns import Turns
from soundseek.tuning import Tuning

PAUSE_S = 1.0  # a shorter gap does not end a turn

_LEVELS_KEPT = 24  # windows
_PAUSES_KEPT = 6
_LEARNT_WINDOWS = 12.0
_ECHO_UNDER_DB = 14.0  # a window this far under the last few holds only the room's decay
_DECAY_S = 2.0
_SMOOTHING = 0.3  # of the elevation, for each window
_MAYBE_ON_BODY = 0.2  # before any turn has told
_NEARER_DB_M = 6.0  # how fast a level may rise as the robot drives
_LOUDER_SPREAD_DB = 4.0
_OVERHEAD_RAD, _BESIDE_RAD = math.radians(60), math.radians(20)
_STILL_M = 0.03


class Detection:
    """One source of a window, in the forms in which tracks compare it."""

    def __init__(self, placed: PlacedEstimate, tuning: Tuning) -> None:
        source = placed.estimate
        self.placed = placed
        self.level_db = sounding_level_db(source)
        self.signature = Signature(source, max(source.presence, 1e-3))
        heard = source.bearings.sum(axis=1)
        self.azimuths = heard + tuning.mirrored_share * (mirrored(heard) - heard)
        # A turn during the window smears the bearing evenly over its angle.
        self.spread_rad = math.hypot(
            math.radians(tuning.bearing_spread_deg), placed.turned_rad / math.sqrt(12)
        )
        self.bearings = blurred(self.azimuths, self.spread_rad, placed.pose.yaw_rad).clip(0)


class Track:
    """The tracker keeps it up to date. Times are on the estimates' clock."""

    def __init__(self, detection: Detection, tuning: Tuning) -> None:
        self.id = 0  # from 1 up, once it is confirmed
        self.began_s, self.last_heard_s = sounding_span_s(detection.placed.estimate)
        self.turn_began_s = self.began_s  # of the present turn, or the last. A pause ends a turn
        self.sounding = True
        self.background = False
        self.windows = 0.0  # in which it was heard, each counted by its presence
        self.elevation_rad = detection.placed.estimate.elevation_rad
        self.tonality = 0.0  # the share of its last windows that were one tone
        self.steadiness = 0.0  # and that had no pause
        self.latest = detection.placed  # its source in the last window that held it
        self.place: SourceEstimate | None = None  # once that is known. See `Tracker.locate`
        self.reached_from: Pose | None = None  # where a seek has arrived at it
        self.signature = Signature(detection.placed.estimate, 0.0)
        self.belief = Belief(tuning)
        self.turns = Turns(tuning)
        self.bearings = np.full(BINS, 1 / BINS)  # on the map, from where it was last heard
        self._tuning = tuning
        self._has_moved = False  # the ears, since it began
        self._azimuths = detection.azimuths  # to the ears
        self._levels: deque[tuple[float, float]] = deque(maxlen=_LEVELS_KEPT)
        self._pauses_s: deque[float] = deque(maxlen=_PAUSES_KEPT)

    @property
    def label(self) -> str:
        return self.signature.label

    @property
    def labels(self) -> dict[str, float]:
        """Each label's probability, as a mean over its windows."""
        return self.signature.labels

    @property
    def is_call(self) -> bool:
        return self.label in CALLS

    @property
    def bearing_rad(self) -> float:
        """On the map, from where it was last heard. For ears that stand at yaw 0, it is the azimuth."""
        return peak_rad(self.bearings)

    @property
    def confidence(self) -> float:
        """How much of the bearing's probability lies within 10 degrees of it."""
        return share_within(self.bearings, self.bearing_rad, CONFIDENCE_WITHIN_RAD)

    @property
    def level_db(self) -> float:
        """Lately, while it sounds, relative to full scale."""
        levels_db = sorted(level_db for _, level_db in self._levels)
        return levels_db[len(levels_db) * 3 // 4]

    @property
    def on_body(self) -> bool:
        """It turns with the robot. So does a sound straight overhead, which is left out."""
        # A beep's elevation is not heard, so one that is to neither side may be overhead.
        to_a_side = abs(math.sin(peak_rad(self._azimuths))) > math.sin(_BESIDE_RAD)
        return (
            self.turns.on_body and self.elevation_rad < _OVERHEAD_RAD and (to_a_side or self.label != "alarm")
        )

    @property
    def longest_pause_s(self) -> float | None:
        """Of its last few. None if it has never come back after one."""
        return max(self._pauses_s, default=None)

    def fit(self, detection: Detection, expected: np.ndarray) -> float:
        """The log-likelihood that a source is this sound, against its being any. See `expected_bearings`."""
        # A faint sound that shows between the beeps of a loud one has some of that one's timbre.
        if detection.signature.label not in (self.label, UNNAMED) and self._is_decay(detection):
            return -math.inf
        learnt = self._has_moved and self.signature.weight >= _LEARNT_WINDOWS
        if learnt and not self._agrees(detection, self._tuning.least_timbre):
            return -math.inf
        if self.signature.rules_out(detection.signature):
            return -math.inf
        ratio = BINS * float(expected @ detection.bearings)
        turned = (
            abs(wrap_angle(detection.placed.pose.yaw_rad - self.latest.pose.yaw_rad)) > detection.spread_rad
        )
        if self.turns.on_body or (turned and not self.turns.fixed):
            on_body = BINS * float(blurred(self._azimuths, detection.spread_rad) @ detection.azimuths)
            ratio = max(ratio, on_body * (1.0 if self.turns.on_body else _MAYBE_ON_BODY))
        allowed_db = self._tuning.louder_db + _NEARER_DB_M * self._travel_m(detection.placed.pose)
        # A sound's first windows hold only its very start.
        louder_db = detection.level_db - self.level_db - allowed_db if len(self._levels) > 4 else 0.0
        likeness = self.signature.likeness(detection.signature, self._tuning)
        if not (
            self.is_call or self._has_moved or turned or self._travel_m(detection.placed.pose) > _STILL_M
        ):
            likeness = min(likeness, self._tuning.most_likeness_standing)
        return math.log(ratio) + likeness - max(louder_db, 0.0) / _LOUDER_SPREAD_DB

    def expected_bearings(self, pose: Pose, time_s: float) -> np.ndarray:
        """Where on the map it would be heard from now."""
        tuning, travel_m = self._tuning, self._travel_m(pose)
        waited_s = max(time_s - self.latest.estimate.time_s, 0.0)
        wander_deg = min(tuning.wander_deg * math.sqrt(waited_s), tuning.most_wander_deg)
        spread_rad = math.radians(math.hypot(wander_deg, tuning.parallax_deg_m * travel_m))
        # However often it was heard in front, it may be behind.
        behind = blurred(mirrored(self.bearings), spread_rad, 2 * self.latest.pose.yaw_rad)
        expected = blurred(self.bearings, spread_rad)
        expected += tuning.mirrored_share / 2 * (behind - expected)
        jumps = min(tuning.jump_share + tuning.jump_share_m * travel_m, 1.0)
        return (1 - jumps) * expected.clip(0) + jumps / BINS

    def add(self, detection: Detection, mapped: bool) -> None:
        placed, source = detection.placed, detection.placed.estimate
        self.windows += source.presence
        self._has_moved |= not placed.still or self._travel_m(placed.pose) > _STILL_M
        if self._is_decay(detection):
            return
        bearings = self.expected_bearings(placed.pose, source.time_s) * (detection.bearings + 0.1 / BINS)
        self.bearings = bearings / bearings.sum()
        self._azimuths = self._azimuths + _SMOOTHING * (detection.azimuths - self._azimuths)
        self.elevation_rad += _SMOOTHING * (source.elevation_rad - self.elevation_rad)
        self.tonality += _SMOOTHING / 2 * (is_tonal(source) - self.tonality)
        self.steadiness += _SMOOTHING / 4 * (is_steady(source) - self.steadiness)
        # Else each window of another sound would make the next fit better, until the track had become that.
        if self.signature.weight < _LEARNT_WINDOWS or self._agrees(detection, self._tuning.teaching_timbre):
            self.signature.add(detection.signature)
        self._levels.append((source.time_s, detection.level_db))
        self._note_span(*sounding_span_s(source))
        self.latest = (
            replace(placed, estimate=replace(source, audio=None)) if source.audio is not None else placed
        )
        if mapped:
            self.turns.add(detection.azimuths, placed.pose, source.time_s)
            self.belief.add(placed)

    def absorb(self, younger: "Track") -> None:
        """Go on as a track that turned out to be the same sound."""
        self._note_span(younger.turn_began_s, younger.last_heard_s)
        self.began_s = min(self.began_s, younger.began_s)
        self.windows += younger.windows
        self.signature.add(younger.signature)
        self.belief.extend(younger.belief)
        self.latest, self.bearings, self._azimuths = younger.latest, younger.bearings, younger._azimuths
        self._levels.extend(younger._levels)

    def shift(self, before: Pose, after: Pose) -> None:
        self.latest = replace(self.latest, pose=shifted(self.latest.pose, before, after))
        self.reached_from = self.reached_from and shifted(self.reached_from, before, after)
        self.bearings = blurred(self.bearings, 0.0, after.yaw_rad - before.yaw_rad).clip(0)
        self.place = self.place and replace(self.place, xy_m=after.to_world(before.to_local(self.place.xy_m)))
        self.belief.shift(before, after)
        self.turns.forget_place()

    def _agrees(self, detection: Detection, least: float) -> bool:
        cosine = self.signature.timbre_cosine(detection.signature)
        return cosine is None or cosine >= least

    def _is_decay(self, detection: Detection) -> bool:
        now_s = detection.placed.estimate.time_s
        recent_db = [level_db for time_s, level_db in self._levels if now_s - time_s <= _DECAY_S]
        return detection.level_db < max(recent_db, default=-math.inf) - _ECHO_UNDER_DB

    def _note_span(self, start_s: float, end_s: float) -> None:
        if start_s - self.last_heard_s > PAUSE_S:
            self._pauses_s.append(start_s - self.last_heard_s)
            self.turn_began_s = start_s
        self.last_heard_s = max(self.last_heard_s, end_s)

    def _travel_m(self, pose: Pose) -> float:
        return math.dist(pose[:2], self.latest.pose[:2])
