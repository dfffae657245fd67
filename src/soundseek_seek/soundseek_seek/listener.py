"""Whether there is a sound to answer, for `soundseek seek --every-sound`."""

import time

from rclpy.node import Node

from soundseek.planning.safety import Watchdog
from soundseek_msgs.msg import BaseStatus, Hearing
from soundseek_ros.node import NEWEST


class Listener:
    """`refusal` keeps the reason once the base has refused, as for a runstop pressed between seeks."""

    def __init__(self, node: Node) -> None:
        self.refusal = ""
        self._watchdog = Watchdog(time.monotonic)
        node.create_subscription(Hearing, "hearing", self._on_hearing, NEWEST)
        node.create_subscription(BaseStatus, "base_status", self._on_status, NEWEST)

    def heard_within(self, time_s: float) -> bool:
        return self._watchdog.alive("sound", time_s)

    def _on_hearing(self, message: Hearing) -> None:
        if message.heard:
            self._watchdog.feed("sound")

    def _on_status(self, message: BaseStatus) -> None:
        if message.state == BaseStatus.REFUSING:
            self.refusal = message.reason
