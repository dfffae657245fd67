"""Drive by Nav2's NavigateToPose and Spin, as Humble and Jazzy have them."""

import math

import numpy as np
from nav_msgs.msg import OccupancyGrid

from soundseek.errors import InputError, SoundseekError
from soundseek.geometry import Pose, wrap_angle
from soundseek.orders import DriveState, GoTo, Turn
from soundseek.planning.occupancy import LOW, OBSTACLE_FROM, OccupancyMap
from soundseek.planning.safety import Problem, unmapped_obstacle_ahead
from soundseek_ros.convert import map_of, pose_message
from soundseek_ros.node import LATCHED, SoundseekNode
from soundseek_stretch.backends.base import Backend
from soundseek_stretch.backends.nav2_link import Nav2Link
from soundseek_stretch.driver import StretchDriver
from soundseek_stretch.frames import Frames
from soundseek_stretch.lease import GuardLink, VelocityPublisher
from soundseek_stretch.senses import Senses
from soundseek_stretch.settings import Settings

# Nav2 calls a goal reached at the end of its path, which may lie a metre from the goal.
_REACHED_M = 0.5
# Each new goal makes Nav2 plan again, and its own tolerance is as large as this.
_SAME_GOAL_M = 0.25
_MAP_EDGE_M = 0.3
_MOVING_M_S = 0.02


class Nav2Backend(Backend):
    def __init__(self, node: SoundseekNode, settings: Settings, frames: Frames) -> None:
        super().__init__(node, settings, frames)
        if node.resolve_topic_name("map") == node.resolve_topic_name(settings.map_topic):
            raise InputError(
                "map_topic", "the bridge publishes its own map there: give the nodes a namespace"
            )
        self._nav2 = Nav2Link(node, settings.nav2_namespace)
        self._driver = StretchDriver(node, settings)
        self._guard = GuardLink(node, settings.cmd_vel_topic, settings.cmd_vel_stamped, self._nav2.actions)
        self._velocity = VelocityPublisher(node, settings.cmd_vel_topic, settings.cmd_vel_stamped)
        # Nav2 has the lidar. The camera adds what a lidar misses: drops and table tops.
        self._senses = Senses(node, frames, "", settings.depth_topic, settings.radius_m)
        self._map = OccupancyMap.empty()
        self._map_problem = f"no map on {settings.map_topic}: start SLAM, or a map server"
        self._command: GoTo | Turn | None = None
        self._sent: GoTo | Turn | None = None
        node.collect(OccupancyGrid, settings.map_topic, self._on_map, LATCHED)

    @property
    def map(self) -> OccupancyMap:
        if not (self._map.cells.size and self._senses.map.cells.size):
            return self._map
        extra = self._senses.map.obstacles_on(self._map.grid) & (self._map.cells < OBSTACLE_FROM)
        return OccupancyMap(self._map.grid, np.where(extra, np.int8(LOW), self._map.cells))

    def poll(self, seeking: bool) -> list[Problem]:
        # If Nav2 does not confirm a stop, the lease runs out and the guard stops it.
        if self._command is None and self._nav2.idle:
            self._guard.release()
        problems = (
            self._driver.poll(seeking) + self._nav2.poll() + self._senses.poll() + self._guard.problems()
        )
        return [*problems, Problem(self._map_problem)] if self._map_problem else problems

    def start(self, command: GoTo | Turn, pose: Pose) -> None:
        if isinstance(command, Turn) or isinstance(self._command, Turn):
            self._drop_goal()
        self._command = command

    def step(self, pose: Pose, dt_s: float) -> DriveState:
        self._guard.hold()
        # A Spin beside a NavigateToPose would fight it for the wheels, so each waits for the other's end.
        if not self._driver.engage() or (self._sent is None and not self._nav2.idle):
            return DriveState.BUSY
        if isinstance(self._command, GoTo):
            return self._go(self._command, pose)
        if self._sent is None:
            assert self._command is not None
            self._spin(self._command)
        return self._nav2.state()

    def stop(self) -> None:
        self._command = None
        self._drop_goal()
        self._velocity.send(0.0, 0.0)

    def close(self) -> bool:
        if self._nav2.idle:
            self._guard.release()
        return self._nav2.idle

    def _go(self, goal: GoTo, pose: Pose) -> DriveState:
        if isinstance(self._sent, Turn):
            if self._nav2.state() is not DriveState.DONE:
                return self._nav2.state()
            self._sent = None
        target = self._onto_map(goal)
        facing = Pose(pose.x_m, pose.y_m, math.atan2(target.y_m - pose.y_m, target.x_m - pose.x_m))
        if self._sent is None and self._must_brake(pose, 0.0):
            # Nav2 cannot see what is ahead, so it gets the goal only once the base faces a clear way.
            if self._must_brake(facing, 0.0):
                return DriveState.BLOCKED
            self._spin(Turn(wrap_angle(facing.yaw_rad - pose.yaw_rad)))
            return DriveState.BUSY
        speed_m_s = self.frames.speed_m_s()
        if speed_m_s > _MOVING_M_S and self._must_brake(pose, speed_m_s):
            return DriveState.BLOCKED
        # The target moves when the goal does, and when the map grows toward a goal that lay off it.
        if self._sent is None or math.dist(self._sent.xy_m, target.xy_m) > _SAME_GOAL_M:
            self._sent = target
            end = Pose(target.x_m, target.y_m, facing.yaw_rad)
            self._nav2.navigate(pose_message(end, self.node.now_s(), self.settings.world_frame))
        state = self._nav2.state()
        far = math.dist(pose.xy_m, goal.xy_m) > _REACHED_M
        return DriveState.BLOCKED if state is DriveState.DONE and far else state

    def _onto_map(self, goal: GoTo) -> GoTo:
        left, right, bottom, top = self._map.grid.extent_m
        low_m, high_m = np.add((left, bottom), _MAP_EDGE_M), np.subtract((right, top), _MAP_EDGE_M)
        return GoTo(*goal.xy_m.clip(low_m, high_m).tolist())

    def _must_brake(self, pose: Pose, speed_m_s: float) -> bool:
        return unmapped_obstacle_ahead(self._senses.map, self._map, pose, speed_m_s, self.settings.limits)

    def _spin(self, turn: Turn) -> None:
        self._sent = turn
        self._nav2.spin(turn.angle_rad)

    def _drop_goal(self) -> None:
        self._sent = None
        self._nav2.cancel()

    def _on_map(self, message: OccupancyGrid) -> None:
        if message.header.frame_id != self.settings.world_frame:
            self._map_problem = f"the map is in the frame {message.header.frame_id}: set world_frame to that"
        elif message.data:
            try:
                self._map, self._map_problem = map_of(message), ""
            except SoundseekError as error:
                self._map_problem = str(error)
