"""Carry out commands through another program's navigator, such as Nav2, and make up for its habits.

The pilot turns the base itself, brakes for what lies ahead, and tries again before it calls a goal blocked.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from soundseek.geometry import Grid, Pose
from soundseek.orders import DriveState, GoTo, Turn
from soundseek.planning import CELL_SLACK_M, free_run_m
from soundseek.planning.driving import Limits, VelocityDriver
from soundseek.planning.occupancy import RESOLUTION_M, OccupancyMap

# What the navigator is asked to keep between the base and an obstacle. A 0.7 m door still lets it through.
MARGIN_M = 0.06

# These were tuned on Nav2 1.3.13, with NavFn and DWB, and a simulated Stretch.
_REACHED_M, _NEAR_ENOUGH_M = 0.3, 0.5
_SAME_GOAL_M = 0.25
_AREA_EDGE_M = 0.3
_MOVING_M_S, _SLOW_M_S = 0.02, 0.06
_REACTION_S = 0.4
_SPARE_ROOM_M = 0.05
_FACING_RAD, _FACING_AWAY_RAD = math.radians(15), math.radians(60)
_AIM_M = 0.4
_STALL_S, _STALL_M = 5.0, 0.05
_LEAD_M = 0.4
# A goal is blocked after this many setbacks, or this long, without that much progress.
_SETBACKS, _STUCK_S, _PROGRESS_M = 4, 45.0, 0.5
# Each setback waits this much longer. Together they outlast the 5 s between two of SLAM's maps.
_PAUSE_S = 1.0


class Navigator(Protocol):
    path_m: np.ndarray  # to the newest goal, as (n, 2). It is empty until one is planned.

    @property
    def idle(self) -> bool:
        """Whether all its goals have ended, so that it sends no more velocities."""

    def navigate(self, goal: Pose) -> None: ...

    def cancel(self) -> None: ...

    def state(self) -> DriveState:
        """What it says of the newest goal."""


@dataclass(frozen=True, eq=False)
class Situation:
    pose: Pose
    speed_m_s: float
    map: OccupancyMap
    area: Grid  # where the navigator takes goals
    sensed: bool  # whether `map` holds what a lidar or a camera sees now
    seen_m: float = math.inf  # how far ahead the floor is known to be there


class Pilot:
    def __init__(self, navigator: Navigator, send: Callable[[float, float], None], limits: Limits) -> None:
        """`send` takes a speed and a turn rate to the wheels."""
        self._navigator, self._send, self._limits = navigator, send, limits
        self._driver = VelocityDriver(limits)
        self._goal: GoTo | None = None
        self._sent: GoTo | None = None
        self._rolling_out = False
        self._led_from_m: np.ndarray | None = None
        self._progress, self._motion = _Stay(_PROGRESS_M), _Stay(_STALL_M)
        self._setbacks = 0
        self._pause_s = 0.0

    def start(self, command: GoTo | Turn, pose: Pose) -> None:
        """Replace the command in hand, if there is one."""
        if isinstance(command, Turn):
            self._goal = None
            self._take_over(command, pose)
            return
        if self._goal is None:
            self._hand_back()
            self._progress, self._setbacks, self._pause_s = _Stay(_PROGRESS_M), 0, 0.0
        elif self._led_from_m is not None:
            self._driver.start(command, pose)
        self._goal = command

    def stop(self) -> None:
        self._goal = None
        self._drop_goal()
        self._hand_back()
        self._send(0.0, 0.0)

    def step(self, now: Situation, dt_s: float) -> DriveState:
        goal = self._goal
        if goal is None:
            return self._drive(now, dt_s)
        if self._progress.update(now.pose, dt_s) == 0:
            self._setbacks = 0
        if self._setbacks >= _SETBACKS or self._progress.time_s > _STUCK_S:
            near = math.dist(now.pose.xy_m, goal.xy_m) <= _NEAR_ENOUGH_M
            return DriveState.DONE if near else DriveState.BLOCKED
        if self._driver.state is DriveState.BUSY:
            return self._drive(now, dt_s)
        if self._sent is not None:
            return self._watch(goal, self._sent, now, dt_s)
        self._pause_s -= dt_s
        if self._pause_s <= 0 and self._navigator.idle:
            self._set_off(goal, now)
        return DriveState.BUSY

    def _drive(self, now: Situation, dt_s: float) -> DriveState:
        """A step of the pilot's own turn or lead, once the navigator has let go and the base stands."""
        if self._rolling_out and (not self._navigator.idle or abs(now.speed_m_s) > _MOVING_M_S):
            return DriveState.BUSY
        self._rolling_out = False
        self._send(*self._driver.velocity(now.pose, now.map, dt_s, now.seen_m))
        state, led_from_m = self._driver.state, self._led_from_m
        if state is DriveState.BUSY:
            if led_from_m is None or math.dist(led_from_m, now.pose.xy_m) < _LEAD_M:
                return state
        elif self._goal is None or led_from_m is not None:
            return state
        self._send(0.0, 0.0)
        self._hand_back()
        return DriveState.BUSY

    def _set_off(self, goal: GoTo, now: Situation) -> None:
        if self._has_room(now, _SPARE_ROOM_M) and not self._is_hemmed_in(now):
            self._motion = _Stay(_STALL_M)
            self._navigate(goal, now)
        elif abs(now.speed_m_s) <= _MOVING_M_S:
            # The navigator would drive on into what it cannot see, or refuse to move inside its margin.
            self._take_over(goal, now.pose)

    def _watch(self, goal: GoTo, sent: GoTo, now: Situation, dt_s: float) -> DriveState:
        state, off_rad = self._navigator.state(), self._off_path_rad(now.pose)
        if state is DriveState.DONE and math.dist(now.pose.xy_m, goal.xy_m) <= _REACHED_M:
            return state
        if state is not DriveState.BUSY:
            # A success can be that of a goal just replaced. A failure can be a map that has not grown yet.
            self._setbacks += 1
            waiting = state is DriveState.BLOCKED or _onto(now.area, goal) != goal
            self._sent, self._pause_s = None, waiting * self._setbacks * _PAUSE_S
        elif self._motion.update(now.pose, dt_s) > _STALL_S or (now.sensed and now.speed_m_s < -_MOVING_M_S):
            self._setbacks += 1
            self._drop_goal()
            if abs(off_rad) > _FACING_RAD:
                self._take_over(Turn(off_rad), now.pose)
        elif not self._has_room(now, 0.0):
            self._drop_goal()
            self._send(0.0, 0.0)
        elif math.dist(sent.xy_m, _onto(now.area, goal).xy_m) > _SAME_GOAL_M:
            self._navigate(goal, now)
        elif now.speed_m_s < _SLOW_M_S and abs(off_rad) > _FACING_AWAY_RAD:
            # DWB dithers, or reverses, when its path starts behind it.
            self._take_over(Turn(off_rad), now.pose)
        return DriveState.BUSY

    def _navigate(self, goal: GoTo, now: Situation) -> None:
        self._sent = target = _onto(now.area, goal)
        heading_rad = math.atan2(target.y_m - now.pose.y_m, target.x_m - now.pose.x_m)
        self._navigator.navigate(Pose(target.x_m, target.y_m, heading_rad))

    def _take_over(self, command: GoTo | Turn, pose: Pose) -> None:
        self._drop_goal()
        self._hand_back()
        self._driver.start(command, pose)
        self._rolling_out = True
        self._led_from_m = pose.xy_m if isinstance(command, GoTo) else None

    def _hand_back(self) -> None:
        if self._driver.state is DriveState.BUSY:
            self._send(0.0, 0.0)
        self._driver.halt()
        self._led_from_m = None

    def _drop_goal(self) -> None:
        self._sent = None
        self._navigator.cancel()

    def _has_room(self, now: Situation, spare_m: float) -> bool:
        """Whether the base, if told to stop a moment from now, would stop in time."""
        if not now.sensed:
            return True
        speed_m_s, radius_m = abs(now.speed_m_s), self._limits.radius_m + CELL_SLACK_M
        needed_m = speed_m_s**2 / (2 * self._limits.acceleration_m_s2) + speed_m_s * _REACTION_S + spare_m
        obstacles_m = now.pose.to_local(
            now.map.obstacles_near(now.pose.xy_m, needed_m + radius_m + RESOLUTION_M)
        )
        return min(float(free_run_m(obstacles_m, np.zeros(1), radius_m)[0]), now.seen_m) > needed_m

    def _is_hemmed_in(self, now: Situation) -> bool:
        reach_m = self._limits.radius_m + MARGIN_M + CELL_SLACK_M
        obstacles_m = now.pose.to_local(now.map.obstacles_near(now.pose.xy_m, reach_m + RESOLUTION_M))
        return now.sensed and bool((np.hypot(*obstacles_m.T) < reach_m).any())

    def _off_path_rad(self, pose: Pose) -> float:
        """From the heading to the path a little way on. It is 0 near the path's end, or with no path."""
        path_m = pose.to_local(self._navigator.path_m)
        if not len(path_m):
            return 0.0
        path_m = path_m[np.hypot(*path_m.T).argmin() :]
        distances_m = np.hypot(*path_m.T)
        if distances_m.max() < _SAME_GOAL_M:
            return 0.0
        x_m, y_m = path_m[(distances_m >= min(_AIM_M, distances_m.max())).argmax()]
        return math.atan2(y_m, x_m)


class _Stay:
    """How long the base has stayed within `within_m` of one place."""

    def __init__(self, within_m: float) -> None:
        self.time_s = 0.0
        self._within_m = within_m
        self._place_m = np.full(2, np.inf)

    def update(self, pose: Pose, dt_s: float) -> float:
        self.time_s += dt_s
        if math.dist(pose.xy_m, self._place_m) > self._within_m:
            self._place_m, self.time_s = pose.xy_m, 0.0
        return self.time_s


def _onto(area: Grid, goal: GoTo) -> GoTo:
    left, right, bottom, top = area.extent_m
    low_m, high_m = np.add((left, bottom), _AREA_EDGE_M), np.subtract((right, top), _AREA_EDGE_M)
    return GoTo(*goal.xy_m.clip(low_m, high_m).tolist())
