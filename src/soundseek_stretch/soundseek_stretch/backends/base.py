"""What a back end has to provide."""

from abc import ABC, abstractmethod

import numpy as np

from soundseek.errors import SoundseekError
from soundseek.geometry import Pose
from soundseek.orders import DriveState, GoTo, Turn
from soundseek.planning.driving import VelocityDriver
from soundseek.planning.occupancy import OccupancyMap
from soundseek.planning.safety import Problem
from soundseek_ros.node import SoundseekNode
from soundseek_stretch.frames import Frames
from soundseek_stretch.senses import Senses
from soundseek_stretch.settings import Settings

LOOKED_AWAY = "the camera no longer sees the floor ahead: leave the head alone during a seek"


class DriveFault(SoundseekError):
    """A reason to end the whole seek, where a blocked goal would only call for another."""


class Backend(ABC):
    """The bridge calls `poll` at 20 Hz. With a command in hand it calls `step` too, and at last `stop`."""

    path_m = np.zeros((0, 2))

    def __init__(self, node: SoundseekNode, settings: Settings, frames: Frames) -> None:
        self.node, self.settings, self.frames = node, settings, frames
        self.senses = Senses(node, frames, settings)

    @property
    @abstractmethod
    def map(self) -> OccupancyMap:
        """What the policy should know of the floor."""

    @abstractmethod
    def poll(self, seeking: bool) -> list[Problem]:
        """Take in what is new, and say what stands in the way of driving."""

    @abstractmethod
    def start(self, command: GoTo | Turn, pose: Pose) -> None:
        """Replace the command in hand, if there is one."""

    @abstractmethod
    def step(self, pose: Pose, dt_s: float) -> DriveState:
        """Carry on. May raise DriveFault."""

    @abstractmethod
    def stop(self) -> None: ...

    def close(self) -> bool:
        """Called after `stop`, until it returns true or time is up."""
        return True


class DirectBackend(Backend):
    """Plans and brakes by itself, on a map of what the lidar and the camera have seen."""

    def __init__(self, node: SoundseekNode, settings: Settings, frames: Frames) -> None:
        super().__init__(node, settings, frames)
        self._follower = VelocityDriver(settings.limits)

    @abstractmethod
    def send(self, speed_m_s: float, turn_rate_rad_s: float) -> None: ...

    @property
    def map(self) -> OccupancyMap:
        return self.senses.map

    def start(self, command: GoTo | Turn, pose: Pose) -> None:
        self._follower.start(command, pose)

    def step(self, pose: Pose, dt_s: float) -> DriveState:
        self.send(*self._follower.velocity(pose, self.map, dt_s, self.senses.seen_m(pose)))
        self.path_m = self._follower.path_m
        return self._follower.state

    def stop(self) -> None:
        self._follower.halt()
        self.path_m = self._follower.path_m
        self.send(0.0, 0.0)
