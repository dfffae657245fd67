"""From ROS messages to the core's types. rclpy's messages and a bag's have the same fields."""

import math
from typing import Any

import numpy as np

from soundseek.audio.windows import Block
from soundseek.errors import InputError
from soundseek.geometry import Pose
from soundseek.messages.transforms import TransformTree
from soundseek.vision.camera import Camera, DepthImage

EARS_FRAME = "ears"


def seconds(stamp: Any) -> float:
    return stamp.sec + stamp.nanosec * 1e-9


def block_of(audio: Any) -> Block:
    if len(audio.left) != len(audio.right):
        raise InputError("audio", "the left and the right ear have different numbers of samples")
    samples = np.stack([np.asarray(audio.left), np.asarray(audio.right)])
    return Block(samples, audio.rate_hz, audio.first_sample, seconds(audio.header.stamp))


def depth_of(depth: Any) -> DepthImage:
    shape = (depth.rows, depth.columns)
    camera = Camera(shape, np.reshape(depth.intrinsics, (3, 3)), np.reshape(depth.mount, (4, 4)))
    return DepthImage(np.reshape(depth.depth_m, shape), camera)


def pose_of(pose: Any) -> Pose:
    q = pose.orientation
    yaw_rad = math.atan2(2 * (q.w * q.z + q.x * q.y), 1 - 2 * (q.y**2 + q.z**2))
    return Pose(pose.position.x, pose.position.y, yaw_rad)


def add_transform(tree: TransformTree, stamped: Any, static: bool) -> str | None:
    """Add a TransformStamped. Its child frame, if it told something new."""
    t, q = stamped.transform.translation, stamped.transform.rotation
    parent, child = stamped.header.frame_id.lstrip("/"), stamped.child_frame_id.lstrip("/")
    row = (t.x, t.y, t.z, q.x, q.y, q.z, q.w)
    return child if tree.add(parent, child, seconds(stamped.header.stamp), row, static) else None
