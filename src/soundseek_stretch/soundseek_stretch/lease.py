"""What the bridge and its guard share."""

from geometry_msgs.msg import Twist, TwistStamped
from std_msgs.msg import Empty

from soundseek.planning.safety import Problem, Watchdog
from soundseek_msgs.msg import Lease
from soundseek_ros.convert import header, twist_message
from soundseek_ros.node import LATCHED, NEWEST, SoundseekNode

LEASE_TOPIC = "lease"
GUARDING_TOPIC = "guarding"
_RENEW_EVERY_S = 0.15


class VelocityPublisher:
    def __init__(self, node: SoundseekNode, topic: str, stamped: bool) -> None:
        self._node, self._stamped = node, stamped
        self._publisher = node.create_publisher(TwistStamped if stamped else Twist, topic, NEWEST)

    def problems(self) -> list[Problem]:
        if self._publisher.get_subscription_count():
            return []
        topic, other = self._publisher.topic_name, "Twist" if self._stamped else "TwistStamped"
        readers = self._node.get_subscriptions_info_by_topic(topic)
        if any(reader.topic_type == f"geometry_msgs/msg/{other}" for reader in readers):
            return [
                Problem(f"{topic} takes {other}: set cmd_vel_stamped to {str(not self._stamped).lower()}")
            ]
        return [Problem(f"nothing listens on {topic}: start the base's driver, or correct cmd_vel_topic")]

    def close(self) -> None:
        self._node.destroy_publisher(self._publisher)

    def send(self, speed_m_s: float, turn_rate_rad_s: float) -> None:
        stamp = header(self._node.now_s(), "") if self._stamped else None
        self._publisher.publish(twist_message(speed_m_s, turn_rate_rad_s, stamp))


class GuardLink:
    """The bridge's end: `hold` at every step of a drive, and `release` once the base has been stopped."""

    def __init__(self, node: SoundseekNode, cmd_vel_topic: str, stamped: bool, actions: list[str]) -> None:
        self._lease = Lease(cmd_vel_topic=cmd_vel_topic, cmd_vel_stamped=stamped, actions=actions)
        self._watchdog = Watchdog(node.steady_s)
        self._publisher = node.create_publisher(Lease, LEASE_TOPIC, LATCHED)
        self._publisher.publish(self._lease)
        node.inbox.collect(Empty, GUARDING_TOPIC, lambda _: self._watchdog.feed("guard"), NEWEST)

    def problems(self) -> list[Problem]:
        if self._watchdog.alive("guard"):
            return []
        return [Problem("the guard node is not running: start it beside the bridge")]

    def hold(self) -> None:
        if not (self._lease.driving and self._watchdog.alive("renewed", _RENEW_EVERY_S)):
            self._lease.driving = True
            self._publisher.publish(self._lease)
            self._watchdog.feed("renewed")

    def release(self) -> None:
        if self._lease.driving:
            self._lease.driving = False
            self._publisher.publish(self._lease)
