"""Whether Nav2's programs live. One that was killed stays in the ROS graph, so each is asked."""

from typing import Any

from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from rclpy.task import Future
from std_srvs.srv import Trigger

from soundseek.planning.safety import Watchdog
from soundseek_ros.node import SoundseekNode

_NEEDED = ("bt_navigator", "controller_server", "planner_server")
# Not every robot runs these. Each counts from its first answer on.
_OPTIONAL = (
    "behavior_server",
    "smoother_server",
    "velocity_smoother",
    "collision_monitor",
    "waypoint_follower",
    "map_server",
    "amcl",
)
_MANAGER = "lifecycle_manager_navigation"
_ASK_EVERY_S = 0.3
_DEAD_AFTER_S = 1.2
_FORGOTTEN_AFTER_S = 5.0


class _Server:
    def __init__(self, node: SoundseekNode, name: str, kind: Any, service: str) -> None:
        self.name = name
        self.active = False
        self._watched = name in _NEEDED
        self._client = node.create_client(kind, service)
        self._watchdog = Watchdog(node.steady_s)
        self._question: Future | None = None

    @property
    def dead(self) -> bool:
        return self._watched and not self._watchdog.alive("answered", _DEAD_AFTER_S)

    def ask(self) -> None:
        if self._question is not None and not self._question.done():
            if self._watchdog.alive("asked", _DEAD_AFTER_S / 2):
                return
            self._client.remove_pending_request(self._question)
        self._question = None
        if self._client.service_is_ready():
            self._watchdog.feed("asked")
            self._question = self._client.call_async(self._client.srv_type.Request())
            self._question.add_done_callback(self._on_answer)
        elif not self._watchdog.alive("answered", _FORGOTTEN_AFTER_S):
            # Nav2 may have been started again without it.
            self._watched = self.name in _NEEDED

    def _on_answer(self, answer: Future) -> None:
        self._watched = True
        self._watchdog.feed("answered")
        if self.name in _NEEDED:
            self.active = answer.result().current_state.id == State.PRIMARY_STATE_ACTIVE


class Nav2Servers:
    def __init__(self, node: SoundseekNode, namespace: str) -> None:
        self._servers = [
            *(_Server(node, name, GetState, f"{namespace}/{name}/get_state") for name in _NEEDED + _OPTIONAL),
            _Server(node, _MANAGER, Trigger, f"{namespace}/{_MANAGER}/is_active"),
        ]
        node.every(_ASK_EVERY_S, self._ask)

    def problem(self) -> str:
        if dead := [server.name for server in self._servers if server.dead]:
            return f"Nav2's {', '.join(dead)} did not answer: start Nav2 on this host, or see its log"
        if not all(server.active for server in self._servers if server.name in _NEEDED):
            return "Nav2 is not active: it waits for SLAM, or on a saved map for an initial pose"
        return ""

    def _ask(self) -> None:
        for server in self._servers:
            server.ask()
