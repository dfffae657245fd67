"""A building from a ROS map_server map."""

from difflib import get_close_matches
from pathlib import Path

import contourpy
import numpy as np
import shapely
import yaml
from PIL import Image
from scipy import ndimage

from soundseek.errors import InputError
from soundseek.geometry import Pose
from soundseek.support.files import within_limit
from soundseek_sim.materials import WOODEN_FURNITURE
from soundseek_sim.scenes.plan import MIN_FLOOR_M2, Block, raise_plan
from soundseek_sim.scenes.scene import Scene, check_side

MAX_PIXELS = 50_000_000
_REQUIRED = ("image", "resolution", "origin", "negate", "free_thresh")
# Savers write unknown cells as grey 205, and some then write a threshold under which that reads as free.
_UNKNOWN = 0.196
_STRAY_BEAM_M = 0.2
# A map has no heights. An island this small is taken for furniture, and the rest for walls.
_FURNITURE_ACROSS_M, _FURNITURE_TOP_M = 1.0, 0.75
_SMALLEST_BUILDING_M2 = 9.0


def load_ros_map(path: Path) -> Scene:
    free, resolution_m, origin = _read(path)
    width = max(1, round(_STRAY_BEAM_M / resolution_m))
    indoors = _indoors(path, ndimage.grey_opening(free, size=width), resolution_m)
    # SLAM leaves wide margins round a building.
    [(rows, columns)] = ndimage.find_objects(indoors.view(np.uint8))
    indoors, corner = indoors[rows, columns], np.array([columns.start, rows.start])
    check_side(str(path), max(indoors.shape) * resolution_m)
    generator = contourpy.contour_generator(z=np.pad(indoors, 1), line_type=contourpy.LineType.Separate)
    rings = [
        shapely.Polygon(origin.to_world((corner + line - 0.5) * resolution_m))
        for line in generator.lines(0.5)
    ]
    outline, *islands = sorted(rings, key=lambda ring: -ring.area)
    walls, furniture = [], []
    for island in islands:
        if 2 * shapely.minimum_bounding_radius(island) < _FURNITURE_ACROSS_M:
            box = island.buffer(resolution_m / 4, join_style="mitre").oriented_envelope
            furniture.append(Block(box, _FURNITURE_TOP_M, WOODEN_FURNITURE))
        else:
            walls.append(island.exterior)
    floor = shapely.Polygon(outline.exterior, walls).simplify(min(resolution_m, 0.06))
    return raise_plan(str(path), floor, furniture)


def _read(path: Path) -> tuple[np.ndarray, float, Pose]:
    try:
        meta = yaml.safe_load(within_limit(path, 1).read_bytes())
    except yaml.YAMLError as error:
        raise InputError(path, f"not valid YAML: {' '.join(str(error).split())}") from error
    if missing := [key for key in _REQUIRED if not isinstance(meta, dict) or meta.get(key) is None]:
        raise InputError(path, f"not a whole map_server map: it lacks {', '.join(missing)}")
    for key in set(map(str, meta)) - {"mode"}:
        if get_close_matches(key.lower(), ["mode"], cutoff=0.7):
            raise InputError(path, f"it has the key {key}. Is that mode?")
    if (mode := str(meta.get("mode", "trinary")).lower()) not in ("trinary", "scale", "raw"):
        raise InputError(path, f"its mode is {mode}, and must be trinary, scale or raw")
    try:
        resolution_m, threshold = float(meta["resolution"]), float(meta["free_thresh"])
        origin, negate = Pose(*map(float, meta["origin"])), bool(int(meta["negate"]))
    except (TypeError, ValueError) as error:
        raise InputError(
            path, "resolution, free_thresh, negate and origin [x, y, yaw] must be numbers"
        ) from error
    if not (0.001 <= resolution_m <= 1 and np.isfinite(origin).all()):
        raise InputError(path, "the origin must be finite, and the resolution from 0.001 to 1 m a pixel")
    grey, opaque = _pixels(path, path.parent / str(meta["image"]).replace("\\", "/"))
    below = min(threshold, _UNKNOWN)
    free = grey < 100 * below if mode == "raw" else grey < 255 * below if negate else grey > 255 * (1 - below)
    return (free & opaque)[::-1].astype(np.uint8), resolution_m, origin


def _pixels(path: Path, image_path: Path) -> tuple[np.ndarray, np.ndarray]:
    try:
        with Image.open(image_path) as image:
            if image.width * image.height > MAX_PIXELS:
                raise InputError(path, f"its image has over {MAX_PIXELS:,} pixels, which is the limit")
            if image.mode.startswith("I"):
                return np.asarray(image, np.float32) / 257, np.array(True)
            if image.mode == "L" and "transparency" not in image.info:
                return np.asarray(image), np.array(True)
            colours = np.asarray(image.convert("RGBA"))
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(path, f"cannot read its image {image_path}: {error}") from error
    return colours[..., :3].mean(axis=-1, dtype=np.float32), colours[..., 3] == 255


def _indoors(path: Path, free: np.ndarray, resolution_m: float) -> np.ndarray:
    """The largest free region, but for the white paper round a drawn plan."""
    regions, count = ndimage.label(free)
    areas_m2 = np.bincount(regions.ravel())[1:] * resolution_m**2
    if areas_m2.max(initial=0) < MIN_FLOOR_M2:
        raise InputError(path, "it has no free space. Check negate, free_thresh and resolution")
    rim = np.concatenate([regions[0], regions[-1], regions[:, 0], regions[:, -1]])
    enclosed_m2 = areas_m2 * (np.bincount(rim, minlength=count + 1)[1:] < 0.9 * len(rim))
    return regions == 1 + (enclosed_m2 if enclosed_m2.max() >= _SMALLEST_BUILDING_M2 else areas_m2).argmax()
