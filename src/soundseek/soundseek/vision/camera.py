"""A depth image, with what it takes to place its pixels round the robot."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

# The camera of the AudioGoal task.
DEFAULT_VIEW_RAD = math.pi / 2
DEFAULT_HEIGHT_M = 1.25
DEFAULT_SHAPE = (128, 128)


@dataclass(frozen=True, eq=False)
class Camera:
    """A pinhole and its mount.

    `intrinsics` is CameraInfo's 3 x 3 K. `mount` is the 4 x 4 transform from the optical frame (z forward,
    x right, y down) to the robot's: level, with x ahead and its origin on the floor.
    """

    shape: tuple[int, int]
    intrinsics: np.ndarray
    mount: np.ndarray

    @classmethod
    def level(
        cls,
        shape: tuple[int, int] = DEFAULT_SHAPE,
        view_rad: float = DEFAULT_VIEW_RAD,
        height_m: float = DEFAULT_HEIGHT_M,
    ) -> "Camera":
        """An upright camera that looks straight ahead, with `view_rad` from its left edge to its right."""
        rows, columns = shape
        focal = columns / 2 / math.tan(view_rad / 2)
        intrinsics = np.array([[focal, 0, (columns - 1) / 2], [0, focal, (rows - 1) / 2], [0, 0, 1]])
        mount = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, height_m], [0, 0, 0, 1]])
        return cls(shape, intrinsics, mount)

    def rays(self, stride: int = 1) -> np.ndarray:
        """For every `stride`th pixel, the step in the robot's frame that one metre of depth makes."""
        if stride not in self._rays_by_stride:
            self._rays_by_stride[stride] = self._cast(stride)
        return self._rays_by_stride[stride]

    @cached_property
    def _rays_by_stride(self) -> dict[int, np.ndarray]:
        return {}

    def _cast(self, stride: int) -> np.ndarray:
        rows, columns = (np.arange(0, size, stride)[:, None] for size in self.shape)
        steps = (self.mount[:3, :3] @ np.linalg.inv(self.intrinsics)).T
        by_row = (rows * steps[1] + steps[2]).astype(np.float32)
        return by_row[:, None] + (columns * steps[0]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class DepthImage:
    """Metres along the optical axis (REP 118). A pixel that is not positive and finite holds no reading."""

    depth_m: np.ndarray
    camera: Camera

    def points_m(self, stride: int = 1) -> np.ndarray:
        """What every `stride`th pixel sees, as (n, 3) in the robot's frame."""
        if stride not in self._points_m:  # the map, the floor and hearing all ask
            depth_m = self.depth_m[::stride, ::stride].ravel()
            valid = np.flatnonzero(np.isfinite(depth_m) & (depth_m > 0))
            depth_m, rays = depth_m[valid], self.camera.rays(stride).reshape(-1, 3).take(valid, axis=0)
            points_m = rays.astype(np.result_type(rays, depth_m), copy=False)
            for axis, origin_m in enumerate(self.camera.mount[:3, 3].astype(np.float32)):
                points_m[:, axis] = points_m[:, axis] * depth_m + origin_m  # quicker than along rows of three
            self._points_m[stride] = points_m
        return self._points_m[stride]

    @cached_property
    def _points_m(self) -> dict[int, np.ndarray]:
        return {}
