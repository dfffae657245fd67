"""The Stretch's ROS driver: its runstop, homing, joints and mode."""

from functools import partial
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, String
from std_srvs.srv import Trigger

from soundseek.planning.safety import Problem, Watchdog, body_problems
from soundseek_ros.node import LATCHED, SENSOR, SoundseekNode
from soundseek_stretch.backends.base import DriveFault
from soundseek_stretch.settings import Settings

_FLAGS = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
_DRIVING_MODE = "navigation"
_IDLE_MODES = ("position", "trajectory")
_SWITCH_S = 3.0
# A runstop that is released at once must still be seen by the seek node.
_RUNSTOP_HELD_S = 1.0


class StretchDriver:
    def __init__(self, node: SoundseekNode, settings: Settings) -> None:
        self._settings = settings
        self._watchdog = Watchdog(node.steady_s)
        self._state: dict[str, Any] = {}
        self._joints: dict[str, float] = {}
        self._asked = self._engaged = False
        self._switch = None
        if settings.driver == "none":
            return
        # Stretch 4 publishes these only when they change, and has no service for its mode.
        qos = LATCHED if settings.driver == "stretch4" else _FLAGS
        for name, kind in (("is_runstopped", Bool), ("is_homed", Bool), ("mode", String)):
            node.collect(kind, f"{settings.driver_namespace}/{name}", partial(self._on_state, name), qos)
        node.collect(JointState, settings.joint_states_topic, self._on_joints, SENSOR)
        if settings.driver == "stretch3":
            self._switch = node.create_client(
                Trigger, f"{settings.driver_namespace}/switch_to_navigation_mode"
            )

    def poll(self, seeking: bool) -> list[Problem]:
        if self._settings.driver == "none":
            return []
        if not seeking:
            self._asked = self._engaged = False
        if len(self._state) < 3 or not self._watchdog.alive("joints"):
            topics = f"{self._settings.joint_states_topic} or {self._settings.driver_namespace}/mode"
            return [Problem(f"nothing comes on {topics}: start the Stretch's driver")]
        runstopped = self._state["is_runstopped"] or self._watchdog.alive("runstop", _RUNSTOP_HELD_S)
        problems = body_problems(runstopped, self._state["is_homed"], self._joints, self._settings.stowed)
        mode = self._state["mode"]
        # Whoever changes the mode during a seek wants the robot, and gets it.
        may_switch = self._switch is not None and mode in _IDLE_MODES and not self._engaged
        if not problems and mode != _DRIVING_MODE and not may_switch:
            problems.append(
                Problem(f"the driver is in {mode} mode: switch it to navigation", needs_person=True)
            )
        return problems

    def engage(self) -> bool:
        """Whether the driver takes velocities. If not, it is asked to."""
        if self._settings.driver == "none" or self._state["mode"] == _DRIVING_MODE:
            self._engaged = True
        elif not self._asked and self._switch is not None:
            self._asked = True
            self._watchdog.feed("asked")
            self._switch.call_async(Trigger.Request())
        elif not self._watchdog.alive("asked", _SWITCH_S):
            raise DriveFault("the driver did not switch to navigation mode: see its log")
        return self._engaged

    def _on_state(self, name: str, message: Bool | String) -> None:
        self._state[name] = message.data
        if name == "is_runstopped" and message.data:
            self._watchdog.feed("runstop")

    def _on_joints(self, message: JointState) -> None:
        self._joints.update(zip(message.name, message.position, strict=False))
        self._watchdog.feed("joints")
