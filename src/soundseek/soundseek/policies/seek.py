"""One seek from start to end: a policy, and the limits that hold whichever policy it is."""

import math
import reprlib
from dataclasses import replace
from enum import Enum

from soundseek.errors import InputError
from soundseek.geometry import Pose
from soundseek.observation import Observation
from soundseek.orders import Command, DriveState, Ending, GoTo, Listen, Stop, Turn
from soundseek.policies import Policy

TIME_LIMIT_S = 300.0
SILENCE_LIMIT_S = 15.0
_BLOCKED_GOALS = 6  # within _BLOCKED_WITHIN_M of one place
_BLOCKED_WITHIN_M = 1.0


class Phase(str, Enum):
    LISTENING = "listening"
    TURNING = "turning"
    DRIVING = "driving"
    ENDED = "ended"


class Seek:
    """Call `step` with each estimate, and a few times a second without one, until `result` is set.

    The clock starts at the first step. Silence counts only while the robot has nowhere to go.
    """

    def __init__(
        self, policy: Policy, time_limit_s: float = TIME_LIMIT_S, silence_limit_s: float = SILENCE_LIMIT_S
    ) -> None:
        self.policy = policy
        self.phase = Phase.LISTENING
        self.goal: GoTo | None = None
        self.result: Stop | None = None
        self._time_limit_s = time_limit_s
        self._silence_limit_s = silence_limit_s
        self._started_s: float | None = None
        self._active_s = 0.0
        self._ever_heard = False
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
        return command

    def cancel(self) -> Stop:
        return self.end(Ending.CANCELLED, "the seek was cancelled")

    def end(self, ending: Ending, reason: str) -> Stop:
        """End the seek from outside, unless it has ended."""
        stop = self.result or Stop(ending, reason, self.policy.source)
        self._follow(stop)
        return stop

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
        return command

    def _note(self, observation: Observation) -> None:
        if self._started_s is None:
            self._started_s = self._active_s = observation.time_s
        heard = observation.heard is not None and observation.heard.estimate.heard
        self._ever_heard |= heard
        if heard or self.phase is Phase.DRIVING:
            self._active_s = observation.time_s
        if observation.drive is DriveState.BLOCKED and self.phase is not Phase.LISTENING:
            pose = observation.pose
            if self._blocked_at is None or math.dist(self._blocked_at.xy_m, pose.xy_m) > _BLOCKED_WITHIN_M:
                self._blocked_at, self._blocked_goals = pose, 0
            self._blocked_goals += 1
        if observation.drive is not DriveState.BUSY:
            self.phase, self.goal = Phase.LISTENING, None

    def _limit_reached(self, time_s: float) -> Stop | None:
        assert self._started_s is not None
        if self._blocked_goals >= _BLOCKED_GOALS:
            return self.end(Ending.UNREACHABLE, "every way toward the sound is blocked")
        if time_s - self._active_s >= self._silence_limit_s:
            what = "the sound stopped, and nothing" if self._ever_heard else "nothing"
            return self.end(Ending.NOTHING_HEARD, f"{what} was heard for {self._silence_limit_s:g} s")
        if time_s - self._started_s >= self._time_limit_s:
            if not self._ever_heard:
                return self.end(Ending.NOTHING_HEARD, f"nothing was heard for {self._time_limit_s:g} s")
            return self.end(Ending.TIMED_OUT, f"the source was not reached in {self._time_limit_s:g} s")
        return None

    def _follow(self, command: Command) -> None:
        self.goal = command if isinstance(command, GoTo) else None
        if isinstance(command, Stop):
            self.phase, self.result = Phase.ENDED, command
        else:
            self.phase = {GoTo: Phase.DRIVING, Turn: Phase.TURNING}.get(type(command), Phase.LISTENING)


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
