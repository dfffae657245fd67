"""soundseek demo --policy examples/my_policy.py:FollowTheBearing"""

from soundseek.estimate import DISTANCES_M
from soundseek.observation import Observation
from soundseek.orders import Command, DriveState, Ending, GoTo, Stop
from soundseek.planning import nearest_free
from soundseek.policies import Policy


class FollowTheBearing(Policy):
    def decide(self, observation: Observation) -> Command | None:
        if observation.heard is None:  # no new window since the last call
            return None
        estimate, pose = observation.heard.estimate, observation.heard.pose
        if not estimate.heard:  # the window held only noise
            return None
        if estimate.distances[DISTANCES_M < 0.8].sum() > 0.7:
            return Stop(Ending.ARRIVED, "it sounds near")
        if observation.drive is DriveState.BUSY:
            return None
        return GoTo(*nearest_free(observation.map, pose.to_world(estimate.direction[:2])))
