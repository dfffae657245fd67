"""The goal, the source and the belief, as standard messages that RViz shows."""

import numpy as np
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import OccupancyGrid

from soundseek.geometry import Pose
from soundseek.orders import SourceEstimate
from soundseek.policies.seek import Seek
from soundseek_ros.convert import grid_message, pose_message
from soundseek_ros.node import LATCHED, SoundseekNode


def source_message(source: SourceEstimate, time_s: float, frame: str) -> PoseWithCovarianceStamped:
    place = pose_message(Pose(*source.xy_m), time_s, frame)
    message = PoseWithCovarianceStamped(header=place.header)
    message.pose.pose = place.pose
    message.pose.covariance = np.pad(source.covariance_m2.astype(float), (0, 4)).ravel()
    return message


class Display:
    def __init__(self, node: SoundseekNode) -> None:
        self._node = node
        self._goal = node.create_publisher(PoseStamped, "goal", LATCHED)
        self._source = node.create_publisher(PoseWithCovarianceStamped, "source", LATCHED)
        self._belief = node.create_publisher(OccupancyGrid, "belief", LATCHED)

    def show(self, seek: Seek, source: SourceEstimate | None, frame: str) -> None:
        time_s = self._node.now_s()
        if seek.goal:
            self._goal.publish(pose_message(Pose(seek.goal.x_m, seek.goal.y_m), time_s, frame))
        if source:
            self._source.publish(source_message(source, time_s, frame))
        if self._belief.get_subscription_count() and (belief := seek.policy.belief):
            grid, probability = belief
            # 99 and 100 have colours of their own in RViz's costmap scheme.
            self._belief.publish(
                grid_message(grid, np.rint(98 * probability / probability.max()), time_s, frame)
            )
