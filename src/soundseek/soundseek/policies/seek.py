"""One seek from start to end: a policy, and the limits that hold whichever policy it is."""

import math
import reprlib
from dataclasses import replace
from enum import Enum

import numpy as np

from soundseek.errors import InputError
from soundseek.geometry import Pose
from soundseek.observation import Observation, shifted
from soundseek.orders import (
    Ask,
    Command,
    DriveState,
    Ending,
    GoTo,
    Listen,
    SeekGoal,
    SourceEstimate,
    Stop,
    Turn,
)
from soundseek.policies import Policy
from soundseek.tracking.tracker import Tracker

TIME_LIMIT_S = 300.0
SILENCE_LIMIT_S = 15.0
_BLOCKED_GOALS = 6  # within _BLOCKED_WITHIN_M of one place
_BLOCKED_WITHIN_M = 1.0
_SIGHTING_SPREAD_M = 0.2


class Phase(str, Enum):
    LISTENING = "listening"
    TURNING = "turning"
    DRIVING = "driving"
    ASKING = "asking"
    SEARCHING = "searching"
    WATCHING = "watching"  # this and the next are a watch's own
    RETURNING = "returning"
    ENDED = "ended"


class Seek:
    """Call `step` with each estimate, and a few times a second without one, until `result` is set.

    The clock starts at the first step. Silence counts only while the robot has nowhere to go. Give it
    the `tracker` that has been listening, or it knows nothing of what was heard before.
    """

    def __init__(
        self,
        policy: Policy,
        time_limit_s: float = TIME_LIMIT_S,
        silence_limit_s: float = SILENCE_LIMIT_S,
        wanted: SeekGoal | None = None,
        tracker: Tracker | None = None,
    ) -> None:
        self.policy = policy
        self.wanted = wanted or SeekGoal()
        self.tracker = tracker or policy.make_tracker()
        policy.take_goal(self.wanted, self.tracker)
        self.phase = Phase.LISTENING
        self.goal: GoTo | None = None
        self.result: Stop | None = None
        self._time_limit_s = time_limit_s
        self._silence_limit_s = silence_limit_s
        self._started_s: float | None = None
        self._active_s = 0.0
        self._ever_heard = False
        self._pose: Pose | None = None
        self._blocked_at: Pose | None = None
        self._blocked_goals = 0

    def step(self, observation: Observation) -> Command | None:
        """A command that replaces the last one, or None to carry on with it."""
        if self.result:
            return self.result
        self._note(observation)
        command = self._limit_reached(observation.time_s) or self._decide(observation)
        if command is not None:
            self._follow(command)
        if self.goal:  # a search may begin or end on the way to one goal
            self.phase = Phase.SEARCHING if self.policy.is_searching else Phase.DRIVING
        return self.result or command

    @property
    def progress(self) -> str:
        """A line for a person, such as "driving: phone (track 3), place unknown"."""
        track, source = self.policy.chosen_track, self.policy.source
        place = "place unknown"
        if source and self._pose:
            place = f"{math.dist(self._pose.xy_m, source.xy_m):.1f} m away"
        return f"{self.phase.value}: {f'{track.label} (track {track.id}), ' if track else ''}{place}"

    def sight(self, x_m: float, y_m: float) -> Stop | None:
        """A detector saw what is sought, at this place on the map. That ends a search, and nothing else."""
        if self.result is None and self.policy.is_searching and math.isfinite(x_m + y_m):
            source = SourceEstimate(np.array([x_m, y_m]), _SIGHTING_SPREAD_M**2 * np.eye(2))
            self._follow(Stop(Ending.SIGHTED, "a detector saw it during the search", source))
        return self.result

    def shift(self, before: Pose, after: Pose) -> None:
        """The map was corrected, as by SLAM. Call `Tracker.shift` first."""
        self._blocked_at = self._blocked_at and shifted(self._blocked_at, before, after)
        self.policy.follow_correction(before, after)

    def cancel(self) -> Stop:
        return self.end(Ending.CANCELLED, "the seek was cancelled")

    def end(self, ending: Ending, reason: str) -> Stop:
        """End the seek from outside, unless it has ended."""
        if self.result is None:
            self._follow(Stop(ending, reason, self.policy.source))
        assert self.result
        return self.result

    def _decide(self, observation: Observation) -> Command | None:
        if not self.policy.wants_raw:  # a robot sends these only on request, so a simulator does the same
            observation = replace(observation, audio=None, depth=None)
        command = self.policy.decide(observation)
        if command is not None and not _is_valid(command):
            advice = (
                "It must return GoTo, Turn, Listen, Ask or Stop, with finite numbers, or None to carry on"
            )
            raise InputError(
                type(self.policy).__name__, f"`decide` returned {reprlib.repr(command)}. {advice}"
            )
        return Listen() if isinstance(command, Ask) and not self.policy.may_ask else command

    def _note(self, observation: Observation) -> None:
        if self._started_s is None:
            self._started_s = self._active_s = observation.time_s
        self._pose = observation.pose
        if observation.heard:
            self.tracker.add(observation.heard, observation.map)
        heard = observation.heard is not None and self.policy.hears_its_sound(observation.heard.estimate)
        self._ever_heard |= heard
        if heard or self.phase in (Phase.DRIVING, Phase.SEARCHING):
            self._active_s = observation.time_s
        if observation.drive is DriveState.BLOCKED and self.phase in (Phase.DRIVING, Phase.TURNING):
            pose = observation.pose
            if self._blocked_at is None or math.dist(self._blocked_at.xy_m, pose.xy_m) > _BLOCKED_WITHIN_M:
                self._blocked_at, self._blocked_goals = pose, 0
            self._blocked_goals += 1
        if observation.drive is not DriveState.BUSY and self.phase is not Phase.ASKING:
            self.phase, self.goal = Phase.LISTENING, None

    def _limit_reached(self, time_s: float) -> Stop | None:
        assert self._started_s is not None
        if self._blocked_goals >= _BLOCKED_GOALS:
            return self.end(Ending.UNREACHABLE, "every way toward the sound is blocked")
        if time_s - self._active_s >= self._silence_limit_s:
            what = "the sound stopped, and nothing" if self._ever_heard else self._what_was_not_heard()
            return self.end(Ending.NOTHING_HEARD, f"{what} was heard for {self._silence_limit_s:g} s")
        if time_s - self._started_s >= self._time_limit_s:
            if self.policy.is_searching:
                return self.end(
                    Ending.SEARCHED, "the sound ended, and the robot searched until its time was up"
                )
            if not self._ever_heard:
                return self.end(
                    Ending.NOTHING_HEARD,
                    f"{self._what_was_not_heard()} was heard for {self._time_limit_s:g} s",
                )
            return self.end(Ending.TIMED_OUT, f"the source was not reached in {self._time_limit_s:g} s")
        return None

    def _what_was_not_heard(self) -> str:
        if self.wanted.track is not None:
            return f"nothing of track {self.wanted.track}"
        what = f"no {' or '.join(self.wanted.labels)}" if self.wanted.labels else "nothing"
        return what if self.wanted.toward_rad is None else f"{what} from that direction"

    def _follow(self, command: Command) -> None:
        self.goal = command if isinstance(command, GoTo) else None
        if isinstance(command, Stop):
            self.phase, self.result = Phase.ENDED, self._completed(command)
            self.tracker.sought = None
        else:
            phases: dict[type, Phase] = {GoTo: Phase.DRIVING, Turn: Phase.TURNING, Ask: Phase.ASKING}
            self.phase = phases.get(type(command), Phase.LISTENING)

    def _completed(self, stop: Stop) -> Stop:
        """With what the robot went to, and how far off that still is."""
        if track := self.policy.chosen_track:
            stop = replace(stop, track=track.id, label=track.label)
        if stop.source and self._pose:
            stop = replace(stop, offset_m=math.dist(self._pose.xy_m, stop.source.xy_m))
        return stop


def _is_valid(command: object) -> bool:
    try:
        match command:
            case GoTo(x_m, y_m):
                return math.isfinite(x_m) and math.isfinite(y_m)
            case Turn(angle_rad):
                return math.isfinite(angle_rad)
            case Listen() | Stop(Ending()):
                return True
    except TypeError:
        pass  # what it holds is no number
    return False
