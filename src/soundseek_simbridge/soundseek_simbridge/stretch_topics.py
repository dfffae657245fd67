"""The topics and services of a Stretch 2 or 3: its driver's, its lidar's and its camera's."""

import math
from functools import lru_cache, partial

import numpy as np
from control_msgs.action import FollowJointTrajectory
from geometry_msgs.msg import TransformStamped, Twist
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image, JointState, LaserScan
from std_msgs.msg import Bool, String
from std_srvs.srv import SetBool, Trigger
from tf2_msgs.msg import TFMessage

from soundseek.geometry import Pose
from soundseek.messages.transforms import matrix_of, matrix_of_pose
from soundseek.planning.floor import DRIVING_HEAD_RAD
from soundseek.vision.camera import Camera, DepthImage
from soundseek_ros.actions import ServedGoal, serve
from soundseek_ros.convert import header, packed, pose_message, transform_message, twist_message
from soundseek_ros.node import LATCHED, NEWEST
from soundseek_sim.sensors import stretch_camera

_OPTICAL_FRAME = "camera_depth_optical_frame"
_HEAD_JOINTS = ("joint_head_pan", "joint_head_tilt")
_HEAD_RAD_S = 1.0
_camera_at = lru_cache(maxsize=2)(stretch_camera)
CAMERA = stretch_camera()
# The lidar faces backward, so its scan from -pi to pi starts straight ahead.
SCAN_ANGLES_RAD = np.radians(np.arange(0, 360, 0.5))
_LASER = matrix_of((0, 0, 0.17), (0, 0, math.pi))
_SCAN_RANGE_M = (0.15, 12.0)
_TWIST_TIMEOUT_S = 0.5


class StretchTopics:
    """Like the real driver, it starts in position mode, which moves joints and drops velocities."""

    def __init__(self, node: Node) -> None:
        self.mode = "position"
        self.runstopped = False
        self.homed = True
        self.joints = {"wrist_extension": 0.0, "joint_lift": 0.23}
        self.head_rad = self.head_goal_rad = DRIVING_HEAD_RAD
        self._time_s = self._head_s = 0.0
        self._twist_s, self._twist = -math.inf, (0.0, 0.0)
        kinds = {
            "/tf": TFMessage,
            "/odom": Odometry,
            "/mode": String,
            "/is_runstopped": Bool,
            "/is_homed": Bool,
            "/stretch/joint_states": JointState,
            "/scan_filtered": LaserScan,
            "/camera/depth/image_rect_raw": Image,
            "/camera/depth/camera_info": CameraInfo,
        }
        self._publish = {
            topic: node.create_publisher(kind, topic, 10).publish for topic, kind in kinds.items()
        }
        mounts = {"base_footprint": np.eye(4), "laser": _LASER}
        node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(
            TFMessage(
                transforms=[transform_message("base_link", name, 0, mount) for name, mount in mounts.items()]
            )
        )
        node.create_subscription(Twist, "/stretch/cmd_vel", self._on_twist, NEWEST)
        node.create_service(SetBool, "/runstop", self._on_runstop)
        for mode in ("navigation", "position", "trajectory"):
            node.create_service(Trigger, f"/switch_to_{mode}_mode", partial(self._on_switch, mode))
        action = "/stretch_controller/follow_joint_trajectory"
        self._server = serve(node, FollowJointTrajectory, action, lambda _: True, self._on_trajectory)

    @property
    def camera(self) -> Camera:
        return _camera_at(*self.head_rad)

    @property
    def wanted(self) -> tuple[float, float]:
        """The speed and turn rate that the wheels are told."""
        fresh = self._time_s - self._twist_s < _TWIST_TIMEOUT_S
        return self._twist if fresh and self.mode == "navigation" and not self.runstopped else (0.0, 0.0)

    def publish_state(self, time_s: float, pose: Pose, velocity: tuple[float, float]) -> None:
        self._time_s = time_s
        transform = transform_message("odom", "base_link", time_s, matrix_of_pose(pose))
        self._publish["/tf"](TFMessage(transforms=[transform, self.move_head(time_s)]))
        odometry = Odometry(header=transform.header, child_frame_id="base_link")
        odometry.pose.pose, odometry.twist.twist = (
            pose_message(pose, time_s, "odom").pose,
            twist_message(*velocity),
        )
        self._publish["/odom"](odometry)
        self._publish["/mode"](String(data="runstopped" if self.runstopped else self.mode))
        self._publish["/is_runstopped"](Bool(data=self.runstopped))
        self._publish["/is_homed"](Bool(data=self.homed))
        self._publish["/stretch/joint_states"](
            JointState(header=header(time_s, ""), name=list(self.joints), position=list(self.joints.values()))
        )

    def move_head(self, time_s: float) -> TransformStamped:
        """Bring the head up to this time, and return its camera's transform."""
        if self.head_rad != self.head_goal_rad:
            most_rad, head_rad = _HEAD_RAD_S * (time_s - self._head_s), np.array(self.head_rad)
            pan_rad, tilt_rad = np.clip(self.head_goal_rad, head_rad - most_rad, head_rad + most_rad).tolist()
            self.head_rad = pan_rad, tilt_rad
        self._head_s = time_s
        return transform_message("base_link", _OPTICAL_FRAME, time_s, self.camera.mount)

    def publish_scan(self, time_s: float, ranges_m: np.ndarray) -> None:
        """`ranges_m` are at SCAN_ANGLES_RAD from the base's heading."""
        step_rad = float(SCAN_ANGLES_RAD[1])
        scan = LaserScan(header=header(time_s, "laser"), angle_min=-math.pi, angle_increment=step_rad)
        scan.angle_max = math.pi - step_rad
        scan.range_min, scan.range_max = _SCAN_RANGE_M
        scan.ranges = packed(np.where(ranges_m < scan.range_max, ranges_m, np.inf))
        self._publish["/scan_filtered"](scan)

    def publish_depth(self, time_s: float, depth: DepthImage) -> None:
        """`depth` is that of `camera`."""
        stamp, (rows, columns) = header(time_s, _OPTICAL_FRAME), CAMERA.shape
        millimetres = np.where((depth.depth_m > 0) & (depth.depth_m < 65), 1000 * depth.depth_m, 0).astype(
            "<u2"
        )
        image = Image(header=stamp, height=rows, width=columns, encoding="16UC1", step=2 * columns)
        image.data = packed(millimetres.view(np.uint8), "B")
        self._publish["/camera/depth/camera_info"](
            CameraInfo(header=stamp, height=rows, width=columns, k=CAMERA.intrinsics.ravel())
        )
        self._publish["/camera/depth/image_rect_raw"](image)

    def _on_twist(self, twist: Twist) -> None:
        if self.mode == "navigation" and not self.runstopped:
            self._twist_s, self._twist = self._time_s, (twist.linear.x, twist.angular.z)

    def _on_trajectory(self, goal: ServedGoal) -> None:
        """It knows only the head, and like the real one, it reports success before that has arrived."""
        trajectory = goal.handle.request.trajectory
        obeyed = self.mode == "position" and tuple(trajectory.joint_names) == _HEAD_JOINTS
        if obeyed:
            self.head_goal_rad = tuple(trajectory.points[-1].positions)
        goal.finish(FollowJointTrajectory.Result(), succeeded=obeyed)

    def _on_runstop(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self.runstopped, response.success = request.data, True
        return response

    def _on_switch(self, mode: str, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self.mode, response.success = mode, True
        return response
