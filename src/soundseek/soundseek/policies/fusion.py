"""The default policy: drive toward the belief, listening on the way, and stop on what motion confirms."""

import math

import numpy as np

from soundseek.geometry import Grid, Pose, wrap_angle
from soundseek.observation import Observation
from soundseek.orders import Command, DriveState, Ending, GoTo, Listen, SourceEstimate, Stop, Turn
from soundseek.planning import nearest_free
from soundseek.policies import Policy
from soundseek.policies.stopping import ARRIVAL_M, ArrivalJudge
from soundseek.tracking.belief import Belief, Posterior
from soundseek.tracking.spot import Spot

STAND_OFF_M = 0.6

_LEAST_STEP_M = 0.3
_APPROACH_M = 2.2
_ORBIT_RAD = math.radians(60)
_FACING_RAD = math.radians(20)
_RETHINK_S = 1.0  # on the way, unless there is news sooner
_DEAF_RUN_M = 1.5
_SETTLED = 0.8
_SETTLING_HEADINGS = 4
_FAR_POWER = 1.0
_KEPT_GOAL_ODDS = 0.5


class FusionPolicy(Policy):
    def __init__(self, toward_rad: float | None = None) -> None:
        super().__init__(toward_rad)
        self._belief = Belief(toward_rad)
        self._posterior: Posterior | None = None
        self._command: Command = Listen()
        self._target_m: np.ndarray | None = None
        self._blocked_m: list[np.ndarray] = []
        self._listened_at_m = self._sent_at_m = np.zeros(2)
        self._settling_turns = 0
        self._side = 1
        self._judge = ArrivalJudge(self._belief)
        self._due_s = -math.inf
        self._faced_at: Spot | None = None

    @property
    def source(self) -> SourceEstimate | None:
        return self._posterior.source if self._posterior else None

    @property
    def belief(self) -> tuple[Grid, np.ndarray] | None:
        return (self._posterior.arrivals.grid, self._posterior.probability) if self._posterior else None

    def decide(self, observation: Observation) -> Command | None:
        if observation.drive is not DriveState.BUSY:
            # A goal that took the robot nowhere is as good as blocked.
            stuck = (
                observation.drive is DriveState.BLOCKED
                or math.dist(observation.pose.xy_m, self._sent_at_m) < 0.02
            )
            if stuck and isinstance(self._command, GoTo):
                self._blocked_m = [*self._blocked_m[-7:], self._command.xy_m]
                self._side = -self._side
            self._command = Listen()
        command = self._choose(observation)
        if command is None or command == self._command:
            return None
        if not isinstance(self._command, GoTo):
            self._sent_at_m = observation.pose.xy_m
        self._command = command
        return command

    def _choose(self, observation: Observation) -> Command | None:
        placed, pose = observation.heard, observation.pose
        if placed is None:
            return None
        if placed.estimate.heard and self._belief.add(placed, observation.map):
            self._due_s = observation.time_s
        if not self._belief.spots:
            return None
        if placed.estimate.heard or placed.still:
            self._listened_at_m = pose.xy_m
        elif math.dist(pose.xy_m, self._listened_at_m) > _DEAF_RUN_M:
            return Listen()  # only standing tells a sound that has ended from one that the motors mask
        if isinstance(self._command, Turn) or (
            isinstance(self._command, GoTo) and observation.time_s < self._due_s
        ):
            return None
        self._due_s = observation.time_s + _RETHINK_S
        self._posterior = posterior = self._belief.posterior(observation.map, pose.xy_m)
        if self._judge.has_arrived(posterior):
            return self._finish(posterior.source, pose, placed.still)
        if len(self._belief.spots) == 1 and (turn := self._settling_turn(posterior, pose)):
            return turn if placed.estimate.heard else None
        return self._go(posterior, observation, placed.estimate.heard)

    def _finish(self, source: SourceEstimate, pose: Pose, still: bool) -> Command:
        """Face the source, and hear it once more standing."""
        x_m, y_m = pose.to_local(source.xy_m)
        if (
            abs(off_rad := math.atan2(y_m, x_m)) > _FACING_RAD
            and self._faced_at is not self._belief.spots[-1]
        ):
            self._faced_at = self._belief.spots[-1]
            return Turn(off_rad)
        if not still:
            return Listen()
        return Stop(Ending.ARRIVED, "heard from several places, the source is within 1 m", source)

    def _settling_turn(self, posterior: Posterior, pose: Pose) -> Turn | None:
        """Ears mix up front and back, and a turn tells them apart. It goes toward the likelier."""
        if self._settling_turns >= _SETTLING_HEADINGS:
            return None
        bearings_rad = posterior.arrivals.bearing_rad
        best_rad = float(bearings_rad.flat[posterior.probability.argmax()])
        agreeing = posterior.probability[np.cos(bearings_rad - best_rad) > 0.7].sum()
        if agreeing >= _SETTLED and self._belief.spots[0].headings > 1:
            return None
        self._settling_turns += 1
        off_rad = wrap_angle(best_rad - pose.yaw_rad)
        return Turn(math.copysign(np.clip(abs(off_rad), math.radians(30), math.radians(60)), off_rad))

    def _go(self, posterior: Posterior, observation: Observation, sounding: bool) -> Command | None:
        arrivals, pose = posterior.arrivals, observation.pose
        goal_m = self._target_m = self._target(posterior, pose)
        cell = arrivals.grid.cells_of(goal_m)
        distance_m = arrivals.distance_m[cell]
        if distance_m < ARRIVAL_M and not sounding:
            return Listen()
        if distance_m < min(_APPROACH_M, 1.2 * math.dist(goal_m, pose.xy_m) + 0.3):
            # One place tells the bearing but hardly the distance, so the first step goes straight on.
            if len(self._belief.spots) == 1 and posterior.within(STAND_OFF_M) < 0.5:
                step_m = max(distance_m - STAND_OFF_M, _LEAST_STEP_M)
                goal_m = pose.xy_m + (goal_m - pose.xy_m) * step_m / max(distance_m, _LEAST_STEP_M)
            else:
                goal_m = self._beside(goal_m, observation)
        goal_m = nearest_free(observation.map, goal_m)
        if (
            isinstance(self._command, GoTo)
            and math.dist(self._command.xy_m, goal_m) < 0.1 + 0.05 * distance_m
        ):
            return None
        return GoTo(*goal_m)

    def _target(self, posterior: Posterior, pose: Pose) -> np.ndarray:
        """The likeliest cell, apart from where the robot could not get to."""
        grid, points_m = posterior.arrivals.grid, posterior.arrivals.points_m
        # A bearing's mass is spread over more cells the farther out it lies.
        worth = posterior.probability * (np.linalg.norm(points_m - pose.xy_m, axis=-1) + 0.5) ** _FAR_POWER
        for blocked_m in self._blocked_m:
            worth[np.linalg.norm(points_m - blocked_m, axis=-1) < 1.0] *= 0.05
        if self._target_m is not None:
            cell = grid.cells_of(self._target_m)
            if (
                worth[cell] > _KEPT_GOAL_ODDS * worth.max()
                and posterior.arrivals.distance_m[cell] > _APPROACH_M
            ):
                return self._target_m
        return points_m.reshape(-1, 2)[worth.argmax()]

    def _beside(self, source_m: np.ndarray, observation: Observation) -> np.ndarray:
        """A point on a circle round the source. Passing by keeps the robot clear, and gives parallax."""
        here_m = observation.pose.xy_m
        toward_robot = Pose(source_m[0], source_m[1], math.atan2(*(here_m - source_m)[::-1]))
        misses_m = {}
        for side in (self._side, -self._side):
            point_m = toward_robot.to_world(
                STAND_OFF_M * np.array([math.cos(_ORBIT_RAD), side * math.sin(_ORBIT_RAD)])
            )
            misses_m[side] = (math.dist(nearest_free(observation.map, point_m), point_m), point_m)
        if misses_m[self._side][0] > misses_m[-self._side][0] + 0.1:
            self._side = -self._side
        return misses_m[self._side][1]
