"""When the base must not move."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

# An input that is this old is lost.
LOST_AFTER_S = 1.0
# One gap in the audio, or a step of its clock, costs hearing up to 1.45 s, and SLAM pauses to close a loop.
SLOW_LOST_AFTER_S = 1.6


@dataclass(frozen=True)
class Problem:
    """Why the base must not move. A seek that is starting waits for it to pass, unless it `needs_person`."""

    reason: str
    needs_person: bool = False


class Watchdog:
    """Which inputs still arrive."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._fed_s: dict[str, float] = {}

    def feed(self, name: str) -> None:
        self._fed_s[name] = self._clock()

    def alive(self, name: str, within_s: float = LOST_AFTER_S) -> bool:
        # abs: simulated time can start again.
        return abs(self._clock() - self._fed_s.get(name, -math.inf)) <= within_s


def body_problems(
    runstopped: bool, homed: bool, joints: Mapping[str, float], stowed: Mapping[str, tuple[float, float]]
) -> list[Problem]:
    """`stowed` holds the range that each joint has to be in."""
    reasons = []
    if runstopped:
        reasons.append("the runstop is on: hold its button for two seconds")
    if not homed:
        reasons.append("the robot is not homed: home it")
    for name, (low, high) in stowed.items():
        if name not in joints:
            reasons.append(f"the robot reports no joint {name}: correct stow_joints")
        elif not low <= joints[name] <= high:
            reasons.append(f"the robot is not stowed ({name} is outside {low:g} to {high:g}): stow it")
    return [Problem(reason, needs_person=True) for reason in reasons]
