"""Nav2's two actions and its lifecycle. Only fields that Humble and Jazzy share are used."""

from collections import deque

from action_msgs.msg import GoalStatus, GoalStatusArray
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import PoseStamped
from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from nav2_msgs.action import NavigateToPose, Spin
from rclpy.action import ActionClient
from rclpy.task import Future

from soundseek.orders import DriveState
from soundseek.planning.safety import Problem, Watchdog
from soundseek_ros.actions import SentGoal
from soundseek_ros.node import LATCHED, SoundseekNode
from soundseek_stretch.backends.base import DriveFault

_ASK_EVERY_S = 0.5
_ANSWER_S = 2.0
_SPIN_ALLOWANCE_S = 30
# Nav2 first clears its costmaps, each of which counts. Later it spins, and reverses where no camera looks.
_MOST_RECOVERIES = 4


class Nav2Link:
    def __init__(self, node: SoundseekNode, namespace: str) -> None:
        self.actions = [f"{namespace}/navigate_to_pose", f"{namespace}/spin"]
        self._navigate = ActionClient(node, NavigateToPose, self.actions[0])
        self._spin = ActionClient(node, Spin, self.actions[1])
        self._lifecycle = node.create_client(GetState, f"{namespace}/bt_navigator/get_state")
        self._watchdog = Watchdog(node.steady_s)
        self._question: Future | None = None
        self._goals: deque[SentGoal] = deque(maxlen=64)
        self._taken_over = False
        node.collect(GoalStatusArray, f"{self.actions[0]}/_action/status", self._on_status, LATCHED)
        node.every(_ASK_EVERY_S, self._ask)

    @property
    def idle(self) -> bool:
        return all(goal.done for goal in self._goals)

    def poll(self) -> list[Problem]:
        # A goal whose end never comes is given up once the guard has had time to cancel it.
        if not self._watchdog.alive("obeying", 3 * _ANSWER_S):
            self._goals.clear()
        if not any(goal.cancelled and not goal.done for goal in self._goals):
            self._watchdog.feed("obeying")
        if not (self._navigate.server_is_ready() and self._spin.server_is_ready()):
            reason = f"Nav2 does not serve {' and '.join(self.actions)}: start it, on this host"
        elif not self._watchdog.alive("active", _ANSWER_S):
            reason = "Nav2 is not active: it waits for SLAM, or on a saved map for an initial pose"
        elif not self._watchdog.alive("obeying", _ANSWER_S):
            reason = "Nav2 has not confirmed a cancel: see its log"
        elif self._taken_over:
            return [Problem("Nav2 is following somebody else's goal: cancel that", needs_person=True)]
        else:
            return []
        # A Nav2 that starts again will never say that the old goals have ended.
        self._taken_over = False
        return [Problem(reason)]

    def navigate(self, pose: PoseStamped) -> None:
        self._goals.append(SentGoal(self._navigate, NavigateToPose.Goal(pose=pose)))

    def spin(self, angle_rad: float) -> None:
        goal = Spin.Goal(target_yaw=float(angle_rad), time_allowance=Duration(sec=_SPIN_ALLOWANCE_S))
        self._goals.append(SentGoal(self._spin, goal))

    def cancel(self) -> None:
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
        if goal.done:
            return DriveState.DONE if goal.status == GoalStatus.STATUS_SUCCEEDED else DriveState.BLOCKED
        stuck = getattr(goal.feedback, "number_of_recoveries", 0) >= _MOST_RECOVERIES
        return DriveState.BLOCKED if stuck else DriveState.BUSY

    def _on_status(self, message: GoalStatusArray) -> None:
        ours = {goal.id for goal in self._goals}
        self._taken_over = any(
            entry.status in (GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING)
            and bytes(entry.goal_info.goal_id.uuid) not in ours
            for entry in message.status_list
        )

    def _ask(self) -> None:
        if self._question is not None and not self._question.done():
            if self._watchdog.alive("asked", _ANSWER_S):
                return
            self._lifecycle.remove_pending_request(self._question)
        self._question = None
        if self._lifecycle.service_is_ready():
            self._watchdog.feed("asked")
            self._question = self._lifecycle.call_async(GetState.Request())
            self._question.add_done_callback(self._on_answer)

    def _on_answer(self, answer: Future) -> None:
        if answer.result().current_state.id == State.PRIMARY_STATE_ACTIVE:
            self._watchdog.feed("active")
