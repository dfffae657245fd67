"""An agent for Habitat's evaluation, on SoundSpaces' observations. It imports nothing of Habitat."""

import math
from collections.abc import Mapping

import numpy as np

from soundseek.errors import InputError
from soundseek.estimate import WINDOW_S
from soundseek.geometry import Pose
from soundseek.hearing import SHORTEST_S, Hearing
from soundseek.planning.driving import Action
from soundseek.policies import DEFAULT_POLICY, make_policy
from soundseek.policies.seek import Seek
from soundseek.policies.step_agent import StepAgent
from soundseek.vision.camera import Camera, DepthImage

STEP_S = 0.25
DEPTH_RANGE_M = 10.0

_SENSORS = {
    "audiogoal": "AUDIOGOAL_SENSOR",
    "depth": "DEPTH_SENSOR",
    "gps": "GPS_SENSOR",
    "compass": "COMPASS_SENSOR",
}


class SoundseekAgent:
    """For the continuous task: steps of 0.25 m and 10 degrees, and Habitat's usual depth camera."""

    def __init__(
        self, policy: str = DEFAULT_POLICY, hearing: Hearing | None = None, radius_m: float = 0.12
    ) -> None:
        """Habitat's agent has a radius of 0.1 m."""
        self._policy, self._hearing, self._radius_m = policy, hearing or Hearing(), radius_m
        self.reset()

    def reset(self, seek: Seek | None = None) -> None:
        # Habitat counts the steps itself.
        self.body = StepAgent(seek or Seek(make_policy(self._policy), math.inf), self._radius_m)
        self._steps, self._idle_turn = 0, Action.RIGHT

    def act(self, observations: Mapping[str, np.ndarray]) -> dict[str, int]:
        if missing := [sensor for name, sensor in _SENSORS.items() if name not in observations]:
            raise InputError("observations", f"add {', '.join(missing)} to the task's configuration")
        time_s, self._steps = WINDOW_S + self._steps * STEP_S, self._steps + 1
        ahead_m, right_m = map(float, observations["gps"][:2])
        pose = Pose(ahead_m, -right_m, float(observations["compass"][0]))
        scaled = np.squeeze(observations["depth"])
        depth = DepthImage(scaled * np.float32(DEPTH_RANGE_M), Camera.level(scaled.shape))
        # A second's worth of samples, of which the continuous task fills only the first quarter.
        audio = np.asarray(observations["audiogoal"])
        rate_hz = audio.shape[1]
        length = max(
            int(np.flatnonzero(audio.any(axis=0)).max(initial=0)) + 1, math.ceil(SHORTEST_S * rate_hz)
        )
        estimate = self._hearing.hear(audio[:, :length], rate_hz, depth, time_s)
        action = self.body.act(time_s, pose, estimate, depth)
        if action is Action.WAIT:
            # Habitat has no action for standing, so turn to and fro.
            action = self._idle_turn = Action.LEFT if self._idle_turn is Action.RIGHT else Action.RIGHT
        return {"action": int(action)}
