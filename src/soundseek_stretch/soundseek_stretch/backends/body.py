"""Drive a Stretch 2 or 3 through stretch_body, with no ROS driver running."""

import signal
from typing import Any

from sensor_msgs.msg import JointState

from soundseek.errors import SoundseekError
from soundseek.geometry import Pose
from soundseek.orders import DriveState
from soundseek.planning.floor import DRIVING_HEAD_RAD
from soundseek.planning.safety import Problem, body_problems
from soundseek_ros.convert import header
from soundseek_ros.node import NEWEST, SoundseekNode
from soundseek_stretch.backends.base import LOOKED_AWAY, DirectBackend, DriveFault
from soundseek_stretch.frames import Frames
from soundseek_stretch.settings import Settings

ODOMETRY_FRAME = "odom"
_TILTS_IN_S = 6.0


class BodyBackend(DirectBackend):
    """It needs no guard: the wheels' firmware stops a velocity that is not renewed within a second."""

    def __init__(self, node: SoundseekNode, settings: Settings, frames: Frames) -> None:
        super().__init__(node, settings, frames)
        # robot_state_publisher turns these into the camera's transform.
        self._joints_publisher = node.create_publisher(JointState, settings.joint_states_topic, NEWEST)
        self._read_s = None
        self._tilted_s: float | None = None
        self._engaged = False
        self._robot = _start_robot()

    def poll(self, seeking: bool) -> list[Problem]:
        if not seeking:
            self._tilted_s, self._engaged = None, False
        status = self._robot.get_status()
        joints = {
            "wrist_extension": status["arm"]["pos"],
            "joint_lift": status["lift"]["pos"],
            "joint_head_pan": status["head"]["head_pan"]["pos"],
            "joint_head_tilt": status["head"]["head_tilt"]["pos"],
        }
        base = status["base"]
        # A dead status thread leaves the last values standing, and they must not pass for a fresh pose.
        if base["timestamp_pc"] != self._read_s:
            self._read_s = base["timestamp_pc"]
            self.frames.publish_odometry(ODOMETRY_FRAME, Pose(base["x"], base["y"], base["theta"]))
            positions = [float(value) for value in joints.values()]
            stamp = header(self.node.now_s(), "")
            self._joints_publisher.publish(JointState(header=stamp, name=list(joints), position=positions))
        runstopped = status["pimu"]["runstop_event"]
        return (
            body_problems(runstopped, self._robot.is_homed(), joints, self.settings.stowed)
            + self.senses.poll()
        )

    def step(self, pose: Pose, dt_s: float) -> DriveState:
        if self.senses.sees_floor:
            self._engaged = True
            return super().step(pose, dt_s)
        if self._engaged:
            raise DriveFault(LOOKED_AWAY)
        if self._tilted_s is None:
            self._tilted_s = self.node.steady_s()
            for joint, angle_rad in zip(("head_pan", "head_tilt"), DRIVING_HEAD_RAD, strict=True):
                self._robot.head.move_to(joint, angle_rad)
        elif self.node.steady_s() - self._tilted_s > _TILTS_IN_S:
            raise DriveFault("the head did not tilt down: run stretch_system_check.py")
        return DriveState.BUSY

    def send(self, speed_m_s: float, turn_rate_rad_s: float) -> None:
        self._robot.base.set_velocity(speed_m_s, turn_rate_rad_s)
        self._robot.push_command()

    def close(self) -> bool:
        self._robot.stop()
        return True


def _start_robot() -> Any:
    try:
        from stretch_body.robot import Robot
    except (ImportError, KeyError, SystemExit) as error:
        raise SoundseekError(
            f"stretch_body runs only on a Stretch, with its calibration ({error!r})"
        ) from error
    robot = Robot()
    # startup() takes these signals over, and its handler would skip the stop.
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    started = robot.startup()
    for number, handler in handlers.items():
        signal.signal(number, handler)
    if not started:
        raise SoundseekError(
            "stretch_body did not start: stop the ROS driver, or whatever else holds the robot"
        )
    return robot
