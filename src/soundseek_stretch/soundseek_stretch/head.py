"""The head of a Stretch 2 or 3, through its ROS driver."""

from control_msgs.action import FollowJointTrajectory
from rclpy.action import ActionClient
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from soundseek.planning.floor import DRIVING_HEAD_RAD
from soundseek_ros.node import SoundseekNode


class StretchHead:
    def __init__(self, node: SoundseekNode, namespace: str) -> None:
        name = f"{namespace}/stretch_controller/follow_joint_trajectory"
        self._client = ActionClient(node, FollowJointTrajectory, name)

    def look_down(self) -> None:
        """The driver reports success up to 30 degrees early, so the camera has to tell when it is done."""
        point = JointTrajectoryPoint(positions=list(DRIVING_HEAD_RAD))
        trajectory = JointTrajectory(joint_names=["joint_head_pan", "joint_head_tilt"], points=[point])
        self._client.send_goal_async(FollowJointTrajectory.Goal(trajectory=trajectory))
