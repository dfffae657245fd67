"""The lidar and the depth camera: into a map, and on to the AFP node."""

from collections.abc import Callable
from typing import Any

import numpy as np
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo, Image, LaserScan

from soundseek.errors import SoundseekError
from soundseek.geometry import Pose
from soundseek.messages.convert import seconds
from soundseek.messages.sensors import info_topic_of
from soundseek.messages.surroundings import USE_EVERY_S, Surroundings
from soundseek.planning.mapping import Mapper
from soundseek.planning.occupancy import OccupancyMap
from soundseek.planning.safety import LOST_AFTER_S, Problem, Watchdog
from soundseek.vision.camera import Camera, DepthImage
from soundseek_msgs.msg import Depth
from soundseek_ros.convert import depth_message
from soundseek_ros.node import SENSOR, SoundseekNode
from soundseek_stretch.frames import Frames


class _Sensor:
    """A topic of which only the newest message is unpacked, five times a second at most."""

    def __init__(
        self, node: SoundseekNode, frames: Frames, kind: type, topic: str, use: Callable[[Any], None]
    ) -> None:
        self._frames, self._kind, self._topic, self._use = frames, kind, topic, use
        self._watchdog = Watchdog(node.steady_s)
        self._raw: bytes | None = None
        self._failure = ""
        node.collect(kind, topic, self._on_message, SENSOR, raw=True)

    def poll(self) -> list[Problem]:
        if self._raw is not None and not self._watchdog.alive("used", USE_EVERY_S):
            message, self._raw = deserialize_message(self._raw, self._kind), None
            try:
                if abs(seconds(message.header.stamp) - self._frames.time_s) > LOST_AFTER_S:
                    raise SoundseekError(
                        "no pose is known for its time: check the transforms, and the clocks"
                    )
                self._use(message)
                self._watchdog.feed("used")
            except SoundseekError as error:
                self._failure = f"cannot use {self._topic}: {error}"
        if self._watchdog.alive("used"):
            return []
        if self._watchdog.alive("came") and self._failure:
            return [Problem(self._failure)]
        return [
            Problem(f"nothing comes on {self._topic}: start that sensor, or correct the bridge's parameter")
        ]

    def _on_message(self, raw: bytes) -> None:
        self._raw = raw
        self._watchdog.feed("came")


class Senses:
    """An empty topic means that there is no such sensor."""

    def __init__(
        self, node: SoundseekNode, frames: Frames, scan_topic: str, depth_topic: str, radius_m: float
    ) -> None:
        self._surroundings = Surroundings(frames.tree, frames.world_frame, frames.base_frame, radius_m)
        self._info: CameraInfo | None = None
        self._info_topic = info_topic_of(depth_topic)
        self._sensors: list[_Sensor] = []
        # The first calls compile, which would pass for a lost bridge.
        Mapper().add_scan(Pose(0, 0), np.zeros(1), np.ones(1))
        Mapper().add_depth(Pose(0, 0), DepthImage(np.ones((4, 4), np.float32), Camera.level((4, 4))))
        if scan_topic:
            self._sensors.append(_Sensor(node, frames, LaserScan, scan_topic, self._surroundings.add_scan))
        if depth_topic:
            self._sensors.append(_Sensor(node, frames, Image, depth_topic, self._use_depth))
            self._depth_publisher = node.create_publisher(Depth, "depth", 10)
            node.collect(CameraInfo, self._info_topic, self._on_info, SENSOR)

    @property
    def map(self) -> OccupancyMap:
        return self._surroundings.mapper.map

    def poll(self) -> list[Problem]:
        return [problem for sensor in self._sensors for problem in sensor.poll()]

    def _on_info(self, info: CameraInfo) -> None:
        self._info = info

    def _use_depth(self, image: Image) -> None:
        if self._info is None:
            raise SoundseekError(f"nothing comes on {self._info_topic}")
        depth = self._surroundings.add_depth(image, (self._info.height, self._info.width), self._info.k)
        self._depth_publisher.publish(depth_message(depth, seconds(image.header.stamp)))
