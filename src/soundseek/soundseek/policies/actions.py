"""A policy that sees and acts as in the Gymnasium environment, for an agent that was trained there."""

from abc import abstractmethod

import numpy as np

from soundseek.errors import InputError
from soundseek.geometry import Pose, wrap_angle
from soundseek.observation import Observation
from soundseek.orders import Command, Ending, GoTo, Stop, Turn
from soundseek.planning.driving import STEP_M, STEP_RAD, Action
from soundseek.policies import Policy
from soundseek.vision.camera import DEFAULT_SHAPE, DepthImage

AUDIO_LIMIT = 8.0  # times full scale
DEPTH_LIMIT_M = 10.0


def task_observation(audio: np.ndarray, depth: DepthImage, pose: Pose, start: Pose) -> dict[str, np.ndarray]:
    """What the environment gives an agent."""
    return {
        "audio": np.clip(audio, -AUDIO_LIMIT, AUDIO_LIMIT),
        "depth": np.clip(depth.depth_m, 0, DEPTH_LIMIT_M),
        "pose": np.array([*start.to_local(pose.xy_m), wrap_angle(pose.yaw_rad - start.yaw_rad)], np.float32),
    }


class ActionPolicy(Policy):
    wants_raw = True
    _start: Pose | None = None

    @abstractmethod
    def act(self, observation: dict[str, np.ndarray]) -> int:
        """0 to stop, 1 for a step forward, 2 to turn left or 3 to turn right."""

    def decide(self, observation: Observation) -> Command | None:
        audio, depth, pose = observation.audio, observation.depth, observation.pose
        if audio is None:
            return None
        if depth is None or depth.camera.shape != DEFAULT_SHAPE:
            advice = "Run it with --motion steps and --sensors depth"
            raise InputError(type(self).__name__, f"it needs the environment's camera. {advice}")
        self._start = self._start or pose
        action = self.act(task_observation(audio, depth, pose, self._start))
        x_m, y_m = pose.to_world((STEP_M, 0))
        commands: dict[int, Command] = {
            Action.STOP: Stop(Ending.ARRIVED, "the agent chose to stop"),
            Action.FORWARD: GoTo(x_m, y_m, one_step=True),
            Action.LEFT: Turn(STEP_RAD),
            Action.RIGHT: Turn(-STEP_RAD),
        }
        try:
            return commands[np.asarray(action).item()]
        except (KeyError, TypeError, ValueError):
            raise InputError(
                type(self).__name__, f"`act` returned {action!r}, and must return 0, 1, 2 or 3"
            ) from None
