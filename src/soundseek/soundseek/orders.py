"""What a policy tells the base to do, and what the base answers."""

from dataclasses import dataclass
from enum import Enum

import numpy as np


@dataclass(frozen=True)
class GoTo:
    """Drive to a point on the map, or as near to it as there is room."""

    x_m: float
    y_m: float
    one_step: bool = False  # the point is a step ahead: a robot that moves in steps takes it with no plan

    @property
    def xy_m(self) -> np.ndarray:
        return np.array([self.x_m, self.y_m])


@dataclass(frozen=True)
class Turn:
    """Turn on the spot, to the left if positive."""

    angle_rad: float


@dataclass(frozen=True)
class Listen:
    """Stand still."""


@dataclass(frozen=True)
class Ask(Listen):
    """Stand still and call out, if the goal allows that. Only the simulated robot has a voice."""


class Ending(str, Enum):
    ARRIVED = "arrived"
    NOTHING_HEARD = "nothing_heard"
    UNREACHABLE = "unreachable"
    TIMED_OUT = "timed_out"
    CANCELLED = "cancelled"


@dataclass(frozen=True, eq=False)
class SourceEstimate:
    xy_m: np.ndarray
    covariance_m2: np.ndarray  # 2 x 2


@dataclass(frozen=True)
class Stop:
    """Stand still, and end the seek."""

    ending: Ending
    reason: str
    source: SourceEstimate | None = None


Command = GoTo | Turn | Listen | Stop


class DriveState(Enum):
    """How the last command is going."""

    DONE = "done"
    BUSY = "busy"
    BLOCKED = "blocked"  # it ended well short of its goal
