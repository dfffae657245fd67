"""A double of Nav2, on whichever nav2_msgs is on its path. It drives on if its client dies.

/nav2_double/behaviour takes: drive, inactive, reject, abort, succeed_early, recover, foreign_goal.
"""

import math

from geometry_msgs.msg import Twist
from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from nav2_msgs.action import NavigateToPose, Spin
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.action import ActionClient
from std_msgs.msg import String

from rig.world import MAP_FROM_ODOM
from soundseek.geometry import Pose, wrap_angle
from soundseek.messages.convert import pose_of
from soundseek_ros.actions import serve
from soundseek_ros.convert import grid_of, twist_message
from soundseek_ros.node import LATCHED, SoundseekNode, run


class Nav2Double(SoundseekNode):
    def __init__(self):
        super().__init__("nav2_double")
        self.behaviour, self.pose, self.extent_m = "drive", Pose(0, 0), (0, 0, 0, 0)
        self.navigation = self.spin = None
        self.velocity = self.create_publisher(Twist, "/stretch/cmd_vel", 10)
        self.events = self.create_publisher(String, "/nav2_double/events", 100)
        self.create_subscription(String, "/nav2_double/behaviour", self.on_behaviour, LATCHED)
        self.create_subscription(OccupancyGrid, "/map", self.on_map, LATCHED)
        self.create_subscription(Odometry, "/odom", self.on_odometry, 1)
        self.create_service(GetState, "/bt_navigator/get_state", self.on_get_state)
        self.stranger = ActionClient(self, NavigateToPose, "/navigate_to_pose")
        self.servers = [
            serve(self, NavigateToPose, "/navigate_to_pose", self.accepts, self.on_navigate),
            serve(self, Spin, "/spin", self.accepts, self.on_spin),
        ]

    def note(self, event):
        self.events.publish(String(data=event))

    def on_behaviour(self, message):
        if message.data == "foreign_goal" != self.behaviour:
            self.stranger.send_goal_async(self.navigation.handle.request)
        elif self.behaviour == "foreign_goal" != message.data and self.navigation:
            self.navigation = self.end(self.navigation, NavigateToPose.Result(), succeeded=False)
        self.behaviour = message.data
        self.note(f"behaviour {message.data}")

    def on_map(self, message):
        self.extent_m = grid_of(message).extent_m

    def on_get_state(self, _, response):
        active = self.behaviour != "inactive"
        response.current_state.id = State.PRIMARY_STATE_ACTIVE if active else State.PRIMARY_STATE_INACTIVE
        return response

    def accepts(self, _):
        self.note("goal")
        return self.behaviour not in ("inactive", "reject")

    def on_navigate(self, goal):
        if self.navigation:
            self.note("preempted")
            self.navigation.finish(NavigateToPose.Result(), succeeded=False)
        self.navigation = goal

    def on_spin(self, goal):
        self.note("spin")
        self.spin, self.yaw_rad = goal, self.pose.yaw_rad + goal.handle.request.target_yaw

    def on_odometry(self, message):
        odometry = pose_of(message.pose.pose)
        self.pose = Pose(*MAP_FROM_ODOM.to_world(odometry.xy_m), odometry.yaw_rad + MAP_FROM_ODOM.yaw_rad)
        if self.navigation and self.spin:
            self.note("fight")
        if self.navigation and (succeeded := self.navigate(self.navigation.handle)) is not None:
            self.navigation = self.end(self.navigation, NavigateToPose.Result(), succeeded)
        if self.spin:
            off_rad = wrap_angle(self.yaw_rad - self.pose.yaw_rad)
            if self.spin.handle.is_cancel_requested or abs(off_rad) < 0.05:
                self.spin = self.end(self.spin, Spin.Result(), True)
            else:
                self.velocity.publish(twist_message(0, 1.5 * off_rad))

    def navigate(self, handle):
        goal = handle.request.pose
        x_m, y_m, _ = pose_of(goal.pose)
        left, right, bottom, top = self.extent_m
        if goal.header.frame_id != "map" or not (left < x_m < right and bottom < y_m < top):
            self.note("off the map")
            return False
        ahead_m, left_m = self.pose.to_local((x_m, y_m))
        if handle.is_cancel_requested or self.behaviour == "abort":
            return False
        if math.hypot(ahead_m, left_m) < (0.96 if self.behaviour == "succeed_early" else 0.25):
            return True
        handle.publish_feedback(
            NavigateToPose.Feedback(number_of_recoveries=5 * (self.behaviour == "recover"))
        )
        off_rad = math.atan2(left_m, ahead_m)
        self.velocity.publish(twist_message(0.26 * (abs(off_rad) < 0.5), 1.5 * off_rad))
        return None

    def end(self, goal, result, succeeded):
        self.velocity.publish(Twist())
        goal.finish(result, succeeded)


if __name__ == "__main__":
    run(Nav2Double)
