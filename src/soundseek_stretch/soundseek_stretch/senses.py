"""The lidar and the depth camera: into a map, and on to the AFP node."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo, Image, LaserScan

from soundseek.errors import SoundseekError
from soundseek.geometry import Pose
from soundseek.messages.convert import EARS_FRAME, seconds
from soundseek.messages.sensors import info_topic_of
from soundseek.messages.surroundings import USE_EVERY_S, Surroundings
from soundseek.planning.floor import SeenFloor
from soundseek.planning.mapping import Mapper
from soundseek.planning.occupancy import OccupancyMap
from soundseek.planning.safety import LOST_AFTER_S, Problem, Watchdog
from soundseek.vision.camera import Camera, DepthImage
from soundseek_msgs.msg import Depth
from soundseek_ros.convert import depth_message
from soundseek_ros.node import SENSOR, SoundseekNode
from soundseek_stretch.frames import Frames
from soundseek_stretch.preview import ScanPreview
from soundseek_stretch.settings import Settings

_STILL_HEAD_RAD = 0.05


class _Sensor:
    """A topic of which only the newest message is unpacked, five times a second at most."""

    def __init__(
        self,
        node: SoundseekNode,
        frames: Frames,
        kind: type,
        topic: str,
        use: Callable[[Any], None],
        unusable: Callable[[Any], None] = lambda _: None,
    ) -> None:
        self._unusable = unusable
        self._frames, self._kind, self._topic, self._use = frames, kind, topic, use
        self._watchdog = Watchdog(node.steady_s)
        self._raw: bytes | None = None
        self._failure = ""
        node.inbox.collect(kind, topic, self._on_message, SENSOR, raw=True)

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
                self._unusable(message)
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

    def __init__(self, node: SoundseekNode, frames: Frames, settings: Settings) -> None:
        self._frames, self._settings = frames, settings
        self._surroundings = Surroundings(
            frames.tree, frames.world_frame, frames.base_frame, settings.radius_m
        )
        self._floor = SeenFloor(settings.radius_m)
        self._floor_in_view = self._relocated = False
        self._info: CameraInfo | None = None
        self._info_topic = info_topic_of(settings.depth_topic)
        self._sensors: list[_Sensor] = []
        # The first calls compile, which would pass for a lost bridge.
        Mapper().add_scan(Pose(0, 0), np.zeros(1), np.ones(1))
        Mapper().add_depth(Pose(0, 0), DepthImage(np.ones((4, 4), np.float32), Camera.level((4, 4))))
        if settings.scan_topic:
            self._preview = ScanPreview(node, frames)
            self._sensors.append(
                _Sensor(node, frames, LaserScan, settings.scan_topic, self._use_scan, self._preview.show)
            )
        if settings.depth_topic:
            self._sensors.append(_Sensor(node, frames, Image, settings.depth_topic, self._use_depth))
            self._depth_publisher = node.create_publisher(Depth, "depth", 10)
            node.inbox.collect(CameraInfo, self._info_topic, self._on_info, SENSOR)

    @property
    def map(self) -> OccupancyMap:
        return self._surroundings.mapper.map

    @property
    def sees_floor(self) -> bool:
        """Whether the camera looks at the floor just ahead, or need not."""
        return self._floor_in_view or not self._settings.checks_floor

    def seen_m(self, base: Pose) -> float:
        """How far ahead the floor is known to be there."""
        return self._floor.run_m(base) if self._settings.checks_floor else math.inf

    def poll(self) -> list[Problem]:
        # What was seen from a wrong pose, or during the jump to the right one, would stand as walls.
        if self._frames.relocated != self._relocated:
            self._relocated = self._frames.relocated
            self._surroundings.mapper, self._floor = Mapper(), SeenFloor(self._settings.radius_m)
        problems = [problem for sensor in self._sensors for problem in sensor.poll()]
        if problems or self.sees_floor or self._settings.moves_head:
            return problems
        advice = "tilt it down, or where there is no drop, set only_seen_floor to false"
        return [
            Problem(f"the camera does not see the floor just ahead of the base: {advice}", needs_person=True)
        ]

    def _on_info(self, info: CameraInfo) -> None:
        self._info = info

    def _use_scan(self, scan: LaserScan) -> None:
        self._surroundings.add_scan(scan)
        self._preview.hide()

    def _use_depth(self, image: Image) -> None:
        if self._info is None:
            raise SoundseekError(f"nothing comes on {self._info_topic}")
        frames, time_s = self._frames, seconds(image.header.stamp)
        # The head's transform lags, and a floor placed a few degrees off is a wall or a drop.
        now, before = (
            frames.in_base(image.header.frame_id.lstrip("/"), time_s - s) for s in (0, USE_EVERY_S)
        )
        if np.abs(now - before).max() > _STILL_HEAD_RAD:
            self._floor_in_view = False
            return
        depth = self._surroundings.add_depth(image, (self._info.height, self._info.width), self._info.k)
        self._floor.add(frames.pose_at(EARS_FRAME, time_s), depth)
        self._floor_in_view = self._floor.in_view(frames.pose_at(frames.base_frame, time_s))
        self._depth_publisher.publish(depth_message(depth, time_s))
