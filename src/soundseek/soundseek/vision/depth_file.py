"""Depth images as people save them."""

from pathlib import Path

import numpy as np
from PIL import Image

from soundseek.errors import InputError
from soundseek.vision.camera import DEFAULT_HEIGHT_M, DEFAULT_VIEW_RAD, Camera, DepthImage

MAX_PIXELS = 20_000_000
_PLAUSIBLE_M = (0.1, 60)  # a median depth outside this means that the unit is wrong


def load_depth(
    path: Path, view_rad: float = DEFAULT_VIEW_RAD, height_m: float = DEFAULT_HEIGHT_M
) -> DepthImage:
    """A level camera's PNG, TIFF or .npy. As in REP 118, integers are millimetres and floats metres."""
    values = _pixels(path)
    if values.ndim != 2 or values.dtype.kind not in "uif" or values.dtype.itemsize == 1:
        raise InputError(
            path, "not a depth image: it needs one channel, of 16-bit millimetres or float metres"
        )
    depth_m = values.astype(np.float32) * np.float32(1 if values.dtype.kind == "f" else 0.001)
    readings_m = depth_m[np.isfinite(depth_m) & (depth_m > 0)]
    if not len(readings_m):
        raise InputError(path, "it holds no reading")
    if not _PLAUSIBLE_M[0] <= (typical_m := np.median(readings_m)) <= _PLAUSIBLE_M[1]:
        cause = f"its median reads as {typical_m:.3g} m. Floats must be metres, and integers millimetres"
        raise InputError(path, cause)
    return DepthImage(depth_m, Camera.level(depth_m.shape, view_rad, height_m))


def _pixels(path: Path) -> np.ndarray:
    if not path.is_file():
        raise InputError(path, "no such file")
    try:
        image = np.load(path, mmap_mode="r") if path.suffix.lower() == ".npy" else Image.open(path)
        if np.prod(image.size) > MAX_PIXELS:
            raise InputError(path, f"it has over {MAX_PIXELS:,} pixels, which is the limit")
        return np.squeeze(np.asarray(image))
    except (OSError, ValueError, EOFError, Image.DecompressionBombError) as error:
        raise InputError(path, "cannot read it as a depth image; give PNG, TIFF or .npy") from error
