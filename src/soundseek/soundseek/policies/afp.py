"""The policy of "Sim2Real Transfer for Audio-Visual Navigation with Frequency-Adaptive Acoustic Field
Prediction", sections III-D and V: go to the field's peak, and stop when the peak is at the centre.
"""

import math

import numpy as np

from soundseek.estimate import FIELD_SIZE, FIELD_STEP_M
from soundseek.observation import Heard, Observation
from soundseek.orders import Command, DriveState, Ending, GoTo, Listen, SourceEstimate, Stop
from soundseek.planning import nearest_free
from soundseek.policies.base import Policy

# The paper gives up on an inaccessible goal after 5 s. A Stretch needs longer than that for a goal in plain
# reach, so the time runs from when the robot last came nearer.
GOAL_LIMIT_S = 5.0
_PROGRESS_M = 0.05
# The shipped network is wary of saying "here", and with no margin this policy would circle the source.
_CENTRE_WITHIN_DB = 2.5
_CENTRE_WITHIN_SHARE = 0.3  # of the field's range. A slope has its centre half way


class AfpPolicy(Policy):
    def __init__(self, toward_rad: float | None = None) -> None:
        super().__init__(toward_rad)
        self._goal: GoTo | None = None
        self._goal_db = -math.inf
        self._nearest_m = math.inf
        self._nearest_at_s = 0.0

    def peak_xy_m(self, heard: Heard) -> np.ndarray:
        """The goal that one window gives, in the head's frame."""
        return heard.estimate.peak_xy_m

    def at_centre(self, heard: Heard) -> bool:
        field_db = heard.estimate.field_db
        margin_db = min(_CENTRE_WITHIN_DB, _CENTRE_WITHIN_SHARE * np.ptp(field_db))
        return bool(field_db[FIELD_SIZE // 2, FIELD_SIZE // 2] >= field_db.max() - margin_db)

    def decide(self, observation: Observation) -> Command | None:
        halt = None
        if self._goal and (
            observation.drive is not DriveState.BUSY or self._overdue(self._goal, observation)
        ):
            self._goal, halt = None, Listen()
        heard = observation.heard
        if heard is None or not heard.estimate.heard:
            return halt
        if self._goal:
            return self._sample_goal(heard, observation) if heard.estimate.peak_db > self._goal_db else None
        # Between goals, the robot stands for a whole window.
        if not heard.still:
            return halt
        if self.at_centre(heard):
            source = SourceEstimate(heard.pose.xy_m, FIELD_STEP_M**2 * np.eye(2))
            return Stop(Ending.ARRIVED, "the field's peak is at its centre", source)
        return self._sample_goal(heard, observation)

    def _sample_goal(self, heard: Heard, observation: Observation) -> GoTo:
        self._goal = GoTo(*nearest_free(observation.map, heard.pose.to_world(self.peak_xy_m(heard))))
        self._goal_db = heard.estimate.peak_db
        self._nearest_m = math.dist(observation.pose.xy_m, self._goal.xy_m)
        self._nearest_at_s = observation.time_s
        return self._goal

    def _overdue(self, goal: GoTo, observation: Observation) -> bool:
        distance_m = math.dist(observation.pose.xy_m, goal.xy_m)
        if distance_m < self._nearest_m - _PROGRESS_M:
            self._nearest_m, self._nearest_at_s = distance_m, observation.time_s
        return observation.time_s - self._nearest_at_s > GOAL_LIMIT_S
