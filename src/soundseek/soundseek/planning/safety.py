"""When the base must not move."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from soundseek.geometry import Pose
from soundseek.planning import free_run_m
from soundseek.planning.driving import Limits
from soundseek.planning.occupancy import OccupancyMap

# An input that is this old is lost.
LOST_AFTER_S = 1.0
# One gap in the audio costs hearing a whole window, and SLAM pauses to close a loop.
SLOW_LOST_AFTER_S = 1.5
_BRAKING_MARGIN_M = 0.25
_SAME_OBSTACLE_M = 0.15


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


def unmapped_obstacle_ahead(
    seen: OccupancyMap, mapped: OccupancyMap, pose: Pose, speed_m_s: float, limits: Limits
) -> bool:
    """Whether a base has to brake now for something that its planner's map lacks, such as a drop."""
    stopping_m = speed_m_s**2 / (2 * limits.acceleration_m_s2) + _BRAKING_MARGIN_M
    reach_m = stopping_m + limits.radius_m
    obstacles_m = seen.obstacles_near(pose.xy_m, reach_m)
    known_m = mapped.obstacles_near(pose.xy_m, reach_m + _SAME_OBSTACLE_M)
    apart_m = np.linalg.norm(obstacles_m[:, None] - known_m, axis=-1).min(axis=1, initial=np.inf)
    unmapped_m = pose.to_local(obstacles_m[apart_m > _SAME_OBSTACLE_M])
    return bool(free_run_m(unmapped_m, np.zeros(1), limits.radius_m)[0] < stopping_m)
