"""Scans and depth images as drivers send them, made into what the mapper takes."""

import math

import numpy as np
from numpy.typing import ArrayLike

from soundseek.errors import InputError
from soundseek.vision.camera import DEFAULT_SHAPE, Camera, DepthImage

# REP 118: the type of a pixel, and its unit in metres.
_ENCODINGS = {"16UC1": ("u2", 0.001), "mono16": ("u2", 0.001), "32FC1": ("f4", 1.0)}
# A pixel's bytes, and which of them is green or luma.
_BRIGHTNESS = {
    "mono8": (1, 0),
    "rgb8": (3, 1),
    "bgr8": (3, 1),
    "rgba8": (4, 1),
    "bgra8": (4, 1),
    "yuv422_yuy2": (2, 0),
}


def decode_depth(
    data: ArrayLike, shape: tuple[int, int], step: int, encoding: str, big_endian: bool
) -> tuple[np.ndarray, float]:
    """A view of an Image's pixels, and their unit in metres."""
    if encoding not in _ENCODINGS:
        raise InputError("depth image", f"its encoding is {encoding}, not one of {', '.join(_ENCODINGS)}")
    code, unit_m = _ENCODINGS[encoding]
    kind = np.dtype((">" if big_endian else "<") + code)
    raw = _bytes_of("depth image", data, shape, step, kind.itemsize)
    return np.ndarray(shape, kind, raw, strides=(step, kind.itemsize)), unit_m


def decode_grey(data: ArrayLike, shape: tuple[int, int], step: int, encoding: str) -> np.ndarray:
    """A colour or grey Image's brightness, as bytes."""
    if encoding not in _BRIGHTNESS:
        raise InputError("image", f"its encoding is {encoding}, not one of {', '.join(_BRIGHTNESS)}")
    size, offset = _BRIGHTNESS[encoding]
    return np.ndarray(
        shape, np.uint8, _bytes_of("image", data, shape, step, size), offset, (step, size)
    ).copy()


def _bytes_of(name: str, data: ArrayLike, shape: tuple[int, int], step: int, pixel_bytes: int) -> np.ndarray:
    raw = np.asarray(data, np.uint8)
    if not raw.size or raw.size != shape[0] * step or step < shape[1] * pixel_bytes:
        raise InputError(name, f"{raw.size} bytes do not make {shape[0]} x {shape[1]} pixels")
    return raw


def info_topic_of(image_topic: str) -> str:
    """Drivers publish an image's CameraInfo beside it."""
    return f"{image_topic.rpartition('/')[0]}/camera_info"


def small_depth(pixels: np.ndarray, unit_m: float, camera: Camera, body_radius_m: float) -> DepthImage:
    """Every few pixels, in metres, less those that show the robot itself. The camera may lie on its side."""
    if pixels.shape != camera.shape or not np.linalg.det(camera.intrinsics) > 0:
        raise InputError("depth image", "its camera_info is for another size, or is not calibrated")
    stride = math.ceil(min(camera.shape) / min(DEFAULT_SHAPE))
    depth_m = pixels[::stride, ::stride].astype(np.float32) * np.float32(unit_m)
    depth_m[~np.isfinite(depth_m)] = 0
    small = Camera(depth_m.shape, camera.intrinsics / [[stride], [stride], [1]], camera.mount)
    floor_m = small.rays()[..., :2] * depth_m[..., None] + camera.mount[:2, 3].astype(np.float32)
    depth_m[(floor_m**2).sum(axis=-1) < body_radius_m**2] = 0
    return DepthImage(depth_m, small)


def level_scan(
    angles_rad: np.ndarray, ranges_m: ArrayLike, limits_m: tuple[float, float], mount: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Angles from the base's heading, however the lidar is turned or flipped, and ranges by REP 117."""
    x, y = mount[:2, :2] @ np.stack([np.cos(angles_rad), np.sin(angles_rad)])
    ranges = np.array(ranges_m, float)
    ranges[(ranges < limits_m[0]) | ((ranges > limits_m[1]) & np.isfinite(ranges))] = np.nan
    return np.arctan2(y, x), ranges
