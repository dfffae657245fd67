"""The way back to where a watch began."""

import math

from soundseek.geometry import Pose, wrap_angle
from soundseek.observation import Observation, shifted
from soundseek.orders import Command, DriveState, Ending, GoTo, Stop, Turn
from soundseek.planning import nearest_cell
from soundseek.planning.ways import REACH_M, Ways
from soundseek.policies import Policy

_HOME_WITHIN_M, _FACING_WITHIN_RAD = 0.3, math.radians(15)
_LAST_LEG_M = 1.0
_REPLAN_S = 1.0
_WAYPOINT_SLACK_M = 0.2


class HomingPolicy(Policy):
    def __init__(self, home: Pose, stand_off_m: float) -> None:
        super().__init__()
        self.home, self._stand_off_m = home, stand_off_m
        self._command: Command | None = None
        self._planned_s = -math.inf

    def follow_correction(self, before: Pose, after: Pose) -> None:
        self.home, self._planned_s = shifted(self.home, before, after), -math.inf

    def decide(self, observation: Observation) -> Command | None:
        pose, busy = observation.pose, observation.drive is DriveState.BUSY
        if isinstance(self._command, Turn):
            return None if busy else Stop(Ending.ARRIVED, "it is back where it stood")
        # The ears may sit well off the base's centre, which is what a GoTo takes there.
        got_there = self._command == GoTo(*self.home[:2]) and observation.drive is DriveState.DONE
        if got_there or (math.dist(pose[:2], self.home[:2]) < _HOME_WITHIN_M and not busy):
            off_rad = wrap_angle(self.home.yaw_rad - pose.yaw_rad)
            self._command = Turn(off_rad)
            return self._command if abs(off_rad) > _FACING_WITHIN_RAD else None
        if busy and observation.time_s < self._planned_s + _REPLAN_S:
            return None
        self._planned_s, goal_m = observation.time_s, self.home.xy_m
        if (away_m := math.dist(goal_m, pose.xy_m)) > _LAST_LEG_M:
            ways = Ways(observation.map, pose.xy_m, self._stand_off_m)
            if away_m < REACH_M and ways.reachable[ways.grid.cells_of(goal_m)]:
                goal_m = ways.waypoint_m(goal_m)
            elif ways.has_people:
                # The driver knows nothing of people, so the robot goes only as far as its own way leads.
                goal_m = ways.waypoint_m(nearest_cell(ways.grid, ways.reachable, goal_m))
                if math.dist(goal_m, pose.xy_m) < _WAYPOINT_SLACK_M:
                    return Stop(Ending.UNREACHABLE, "somebody may be in the way")
        if (
            busy
            and isinstance(self._command, GoTo)
            and math.dist(self._command.xy_m, goal_m) < _WAYPOINT_SLACK_M
        ):
            return None
        self._command = GoTo(*goal_m.tolist())
        return self._command
