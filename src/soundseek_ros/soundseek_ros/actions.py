"""Both ends of an action, for nodes that look at their goals on a timer."""

import time
import uuid
from collections.abc import Callable, Sequence
from typing import Any

from action_msgs.msg import GoalStatus
from action_msgs.srv import CancelGoal
from rclpy.action import ActionClient, ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from unique_identifier_msgs.msg import UUID

_ANSWER_S = 5.0


class SentGoal:
    """A goal on its way. Its state is its own, so the late result of a replaced goal misleads nobody."""

    def __init__(self, client: ActionClient, goal: Any) -> None:
        self.id = uuid.uuid4().bytes
        self.accepted: bool | None = None
        self.done = False
        self.status = GoalStatus.STATUS_UNKNOWN
        self.result: Any = None
        self.feedback: Any = None
        self._handle: Any = None
        self._sent_s = time.monotonic()
        self.cancelled = False
        answer = client.send_goal_async(goal, self._on_feedback, UUID(uuid=list(self.id)))
        answer.add_done_callback(self._on_answer)

    @property
    def lost(self) -> bool:
        """A server that has just been killed still looks ready, and what is sent to it gets no answer."""
        return self.accepted is None and time.monotonic() - self._sent_s > _ANSWER_S

    def cancel(self) -> None:
        """Cancel it now, or as soon as it is accepted."""
        if self._handle is not None and not self.cancelled and not self.done:
            self._handle.cancel_goal_async()
        self.cancelled = True

    def _on_answer(self, future: Future) -> None:
        handle = future.result()
        self.accepted = handle.accepted
        self.done = not handle.accepted
        if handle.accepted:
            self._handle = handle
            handle.get_result_async().add_done_callback(self._on_result)
            if self.cancelled:
                handle.cancel_goal_async()

    def _on_feedback(self, message: Any) -> None:
        self.feedback = message.feedback

    def _on_result(self, future: Future) -> None:
        self.status, self.result, self.done = future.result().status, future.result().result, True


class Cancellers:
    """For the goals of these actions, whoever sent them."""

    def __init__(self, node: Node, actions: Sequence[str]) -> None:
        self.clients = [node.create_client(CancelGoal, f"{name}/_action/cancel_goal") for name in actions]

    def cancel_all(self) -> None:
        for client in self.clients:
            if client.service_is_ready():
                client.call_async(CancelGoal.Request())  # with no id and no time, it means every goal


class ServedGoal:
    """An accepted goal, until `finish`."""

    def __init__(self, handle: ServerGoalHandle, ending: Future) -> None:
        self.handle = handle
        self._ending = ending

    def finish(self, result: Any, succeeded: bool) -> None:
        self._ending.set_result((result, succeeded))


def serve(
    node: Node, kind: type, name: str, accept: Callable[[Any], bool], start: Callable[[ServedGoal], None]
) -> ActionServer:
    """Serve an action: `accept` judges each request, and `start` gets those that pass."""

    async def execute(handle: ServerGoalHandle) -> Any:
        ending = Future(executor=node.executor)
        start(ServedGoal(handle, ending))
        result, succeeded = await ending
        # Only here, in one go with the result: Humble lets an old goal expire as soon as its status is final.
        if handle.is_cancel_requested:
            handle.canceled()
        elif succeeded:
            handle.succeed()
        else:
            handle.abort()
        return result

    return ActionServer(
        node,
        kind,
        name,
        execute,
        callback_group=ReentrantCallbackGroup(),
        goal_callback=lambda request: GoalResponse.ACCEPT if accept(request) else GoalResponse.REJECT,
        cancel_callback=lambda _: CancelResponse.ACCEPT,
        # Every kept result travels in each status message, and goals come several times a second.
        result_timeout=10,
    )
