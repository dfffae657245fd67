"""Drive by Nav2's NavigateToPose, under the core's pilot."""

from nav_msgs.msg import OccupancyGrid

from soundseek.errors import InputError, SoundseekError
from soundseek.geometry import Grid, Pose
from soundseek.messages.surroundings import USE_EVERY_S
from soundseek.orders import DriveState, GoTo, Turn
from soundseek.planning.occupancy import OccupancyMap
from soundseek.planning.overlay import Overlay
from soundseek.planning.piloting import Pilot, Situation
from soundseek.planning.safety import Problem, Watchdog
from soundseek_ros.convert import grid_of, map_of
from soundseek_ros.node import LATCHED, SoundseekNode
from soundseek_stretch.backends.base import Backend
from soundseek_stretch.backends.nav2_link import Nav2Link
from soundseek_stretch.driver import StretchDriver
from soundseek_stretch.frames import Frames
from soundseek_stretch.lease import GuardLink, VelocityPublisher
from soundseek_stretch.settings import Settings


class Nav2Backend(Backend):
    def __init__(self, node: SoundseekNode, settings: Settings, frames: Frames) -> None:
        super().__init__(node, settings, frames)
        if node.resolve_topic_name("map") == node.resolve_topic_name(settings.map_topic):
            raise InputError(
                "map_topic", "the bridge publishes its own map there: give the nodes a namespace"
            )
        self._nav2 = Nav2Link(node, settings.nav2_namespace, settings.world_frame)
        self._driver = StretchDriver(node, settings)
        self._guard = GuardLink(node, settings.cmd_vel_topic, settings.cmd_vel_stamped, self._nav2.actions)
        self._velocity = VelocityPublisher(node, settings.cmd_vel_topic, settings.cmd_vel_stamped)
        self._pilot = Pilot(self._nav2, self._velocity.send, settings.limits)
        self._watchdog = Watchdog(node.steady_s)
        self._overlay: Overlay | None = None
        self._map = OccupancyMap.empty()
        self._map_area = self._map.grid
        self._costmap_area: Grid | None = None
        self._map_problem = f"no map on {settings.map_topic}: start SLAM, or a map server"
        self._driving = False
        node.inbox.collect(OccupancyGrid, settings.map_topic, self._on_map, LATCHED)
        costmap = f"{settings.nav2_namespace}/global_costmap/costmap"
        node.inbox.collect(OccupancyGrid, costmap, self._on_costmap, LATCHED)

    @property
    def map(self) -> OccupancyMap:
        if self._overlay and not self._watchdog.alive("map", USE_EVERY_S):
            self._watchdog.feed("map")
            self._map = self._overlay.with_seen(self.senses.map)
        return self._map

    def poll(self, seeking: bool) -> list[Problem]:
        # If Nav2 does not confirm a stop, the lease runs out and the guard stops it.
        if not self._driving and self._nav2.idle:
            self._guard.release()
        # The guard is not ready without Nav2, and that is no fault of its own.
        problems = self._driver.poll(seeking) + (self._nav2.poll() or self._guard.problems())
        problems += self.senses.poll() + self._velocity.problems()
        return [*problems, Problem(self._map_problem)] if self._map_problem else problems

    def start(self, command: GoTo | Turn, pose: Pose) -> None:
        self._driving = True
        self._pilot.start(command, pose)

    def step(self, pose: Pose, dt_s: float) -> DriveState:
        self._guard.hold()
        if not self._driver.engage(self.senses.sees_floor):
            return DriveState.BUSY
        # The costmap follows the map up to a second late, and Nav2 refuses a goal off it.
        area = self._costmap_area or self._map_area
        sensed = bool(self.settings.scan_topic or self.settings.depth_topic)
        situation = Situation(pose, self.frames.speed_m_s(), self.map, area, sensed, self.senses.seen_m(pose))
        return self._pilot.step(situation, dt_s)

    def stop(self) -> None:
        self._driving = False
        self._pilot.stop()

    def close(self) -> bool:
        self._nav2.poll()
        if self._nav2.idle:
            self._guard.release()
        return self._nav2.idle

    def _on_map(self, message: OccupancyGrid) -> None:
        if message.header.frame_id != self.settings.world_frame:
            self._map_problem = f"the map is in the frame {message.header.frame_id}: set world_frame to that"
        elif message.data:
            try:
                given = map_of(message)
                self._overlay, self._map_area, self._map_problem = Overlay(given), given.grid, ""
            except SoundseekError as error:
                self._map_problem = str(error)

    def _on_costmap(self, message: OccupancyGrid) -> None:
        if message.header.frame_id == self.settings.world_frame:
            self._costmap_area = grid_of(message)
