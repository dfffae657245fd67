"""Drive by velocities on a topic."""

from soundseek.geometry import Pose
from soundseek.orders import DriveState
from soundseek.planning.safety import Problem
from soundseek_ros.node import SoundseekNode
from soundseek_stretch.backends.base import DirectBackend
from soundseek_stretch.driver import StretchDriver
from soundseek_stretch.frames import Frames
from soundseek_stretch.lease import GuardLink, VelocityPublisher
from soundseek_stretch.settings import Settings


class CmdVelBackend(DirectBackend):
    def __init__(self, node: SoundseekNode, settings: Settings, frames: Frames) -> None:
        super().__init__(node, settings, frames)
        self._velocity = VelocityPublisher(node, settings.cmd_vel_topic, settings.cmd_vel_stamped)
        self._driver = StretchDriver(node, settings)
        self._guard = GuardLink(node, settings.cmd_vel_topic, settings.cmd_vel_stamped, actions=[])

    def poll(self, seeking: bool) -> list[Problem]:
        return (
            self._driver.poll(seeking)
            + self.senses.poll()
            + self._guard.problems()
            + self._velocity.problems()
        )

    def step(self, pose: Pose, dt_s: float) -> DriveState:
        self._guard.hold()
        return super().step(pose, dt_s) if self._driver.engage(self.senses.sees_floor) else DriveState.BUSY

    def send(self, speed_m_s: float, turn_rate_rad_s: float) -> None:
        self._velocity.send(speed_m_s, turn_rate_rad_s)

    def stop(self) -> None:
        super().stop()
        self._guard.release()
