"""Nav2 as the pilot's navigator. Only fields that Humble and Jazzy share are used."""

from collections import deque

import numpy as np
from action_msgs.msg import GoalStatus, GoalStatusArray
from nav2_msgs.action import NavigateToPose
from nav_msgs.msg import Path
from rclpy.action import ActionClient

from soundseek.geometry import Pose
from soundseek.orders import DriveState
from soundseek.planning.safety import Problem, Watchdog
from soundseek_ros.actions import Cancellers, SentGoal
from soundseek_ros.convert import pose_message
from soundseek_ros.node import LATCHED, NEWEST, SoundseekNode
from soundseek_stretch.backends.base import DriveFault
from soundseek_stretch.backends.nav2_servers import Nav2Servers

# The navigator gives these their goals, and they drive on if it dies, or gives up waiting for their answer.
_MOVERS = ("follow_path", "spin", "backup", "drive_on_heading")
_OBEYS_IN_S = 0.25
_AFTER_ABORT_S = 0.6
_ANSWER_S = 2.0
# NavFn moves a goal that lies in an obstacle by up to this.
_PATH_END_M = 0.75


class Nav2Link:
    def __init__(self, node: SoundseekNode, namespace: str, frame: str) -> None:
        self.actions = [f"{namespace}/{name}" for name in ("navigate_to_pose", *_MOVERS)]
        self.path_m = np.zeros((0, 2))
        self._node, self._frame = node, frame
        self._navigate = ActionClient(node, NavigateToPose, self.actions[0])
        self._movers = Cancellers(node, self.actions[1:])
        self._servers = Nav2Servers(node, namespace)
        self._watchdog = Watchdog(node.steady_s)
        self._goals: deque[SentGoal] = deque(maxlen=64)
        self._goal_m: np.ndarray | None = None
        self._taken_over = False
        node.inbox.collect(GoalStatusArray, f"{self.actions[0]}/_action/status", self._on_status, LATCHED)
        node.inbox.collect(Path, f"{namespace}/plan", self._on_plan, NEWEST)

    @property
    def idle(self) -> bool:
        return all(goal.done for goal in self._goals)

    def poll(self) -> list[Problem]:
        # A goal whose end never comes is given up once the guard has had time to cancel it.
        if not self._watchdog.alive("obeying", 3 * _ANSWER_S):
            self._goals.clear()
        unconfirmed = any(goal.cancelled and not goal.done for goal in self._goals)
        if not unconfirmed:
            self._watchdog.feed("obeying")
        self._stop_strays(unconfirmed)
        if not self._navigate.server_is_ready():
            reason = f"Nav2 does not serve {self.actions[0]}: start it, on this host"
        elif problem := self._servers.problem():
            reason = problem
        elif not self._watchdog.alive("obeying", _ANSWER_S):
            reason = "Nav2 has not confirmed a cancel: see its log"
        elif self._taken_over:
            return [Problem("Nav2 is following somebody else's goal: cancel that", needs_person=True)]
        else:
            return []
        # A Nav2 that starts again will never say that the old goals have ended.
        self._taken_over = False
        return [Problem(reason)]

    def navigate(self, goal: Pose) -> None:
        self._goal_m, self.path_m = goal.xy_m, np.zeros((0, 2))
        pose = pose_message(goal, self._node.now_s(), self._frame)
        self._goals.append(SentGoal(self._navigate, NavigateToPose.Goal(pose=pose)))

    def cancel(self) -> None:
        self._goal_m, self.path_m = None, np.zeros((0, 2))
        for goal in self._goals:
            goal.cancel()

    def state(self) -> DriveState:
        """Of the newest goal. Those that it replaced end as aborted, which means nothing."""
        if not self._goals:
            raise DriveFault("the bridge stalled, and lost track of Nav2's goal")
        goal = self._goals[-1]
        if goal.lost:
            raise DriveFault("Nav2 did not answer the goal: see its log")
        if goal.accepted is False:
            raise DriveFault("Nav2 rejected the goal: see its log")
        if goal.status == GoalStatus.STATUS_CANCELED:
            raise DriveFault("somebody else cancelled Nav2's goal")
        if not goal.done:
            return DriveState.BUSY
        return DriveState.DONE if goal.status == GoalStatus.STATUS_SUCCEEDED else DriveState.BLOCKED

    def _stop_strays(self, unconfirmed: bool) -> None:
        if not (self._goals and self._goals[-1].status == GoalStatus.STATUS_ABORTED):
            self._watchdog.feed("unaborted")
            aborted = False
        else:
            aborted = self._watchdog.alive("unaborted", _AFTER_ABORT_S)
        if self._taken_over or not (unconfirmed or aborted):
            self._watchdog.feed("in hand")
        elif not self._watchdog.alive("in hand", _OBEYS_IN_S):
            self._watchdog.feed("in hand")
            self._movers.cancel_all()

    def _on_status(self, message: GoalStatusArray) -> None:
        ours = {goal.id for goal in self._goals}
        self._taken_over = any(
            entry.status in (GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING)
            and bytes(entry.goal_info.goal_id.uuid) not in ours
            for entry in message.status_list
        )

    def _on_plan(self, message: Path) -> None:
        path_m = np.array([(entry.pose.position.x, entry.pose.position.y) for entry in message.poses])
        if self._goal_m is not None and len(path_m) and np.hypot(*path_m[-1] - self._goal_m) < _PATH_END_M:
            self.path_m = path_m
