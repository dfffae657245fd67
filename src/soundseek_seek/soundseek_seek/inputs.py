"""What the seek node is told, and whether it can be trusted."""

from collections.abc import Callable

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid
from rclpy.qos import QoSProfile

from soundseek.geometry import Pose
from soundseek.messages.convert import pose_of, seconds
from soundseek.observation import Observation, PlacedEstimate, PoseHistory
from soundseek.orders import DriveState
from soundseek.planning.occupancy import OccupancyMap
from soundseek.planning.safety import SLOW_LOST_AFTER_S, Problem, Watchdog
from soundseek_msgs.msg import BaseStatus, Hearing
from soundseek_ros.convert import estimate_of, map_of
from soundseek_ros.node import LATCHED, NEWEST, SoundseekNode
from soundseek_seek.raw import RawInputs


class Inputs:
    def __init__(self, node: SoundseekNode, on_hearing: Callable[[], None], raw: bool) -> None:
        """`on_hearing` is called when there is a new estimate. With `raw`, its audio is observed too."""
        self._raw = RawInputs(node) if raw else None
        self.pose_message = PoseStamped()
        self.heard = False
        self._node, self._tell = node, on_hearing
        self._watchdog = Watchdog(node.steady_s)
        self._pose_history = PoseHistory()
        self._status = BaseStatus()
        self._map: OccupancyGrid | None = None
        self._hearing: Hearing | None = None
        node.inbox.collect(PoseStamped, "ears_pose", self._on_pose, QoSProfile(depth=20))
        node.inbox.collect(BaseStatus, "base_status", self._on_status, NEWEST)
        node.inbox.collect(OccupancyGrid, "map", self._on_map, LATCHED)
        node.create_subscription(Hearing, "hearing", self._on_hearing, NEWEST)

    @property
    def pose(self) -> Pose:
        return pose_of(self.pose_message.pose)

    def problems(self) -> list[Problem]:
        problems = []
        if not self._watchdog.alive("status"):
            problems.append(Problem("the bridge is silent: start it, or see its log"))
        elif self._status.state != BaseStatus.READY:
            problems.append(Problem(self._status.reason, self._status.state == BaseStatus.REFUSING))
        elif not self._watchdog.alive("pose"):
            problems.append(Problem("the bridge sends no pose"))
        if not self._watchdog.alive("hearing", SLOW_LOST_AFTER_S):
            problems.append(Problem("no usable audio: run `soundseek doctor`"))
        return problems

    def observe(self, drive: DriveState) -> Observation:
        """Each estimate is in one observation only."""
        placed: PlacedEstimate | None = None
        if self._hearing is not None:
            placed, self._hearing = self._pose_history.place(estimate_of(self._hearing)), None
        floor = OccupancyMap.empty() if self._map is None else map_of(self._map)
        raw = self._raw.ending_at(placed.estimate.time_s) if self._raw and placed else (None, None)
        return Observation(self._node.steady_s(), self.pose, floor, drive, placed, *raw)

    def _on_pose(self, message: PoseStamped) -> None:
        self.pose_message = message
        self._pose_history.add(seconds(message.header.stamp), self.pose)
        self._watchdog.feed("pose")

    def _on_status(self, message: BaseStatus) -> None:
        self._status = message
        self._watchdog.feed("status")

    def _on_map(self, message: OccupancyGrid) -> None:
        self._map = message

    def _on_hearing(self, message: Hearing) -> None:
        self._hearing, self.heard = message, message.heard
        self._watchdog.feed("hearing")
        self._tell()
