"""The policy of "Sim2Real Transfer for Audio-Visual Navigation with Frequency-Adaptive Acoustic Field
Prediction", sections III-D and V: go to the field's peak, and stop when the peak is at the centre.
"""

import math

import numpy as np

from soundseek.estimate import FIELD_SIZE, FIELD_STEP_M
from soundseek.observation import Observation, PlacedEstimate
from soundseek.orders import Command, DriveState, Ending, GoTo, Listen, SourceEstimate, Stop
from soundseek.planning import nearest_free
from soundseek.policies import Policy

# The paper gives up on an inaccessible goal after 5 s. A Stretch needs longer than that for a goal in plain
# reach, so the time runs from when the robot last came nearer.
GOAL_LIMIT_S = 5.0
_PROGRESS_M = 0.05  # the least that counts as nearer
# A network that is unsure of distance seldom puts the very top at the centre, and the robot would drive to
# and fro past the source for ever. So the centre counts as the peak unless the field's rim is louder by this
# share of the field's range. For a distant source the field is a slope, and that share is 0.5.
_RIM_MARGIN_SHARE = 0.15


class AfpPolicy(Policy):
    def __init__(self, toward_rad: float | None = None) -> None:
        super().__init__(toward_rad)
        self._goal: GoTo | None = None
        self._goal_db = -math.inf
        self._nearest_m = math.inf
        self._nearest_at_s = 0.0

    def peak_xy_m(self, placed: PlacedEstimate) -> np.ndarray:
        """The goal that one window gives, in the head's frame. At the centre, it means arrival."""
        field_db = placed.estimate.field_db
        rim_db = max(field_db[[0, -1]].max(), field_db[:, [0, -1]].max())
        on_peak = field_db[FIELD_SIZE // 2, FIELD_SIZE // 2] > rim_db - _RIM_MARGIN_SHARE * np.ptp(field_db)
        return np.zeros(2) if on_peak else placed.estimate.peak_xy_m

    def decide(self, observation: Observation) -> Command | None:
        halt = None
        if self._goal and (
            observation.drive is not DriveState.BUSY or self._overdue(self._goal, observation)
        ):
            self._goal, halt = None, Listen()
        placed = observation.heard
        if placed is None or not placed.estimate.heard:
            return halt
        if self._goal:
            return self._sample_goal(placed, observation) if placed.estimate.peak_db > self._goal_db else None
        # Between goals, the robot stands for a whole window.
        if not placed.still:
            return halt
        if not self.peak_xy_m(placed).any():
            source = SourceEstimate(placed.pose.xy_m, FIELD_STEP_M**2 * np.eye(2))
            return Stop(Ending.ARRIVED, "the field's peak is at its centre", source)
        return self._sample_goal(placed, observation)

    def _sample_goal(self, placed: PlacedEstimate, observation: Observation) -> GoTo:
        self._goal = GoTo(*nearest_free(observation.map, placed.pose.to_world(self.peak_xy_m(placed))))
        self._goal_db = placed.estimate.peak_db
        self._nearest_m = math.dist(observation.pose.xy_m, self._goal.xy_m)
        self._nearest_at_s = observation.time_s
        return self._goal

    def _overdue(self, goal: GoTo, observation: Observation) -> bool:
        distance_m = math.dist(observation.pose.xy_m, goal.xy_m)
        if distance_m < self._nearest_m - _PROGRESS_M:
            self._nearest_m, self._nearest_at_s = distance_m, observation.time_s
        return observation.time_s - self._nearest_at_s > GOAL_LIMIT_S


class StrictAfpPolicy(AfpPolicy):
    """With no margin at the centre, as in the paper. It suits a network that readily puts its peak there."""

    def peak_xy_m(self, placed: PlacedEstimate) -> np.ndarray:
        return placed.estimate.peak_xy_m
