"""Turn once round on the spot, standing between turns, for a recording that calibrates the ears."""

import math

from soundseek.observation import Observation
from soundseek.orders import Command, DriveState, Ending, Stop, Turn
from soundseek.policies import Policy

_STEPS = 36
_WINDOWS_A_STEP = 4


class SpinPolicy(Policy):
    def __init__(self, toward_rad: float | None = None) -> None:
        super().__init__(toward_rad)
        self._steps = self._windows = 0

    def decide(self, observation: Observation) -> Command | None:
        placed = observation.heard
        if observation.drive is not DriveState.BUSY and placed and placed.still and placed.estimate.heard:
            self._windows += 1
        if self._windows < _WINDOWS_A_STEP:
            return None
        if self._steps == _STEPS:
            return Stop(Ending.CANCELLED, "the circle is complete")
        self._steps, self._windows = self._steps + 1, 0
        return Turn(math.tau / _STEPS)
