"""Samples of one source: what arrives, what the camera sees, and the field round each listener."""

import math

import numpy as np

from soundseek.errors import InputError
from soundseek.estimate import FIELD_POINTS_M
from soundseek.geometry import Pose
from soundseek_sim.acoustics import Source
from soundseek_sim.acoustics.builtin import TracedAcoustics
from soundseek_sim.scenes import Scene

SAMPLES_PER_SOURCE = 40
_CLEARANCE_M = 0.2
_JITTER_M = 0.04  # moves listeners off the lattice of places
_AT_EAR_HEIGHT_SHARE = 0.3  # of sources
_LOWEST_EARS_M = 1.0
_FARTHEST_DEPTH_M = 65  # as far as 16 bits of millimetres reach
# Listeners are spread evenly over these spans of path. Near ones teach when to stop, so they are many.
_SPANS_M = np.array([0.45, 0.9, 1.4, 2.0, 2.8, 4.0, 6.0, 9.0, 13.0, 22.0])


def standing_room(scene: Scene) -> np.ndarray:
    """The places (n, 2) where a listener or a source may stand, 0.1 m apart."""
    rows, columns = np.nonzero(scene.clearance_m[::2, ::2] >= _CLEARANCE_M + 0.05)
    if not len(rows):
        raise InputError(scene.name, "there is no room for a robot to stand. Check its units")
    return scene.grid.centres_of(2 * rows, 2 * columns)


def random_source(
    rng: np.random.Generator, scene: Scene, places_m: np.ndarray, ear_height_m: float
) -> Source:
    height_m = (
        rng.normal(ear_height_m, 0.1) if rng.random() < _AT_EAR_HEIGHT_SHARE else rng.uniform(0.15, 2.0)
    )
    x_m, y_m = places_m[rng.integers(len(places_m))]
    directivity = rng.choice([0, rng.uniform(0.3, 1)])
    return Source(x_m, y_m, min(height_m, scene.ceiling_m - 0.2), rng.uniform(-math.pi, math.pi), directivity)


def random_poses(
    rng: np.random.Generator, acoustics: TracedAcoustics, places_m: np.ndarray, count: int
) -> list[Pose]:
    spans = np.searchsorted(_SPANS_M, acoustics.path_m(places_m))
    odds = (spans < len(_SPANS_M)) / np.bincount(spans)[spans]
    xy_m = places_m[rng.choice(len(places_m), count, p=odds / odds.sum())] + rng.uniform(
        -_JITTER_M, _JITTER_M, (count, 2)
    )
    return [
        Pose(x_m, y_m, yaw)
        for (x_m, y_m), yaw in zip(xy_m.tolist(), rng.uniform(-math.pi, math.pi, count), strict=True)
    ]


def field_points(scene: Scene, poses: list[Pose]) -> tuple[np.ndarray, np.ndarray]:
    """Each pose's 9 x 9 points in the world, and which of them are in the open at the height of ears."""
    xy_m = np.reshape([pose.to_world(FIELD_POINTS_M) for pose in poses], (-1, *FIELD_POINTS_M.shape))
    return xy_m, scene.top_m[scene.grid.cells_of(xy_m)] < _LOWEST_EARS_M


def take_samples(scene: Scene, acoustics: TracedAcoustics, poses: list[Pose]) -> dict[str, np.ndarray]:
    """The arrays that a data set stores, a row for each pose. docs/training.md lists them."""
    points_m, free = field_points(scene, poses)
    energy_db, peak_db = (
        np.where(free, label, np.nan).astype(np.float16) for label in acoustics.levels_db(points_m)
    )
    pose_rows = np.array(poses)
    depth_m = np.stack([scene.depth(pose).depth_m for pose in poses])
    return {
        "pose": pose_rows.astype(np.float32),
        "source": np.tile(np.array(acoustics.source, np.float32), (len(poses), 1)),
        "arrivals": acoustics.arrivals(pose_rows[:, :2]),
        "energy_db": energy_db,
        "peak_db": peak_db,
        "depth_mm": np.where(depth_m < _FARTHEST_DEPTH_M, depth_m * 1000 + 0.5, 0).astype(np.uint16),
    }
