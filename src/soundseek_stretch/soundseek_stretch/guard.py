"""The guard node: it stops the base if the bridge dies while it drives. Nav2 would drive on by itself."""

from std_msgs.msg import Empty

from soundseek.planning.safety import LOST_AFTER_S, Watchdog
from soundseek_msgs.msg import Lease
from soundseek_ros.actions import Cancellers
from soundseek_ros.node import LATCHED, NEWEST, Health, SoundseekNode, run
from soundseek_stretch.lease import GUARDING_TOPIC, LEASE_TOPIC, VelocityPublisher

_TICK_S = 0.2
# A goal that was on its way when the bridge died is accepted a moment later, so the stop is repeated.
_STOPPING_S = 1.0
_NEEDED_ACTIONS = 2


class GuardNode(SoundseekNode):
    def __init__(self) -> None:
        super().__init__("guard")
        self._watchdog = Watchdog(self.steady_s)
        self._lease = Lease()
        self._velocity: VelocityPublisher | None = None
        self._cancellers = Cancellers(self, [])
        self._stops = 0
        self._guarding = self.create_publisher(Empty, GUARDING_TOPIC, NEWEST)
        self.create_subscription(Lease, LEASE_TOPIC, self._on_lease, LATCHED)
        self.every(_TICK_S, self._tick)

    def health(self) -> Health:
        return Health([], {"stops": self._stops})

    def _on_lease(self, lease: Lease) -> None:
        known = (self._lease.cmd_vel_topic, self._lease.cmd_vel_stamped, self._lease.actions)
        if known != (lease.cmd_vel_topic, lease.cmd_vel_stamped, lease.actions):
            # DDS refuses a second type on one topic, which a bridge with a corrected parameter asks for.
            if self._velocity is not None:
                self._velocity.close()
            # Now, since discovery would take too long once they are needed.
            self._velocity = VelocityPublisher(self, lease.cmd_vel_topic, lease.cmd_vel_stamped)
            self._cancellers = Cancellers(self, lease.actions)
        self._lease = lease
        self._watchdog.feed("lease")

    def _tick(self) -> None:
        # Simulated time is 0 until the first /clock, and its leap from there would pass for a silent bridge.
        if self._velocity is None or not self.steady_s():
            return
        if self._lease.driving and not self._watchdog.alive("lease", LOST_AFTER_S):
            self.get_logger().error("the bridge fell silent while driving: stopping the base")
            self._lease.driving = False
            self._stops += 1
            self._watchdog.feed("stopping")
        if self._watchdog.alive("stopping", _STOPPING_S):
            self._cancellers.cancel_all()
            self._velocity.send(0.0, 0.0)
        elif all(client.service_is_ready() for client in self._cancellers.clients[:_NEEDED_ACTIONS]):
            self._guarding.publish(Empty())


def main() -> None:
    run(GuardNode)


if __name__ == "__main__":
    main()
