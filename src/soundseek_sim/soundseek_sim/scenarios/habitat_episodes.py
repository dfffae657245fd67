"""Episodes from Habitat's files, on the meshes that they name."""

import gzip
import json
import math
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from soundseek.errors import InputError
from soundseek.geometry import Pose
from soundseek_sim.acoustics import EAR_HEIGHT_M, Source
from soundseek_sim.episodes import Episode, distance_m, open_floor
from soundseek_sim.scenes import Scene

MAX_BYTES = 1 << 30

# Habitat has y up and -z ahead. Meshes load with their x as it is.
_FROM_HABITAT = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]], float)
_ONE_STOREY_M = 0.5
_SOURCE_HEIGHT_M, _LEVEL_DB = 1.5, -24.0
_MOST_MOVED_M = 0.5


class Listed(NamedTuple):
    map: str
    start: Pose
    goal_xy_m: tuple[float, float]
    sound: str  # a file's name, or empty


def read_episodes(files: tuple[str, ...], maps: tuple[str, ...]) -> list[Listed]:
    """Those whose scene has the name of one of `maps`, and that stay on its lowest storey."""
    by_name = {Path(path).stem: path for path in maps}
    found = [entry for file in files for entry in _entries(Path(file))]
    known = [entry for entry in found if entry[0].map in by_name]
    if not known:
        names = ", ".join(sorted({entry.map for entry, _ in found})[:5]) or "nothing"
        raise InputError(files[0], f"give the meshes of its scenes with --map. It names {names}")
    floors_m: dict[str, float] = {}
    for entry, heights_m in known:
        floors_m[entry.map] = min(floors_m.get(entry.map, math.inf), *heights_m)
    level = (entry for entry, heights_m in known if max(heights_m) < floors_m[entry.map] + _ONE_STOREY_M)
    if not (listed := [entry._replace(map=by_name[entry.map]) for entry in level]):
        raise InputError(files[0], "none of its episodes stays on the lowest storey")
    return listed


def _entries(file: Path) -> Iterator[tuple[Listed, tuple[float, float]]]:
    try:
        with gzip.open(file) if file.suffix == ".gz" else file.open("rb") as stream:
            text = stream.read(MAX_BYTES + 1)
        if len(text) > MAX_BYTES:
            raise InputError(file, "it holds over 1 GB, which is the limit")
        for entry in json.loads(text)["episodes"]:
            start, goal = (
                _FROM_HABITAT @ xyz for xyz in (entry["start_position"], entry["goals"][0]["position"])
            )
            x, y, _ = _FROM_HABITAT @ Rotation.from_quat(entry["start_rotation"]).apply([0, 0, -1])
            sound = (entry.get("info") or {}).get("sound", "")
            listed = Listed(
                Path(entry["scene_id"]).stem,
                Pose(start[0], start[1], math.atan2(y, x)),
                tuple(goal[:2].tolist()),
                sound,
            )
            yield listed, (start[2], goal[2])
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError, LookupError, TypeError) as error:
        raise InputError(file, f"not a file of Habitat's episodes ({error!r})") from error


def episode_of(listed: Listed, scene: Scene, seed: int) -> Episode:
    """Habitat's agent is thinner than a Stretch, so each end moves to the nearest place that has room."""
    places_m = scene.grid.centres_of(*np.nonzero(open_floor(scene)))

    def with_room(xy_m: tuple[float, float]) -> np.ndarray:
        gaps_m = np.linalg.norm(places_m - xy_m, axis=1)
        if gaps_m.min() > _MOST_MOVED_M:
            raise InputError(
                scene.name, f"an episode's point {xy_m} is not on floor that a Stretch can reach"
            )
        return places_m[gaps_m.argmin()]

    start_m, goal_m = with_room(listed.start[:2]), with_room(listed.goal_xy_m)
    source = Source(goal_m[0], goal_m[1], _SOURCE_HEIGHT_M)
    hidden = not scene.in_sight(np.r_[start_m, EAR_HEIGHT_M], source.xyz_m)
    start = Pose(*start_m.tolist())._replace(yaw_rad=listed.start.yaw_rad)
    return Episode(start, source, _LEVEL_DB, distance_m(scene, goal_m, start_m), hidden, seed)
