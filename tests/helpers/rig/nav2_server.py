"""A double of Nav2, on whichever nav2_msgs is on its path, with the habits seen in version 1.3.13.

It drives on if its client or its navigator dies. Its costmap follows the map a second late. It does not get
going while its path starts behind it. Spin publishes where nobody listens, as Hello Robot launches it.

/nav2_double/behaviour takes: drive, inactive, reject, abort, succeed_early, succeed_once, recover,
foreign_goal, and `dead NAME` for one of SERVERS, which like a killed program stays in the graph.
"""

import math
from collections import deque
from functools import partial

from action_msgs.srv import CancelGoal
from geometry_msgs.msg import Twist
from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from nav2_msgs.action import NavigateToPose, Spin
from nav_msgs.msg import OccupancyGrid, Odometry, Path
from rclpy.action import ActionClient
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_msgs.msg import String

from rig.world import MAP_FROM_ODOM, STEP_S
from soundseek.geometry import Pose
from soundseek.messages.convert import pose_of
from soundseek_ros.actions import serve
from soundseek_ros.convert import grid_of, pose_message, twist_message
from soundseek_ros.node import LATCHED, SoundseekNode, run

SERVERS = ("bt_navigator", "controller_server", "planner_server", "behavior_server")


class Nav2Double(SoundseekNode):
    def __init__(self):
        super().__init__("nav2_double")
        self.behaviour, self.pose, self.extent_m = "drive", Pose(0, 0), (0, 0, 0, 0)
        self.navigation = self.spin = self.path_end_m = self.map = self.costmap = None
        self.maps = deque(maxlen=round(1 / STEP_S))
        self.velocity = self.create_publisher(Twist, "/stretch/cmd_vel", 10)
        self.spin_velocity = self.create_publisher(Twist, "/cmd_vel", 10)
        self.plans = self.create_publisher(Path, "/plan", 1)
        self.costmaps = self.create_publisher(OccupancyGrid, "/global_costmap/costmap", LATCHED)
        self.events = self.create_publisher(String, "/nav2_double/events", 100)
        self.create_subscription(String, "/nav2_double/behaviour", self.on_behaviour, LATCHED)
        self.create_subscription(OccupancyGrid, "/map", partial(setattr, self, "map"), LATCHED)
        self.create_subscription(Odometry, "/odom", self.on_odometry, 1)
        for name in SERVERS:
            service, group = f"/{name}/get_state", ReentrantCallbackGroup()
            self.create_service(GetState, service, self.state_of(name), callback_group=group)
        self.create_service(CancelGoal, "/follow_path/_action/cancel_goal", self.on_cancel_following)
        self.stranger = ActionClient(self, NavigateToPose, "/navigate_to_pose")
        self.servers = [
            serve(self, NavigateToPose, "/navigate_to_pose", self.accepts, self.on_navigate),
            serve(self, Spin, "/spin", self.accepts, partial(setattr, self, "spin")),
        ]

    def note(self, event):
        self.events.publish(String(data=event))

    def lives(self, name):
        return self.behaviour != f"dead {name}"

    def on_behaviour(self, message):
        if message.data == "foreign_goal" != self.behaviour:
            self.stranger.send_goal_async(self.navigation.handle.request)
        elif self.behaviour == "foreign_goal" != message.data and self.navigation:
            self.end(succeeded=False)
        self.behaviour = message.data
        self.note(f"behaviour {message.data}")

    def state_of(self, name):
        async def answer(_, response):
            if not self.lives(name):
                await Future()
            active = self.behaviour != "inactive"
            response.current_state.id = State.PRIMARY_STATE_ACTIVE if active else State.PRIMARY_STATE_INACTIVE
            return response

        return answer

    def accepts(self, _):
        self.note("goal")
        return self.behaviour not in ("inactive", "reject")

    def on_navigate(self, goal):
        if self.navigation:
            self.note("preempted")
            self.navigation.finish(NavigateToPose.Result(), succeeded=False)
        self.navigation = goal
        target = goal.handle.request.pose
        self.plans.publish(Path(poses=[pose_message(self.pose, 0, "map"), target]))

    def on_cancel_following(self, _, response):
        self.stop_following()
        return response

    def on_odometry(self, message):
        odometry = pose_of(message.pose.pose)
        self.pose = Pose(*MAP_FROM_ODOM.to_world(odometry.xy_m), odometry.yaw_rad + MAP_FROM_ODOM.yaw_rad)
        if self.map is not None:
            self.maps.append(self.map)
        if self.maps and self.maps[0] is not self.costmap:
            self.costmap, self.extent_m = self.maps[0], grid_of(self.maps[0]).extent_m
            self.costmaps.publish(self.costmap)
        if self.navigation and self.lives("bt_navigator"):
            self.navigate(self.navigation.handle)
        if self.path_end_m is not None and self.lives("controller_server"):
            ahead_m, left_m = self.pose.to_local(self.path_end_m)
            off_rad = math.atan2(left_m, ahead_m)
            self.velocity.publish(twist_message(0.26 * (abs(off_rad) < 0.5), 1.5 * off_rad * (ahead_m > 0)))
        if self.spin:
            self.spin_velocity.publish(twist_message(0, 1.0))

    def navigate(self, handle):
        goal = handle.request.pose
        x_m, y_m, _ = pose_of(goal.pose)
        left, right, bottom, top = self.extent_m
        if goal.header.frame_id != "map" or not (left < x_m < right and bottom < y_m < top):
            self.note("off the map")
            self.end(succeeded=False)
        elif handle.is_cancel_requested or self.behaviour == "abort":
            self.end(succeeded=False)
        elif self.behaviour == "succeed_once":
            self.behaviour = "drive"
            self.end(succeeded=True)
        elif math.dist(self.pose.xy_m, (x_m, y_m)) < (0.96 if self.behaviour == "succeed_early" else 0.25):
            self.end(succeeded=True)
        else:
            recoveries = 5 * (self.behaviour == "recover")
            handle.publish_feedback(NavigateToPose.Feedback(number_of_recoveries=recoveries))
            self.path_end_m = x_m, y_m

    def stop_following(self):
        if self.path_end_m is not None and self.lives("controller_server"):
            self.velocity.publish(Twist())
        self.path_end_m = None

    def end(self, succeeded):
        self.stop_following()
        self.navigation.finish(NavigateToPose.Result(), succeeded)
        self.navigation = None


if __name__ == "__main__":
    run(Nav2Double)
