"""The Stretch's ROS driver: its runstop, homing, joints, mode and head."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.client import Client
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, String
from std_srvs.srv import Trigger

from soundseek.planning.safety import Problem, Watchdog, body_problems
from soundseek_ros.node import LATCHED, SENSOR, SoundseekNode
from soundseek_stretch.backends.base import LOOKED_AWAY, DriveFault
from soundseek_stretch.settings import Settings

_FLAGS = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
# Stretch 4's newer drivers say "active".
_DRIVING_MODES = ("navigation", "active")
_IDLE_MODES = ("position", "trajectory")
_OBEYS_IN_S = 6.0
# A runstop that is released at once must still be seen by the seek node.
_RUNSTOP_HELD_S = 1.0


class StretchDriver:
    def __init__(self, node: SoundseekNode, settings: Settings) -> None:
        self._settings = settings
        self._watchdog = Watchdog(node.steady_s)
        self._state: dict[str, Any] = {}
        self._joints: dict[str, float] = {}
        self._asked = ""
        self._engaged = False
        self._switches: dict[str, Client] = {}
        self._head = None
        if settings.driver == "none":
            return
        # Stretch 4 publishes these only when they change, and has no service for its mode.
        qos = LATCHED if settings.driver == "stretch4" else _FLAGS
        for name, kind in (("is_runstopped", Bool), ("is_homed", Bool), ("mode", String)):
            node.inbox.collect(
                kind, f"{settings.driver_namespace}/{name}", partial(self._on_state, name), qos
            )
        node.inbox.collect(JointState, settings.joint_states_topic, self._on_joints, SENSOR)
        if settings.driver == "stretch3":
            self._switches = {
                mode: node.create_client(Trigger, f"{settings.driver_namespace}/switch_to_{mode}_mode")
                for mode in ("navigation", "position")
            }
        if settings.moves_head:
            # Other robots need no control_msgs.
            from soundseek_stretch.head import StretchHead

            self._head = StretchHead(node, settings.driver_namespace)

    def poll(self, seeking: bool) -> list[Problem]:
        if not seeking:
            self._asked, self._engaged = "", False
        if self._settings.driver == "none":
            return []
        if len(self._state) < 3 or not self._watchdog.alive("joints"):
            topics = f"{self._settings.joint_states_topic} or {self._settings.driver_namespace}/mode"
            return [Problem(f"nothing comes on {topics}: start the Stretch's driver")]
        runstopped = self._state["is_runstopped"] or self._watchdog.alive("runstop", _RUNSTOP_HELD_S)
        problems = body_problems(runstopped, self._state["is_homed"], self._joints, self._settings.stowed)
        mode = self._state["mode"]
        # Whoever changes the mode during a seek wants the robot, and gets it.
        may_switch = self._switches and mode in _IDLE_MODES and not self._engaged
        if not problems and mode not in _DRIVING_MODES and not may_switch:
            problems.append(
                Problem(f"the driver is in {mode} mode: switch it to navigation", needs_person=True)
            )
        return problems

    def engage(self, sees_floor: bool) -> bool:
        """Whether the driver takes velocities, with the camera on the floor. If not, it is asked to."""
        if not sees_floor:
            if self._engaged or self._head is None:
                raise DriveFault(LOOKED_AWAY)
            # The driver of early 2024 moves no joint in navigation mode.
            if self._state["mode"] == "position":
                self._ask("tilt the head down", self._head.look_down)
            else:
                self._switch_to("position")
            return False
        if self._settings.driver == "none" or self._state["mode"] in _DRIVING_MODES:
            self._engaged = True
        else:
            self._switch_to("navigation")
        return self._engaged

    def _switch_to(self, mode: str) -> None:
        self._ask(f"switch to {mode} mode", lambda: self._switches[mode].call_async(Trigger.Request()))

    def _ask(self, wish: str, send: Callable[[], object]) -> None:
        if self._asked != wish:
            self._asked = wish
            self._watchdog.feed("asked")
            send()
        elif not self._watchdog.alive("asked", _OBEYS_IN_S):
            raise DriveFault(f"the driver did not {wish}: see its log")

    def _on_state(self, name: str, message: Bool | String) -> None:
        self._state[name] = message.data
        if name == "is_runstopped" and message.data:
            self._watchdog.feed("runstop")

    def _on_joints(self, message: JointState) -> None:
        self._joints.update(zip(message.name, message.position, strict=False))
        self._watchdog.feed("joints")
