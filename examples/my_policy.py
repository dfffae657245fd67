"""soundseek demo --policy examples/my_policy.py:FollowTheBearing"""

from soundseek.estimate import DISTANCES_M
from soundseek.observation import Observation
from soundseek.orders import Command, DriveState, Ending, GoTo, Stop
from soundseek.planning import nearest_free
from soundseek.policies import Policy


class FollowTheBearing(Policy):
    def decide(self, observation: Observation) -> Command | None:
        placed = observation.heard
        if placed is None or not placed.estimate.heard:
            return None
        if placed.estimate.distances[DISTANCES_M < 0.8].sum() > 0.7:
            return Stop(Ending.ARRIVED, "it sounds near")
        if observation.drive is DriveState.BUSY:
            return None
        return GoTo(*nearest_free(observation.map, placed.pose.to_world(placed.estimate.direction[:2])))
