"""A robot's scans and depth images, placed by its transforms: into a map, and round the ears."""

from typing import Any

import numpy as np

from soundseek.errors import SoundseekError
from soundseek.geometry import Pose
from soundseek.messages.convert import EARS_FRAME, seconds
from soundseek.messages.sensors import decode_depth, level_scan, small_depth
from soundseek.messages.transforms import TransformTree, floor_pose, matrix_of_pose
from soundseek.planning.mapping import Mapper
from soundseek.vision.camera import Camera, DepthImage

USE_EVERY_S = 0.19  # a sensor's message is skipped if it comes sooner than this after the last one used


class Surroundings:
    def __init__(self, tree: TransformTree, world_frame: str, base_frame: str, radius_m: float) -> None:
        self.mapper = Mapper()
        self._tree, self._world, self._base, self._radius_m = tree, world_frame, base_frame, radius_m

    def add_scan(self, scan: Any) -> None:
        """A LaserScan."""
        base, mount = self._placed(scan.header)
        angles_rad = scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))
        angles_rad, ranges_m = level_scan(angles_rad, scan.ranges, (scan.range_min, scan.range_max), mount)
        if not (ranges_m > 0).any():
            raise SoundseekError("it holds no reading")
        x_m, y_m = base.to_world(mount[:2, 3])
        self.mapper.add_scan(Pose(x_m, y_m, base.yaw_rad), angles_rad, ranges_m)

    def add_depth(self, image: Any, shape: tuple[int, int], intrinsics: Any) -> DepthImage:
        """An Image, with its CameraInfo's size and K. Returns it as seen from the floor under the ears."""
        base, mount = self._placed(image.header)
        camera = Camera(shape, np.reshape(intrinsics, (3, 3)), mount)
        pixels, unit_m = decode_depth(
            image.data, (image.height, image.width), image.step, image.encoding, bool(image.is_bigendian)
        )
        depth = small_depth(pixels, unit_m, camera, self._radius_m)
        self.mapper.add_depth(base, depth)
        ears = self._tree.lookup(self._base, EARS_FRAME, seconds(image.header.stamp))
        from_ears = np.linalg.solve(matrix_of_pose(floor_pose(ears)), mount)
        return DepthImage(depth.depth_m, Camera(depth.camera.shape, depth.camera.intrinsics, from_ears))

    def _placed(self, header: Any) -> tuple[Pose, np.ndarray]:
        time_s = seconds(header.stamp)
        mount = self._tree.lookup(self._base, header.frame_id.lstrip("/"), time_s)
        return floor_pose(self._tree.lookup(self._world, self._base, time_s)), mount
