"""Carry out commands: as velocities for a real base, or as the benchmark's steps. Both follow one Route."""

import math
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from soundseek.geometry import Pose, wrap_angle
from soundseek.orders import Command, DriveState, GoTo, Turn
from soundseek.planning import ROBOT_RADIUS_M
from soundseek.planning.occupancy import OccupancyMap
from soundseek.planning.route import Route

STEP_M = 0.25
STEP_RAD = math.radians(10)
STEP_S = 0.25

_HEADINGS_RAD = np.radians(np.arange(-180, 180, 3))


@dataclass(frozen=True)
class Limits:
    """What a base can do. The defaults are a Stretch's."""

    radius_m: float = ROBOT_RADIUS_M
    speed_m_s: float = 0.26
    acceleration_m_s2: float = 0.12
    turn_rate_rad_s: float = 0.6
    turn_acceleration_rad_s2: float = 0.75  # the wheels' acceleration, 0.16 m from the centre

    def approach(
        self, velocity: tuple[float, float], wanted: tuple[float, float], dt_s: float
    ) -> tuple[float, float]:
        """The speed and turn rate nearest to `wanted` that the base reaches from `velocity` in `dt_s`."""
        speed, rate = velocity
        speed += _clip(_clip(wanted[0], self.speed_m_s) - speed, self.acceleration_m_s2 * dt_s)
        rate += _clip(_clip(wanted[1], self.turn_rate_rad_s) - rate, self.turn_acceleration_rad_s2 * dt_s)
        return speed, rate


STRETCH = Limits()


class Driver:
    """The state of the command in hand. A new command replaces it."""

    def __init__(self, radius_m: float) -> None:
        self.state = DriveState.DONE
        self._radius_m = radius_m
        self._route: Route | None = None
        self._turn_left_rad = 0.0
        self._yaw_rad = 0.0

    @property
    def path_m(self) -> np.ndarray:
        """What is left of the planned path, as (n, 2)."""
        return self._route.path_m if self._route else np.zeros((0, 2))

    def start(self, command: Command, pose: Pose) -> None:
        self._route = Route(command.xy_m, self._radius_m) if isinstance(command, GoTo) else None
        self._turn_left_rad = command.angle_rad if isinstance(command, Turn) else 0.0
        self._yaw_rad = pose.yaw_rad
        self.state = DriveState.BUSY if isinstance(command, GoTo | Turn) else DriveState.DONE

    def _check(self, pose: Pose, floor: OccupancyMap, within_m: float, within_rad: float) -> None:
        if self.state is not DriveState.BUSY:
            return
        if self._route:
            self._route.update(pose, floor)
            if self._route.remaining_m < within_m:
                self._end(DriveState.DONE if self._route.reaches_goal else DriveState.BLOCKED)
            return
        self._turn_left_rad -= wrap_angle(pose.yaw_rad - self._yaw_rad)
        self._yaw_rad = pose.yaw_rad
        if abs(self._turn_left_rad) <= within_rad:
            self._end(DriveState.DONE)

    def _end(self, state: DriveState) -> None:
        self.state, self._route = state, None


class VelocityDriver(Driver):
    """Call `velocity` at about 20 Hz. It asks for no more speed than the room ahead lets the base shed."""

    STALL_S = 12.0  # longer than half a turn on the spot

    def __init__(self, limits: Limits = STRETCH) -> None:
        super().__init__(limits.radius_m)
        self._limits = limits
        self._velocity = (0.0, 0.0)
        self._anchor_m = np.full(2, np.inf)
        self._stalled_s = 0.0

    def start(self, command: Command, pose: Pose) -> None:
        if not (self._route and isinstance(command, GoTo)):
            self._stalled_s = 0.0
        super().start(command, pose)

    def halt(self) -> None:
        """Drop the command, and note that the base was told to stand at once."""
        self._end(DriveState.DONE)
        self._velocity = (0.0, 0.0)

    def velocity(
        self, pose: Pose, floor: OccupancyMap, dt_s: float, seen_m: float = math.inf
    ) -> tuple[float, float]:
        """The speed in m/s and turn rate in rad/s for the next `dt_s`. With no command, they ramp to zero.

        `seen_m` is how far ahead the floor is known to be there.
        """
        self._check(pose, floor, within_m=0.1, within_rad=math.radians(3))
        wanted = (0.0, 0.0)
        if self._route:
            wanted = self._follow(self._route, pose, seen_m)
        elif self.state is DriveState.BUSY:
            wanted = (0.0, self._turn_rate(self._turn_left_rad))
        if self.state is DriveState.BUSY:
            self._watch_for_stall(pose, dt_s)
        self._velocity = self._limits.approach(self._velocity, wanted, dt_s)
        return self._velocity

    def _follow(self, route: Route, pose: Pose, seen_m: float) -> tuple[float, float]:
        off_rad = route.steer_rad(_HEADINGS_RAD, run_m=0.15)
        if off_rad is None:
            return 0.0, 0.0
        # The 0.8 leaves room for the delay between a command and the wheels.
        room_m = min(route.remaining_m, route.room_ahead_m, seen_m)
        speed = math.sqrt(2 * 0.8 * self._limits.acceleration_m_s2 * room_m)
        aligned = max(0.0, 1 - (off_rad / math.radians(50)) ** 2)
        return min(speed, self._limits.speed_m_s * aligned), self._turn_rate(off_rad)

    def _turn_rate(self, off_rad: float) -> float:
        return _clip(2 * off_rad, math.sqrt(1.4 * self._limits.turn_acceleration_rad_s2 * abs(off_rad)))

    def _watch_for_stall(self, pose: Pose, dt_s: float) -> None:
        self._stalled_s += dt_s
        place = pose.xy_m if self._route else np.array([self._turn_left_rad, 0])
        if math.dist(place, self._anchor_m) > 0.1:
            self._anchor_m, self._stalled_s = place, 0.0
        elif self._stalled_s > self.STALL_S:
            self._end(DriveState.BLOCKED)


class Action(IntEnum):
    """Habitat's four, and a step spent standing."""

    STOP = 0
    FORWARD = 1
    LEFT = 2
    RIGHT = 3
    WAIT = 4


class StepDriver(Driver):
    """At each step, call `check`, then `start` if there is a new command, then `action`."""

    STALL_STEPS = 40

    def __init__(self, radius_m: float = ROBOT_RADIUS_M) -> None:
        super().__init__(radius_m)
        self._turns = 0

    def check(self, pose: Pose, floor: OccupancyMap) -> None:
        """Bring `state` up to date."""
        self._check(pose, floor, within_m=0.8 * STEP_M, within_rad=STEP_RAD / 2 + 1e-6)

    def action(self, pose: Pose, floor: OccupancyMap) -> Action:
        self.check(pose, floor)
        if self.state is not DriveState.BUSY:
            return Action.WAIT
        if not self._route:
            return Action.LEFT if self._turn_left_rad > 0 else Action.RIGHT
        off_rad = self._route.steer_rad(np.arange(-17, 19) * STEP_RAD, run_m=STEP_M)
        self._turns += 1
        if off_rad is None or self._turns > self.STALL_STEPS:
            self._turns = 0
            self._end(DriveState.BLOCKED)
            return Action.WAIT
        if off_rad == 0:
            self._turns = 0
            return Action.FORWARD
        return Action.LEFT if off_rad > 0 else Action.RIGHT


def _clip(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))
