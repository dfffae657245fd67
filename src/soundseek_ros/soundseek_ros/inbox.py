"""Subscriptions that are read on demand. This is the only use of rclpy's internals.

Each wake of rclpy's executor costs a millisecond, and a robot sends hundreds of messages a second. rclpy has
no public way to take a message, so package.xml bounds its version to those that have `take_message`.
"""

from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile


class _NeverReady(ReentrantCallbackGroup):
    def can_execute(self, entity: object) -> bool:
        return False


class Inbox:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._subscriptions: list[Any] = []
        self._group = _NeverReady()

    def collect(
        self, kind: type, topic: str, callback: Callable[[Any], object], qos: QoSProfile, raw: bool = False
    ) -> None:
        """Subscribe, but leave the messages for `empty`."""
        self._subscriptions.append(
            self._node.create_subscription(kind, topic, callback, qos, callback_group=self._group, raw=raw)
        )

    def empty(self) -> None:
        for subscription in self._subscriptions:
            for _ in range(subscription.qos_profile.depth):
                taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
                if taken is None:
                    break
                subscription.callback(taken[0])
