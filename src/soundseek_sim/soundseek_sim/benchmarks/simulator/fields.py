"""How fast we and the SoundSpaces engine make whole samples, and how far the two fields agree.

The engine follows the recipe of Chen et al. (2024): one response for each of a field's 81 points.
"""

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from soundseek.geometry import Pose
from soundseek_sim.acoustics import EAR_HEIGHT_M
from soundseek_sim.acoustics.builtin import TracedAcoustics
from soundseek_sim.acoustics.engine import EngineAcoustics
from soundseek_sim.acoustics.synthesis import synthesise
from soundseek_sim.heads import Head
from soundseek_sim.samples import (
    SAMPLES_PER_SOURCE,
    field_points,
    random_poses,
    random_source,
    standing_room,
    take_samples,
)
from soundseek_sim.scenes import Scene
from soundseek_sim.soundscape import WINDOW_SAMPLES, play_looped

ENGINE_RATE_HZ = 44100
# The engine's 500 rays miss some far points altogether, so fields are floored this far under their peak.
_RANGE_DB = 60.0


class Window(NamedTuple):
    """One pose's fields, each as (energy and peak, 9, 9) in dB, and NaN inside walls."""

    path_m: float
    ours_db: np.ndarray
    engine_db: np.ndarray
    engine_again_db: np.ndarray
    our_sample_s: float
    engine_sample_s: float


def compare_fields(
    scene: Scene, head: Head, sound: np.ndarray, rng: np.random.Generator, count: int
) -> Iterator[Window]:
    """One source: we take all its samples, and the engine the first `count`. Times are processor time."""
    places_m = standing_room(scene)
    source = random_source(rng, scene, places_m, EAR_HEIGHT_M)._replace(directivity=0.0)
    start_s = time.process_time()
    acoustics = TracedAcoustics(scene, source, int(rng.integers(1 << 31)), EAR_HEIGHT_M)
    poses = random_poses(rng, acoustics, places_m, SAMPLES_PER_SOURCE)
    samples = take_samples(scene, acoustics, poses)
    for pose, arrivals in zip(poses, samples["arrivals"], strict=True):
        play_looped(sound, synthesise(arrivals, pose, head), 0, WINDOW_SAMPLES)
    our_sample_s = (time.process_time() - start_s) / len(poses)

    engine = EngineAcoustics(scene, source, EAR_HEIGHT_M, ENGINE_RATE_HZ)
    for index, (points_m, free) in enumerate(zip(*field_points(scene, poses[:count]), strict=True)):
        # Loading the scene and scoring the energy are no part of the paper's recipe, so they are not timed.
        pose = poses[index]
        if not index:
            engine.response(pose, head), engine.response(pose, None)
        start_s = time.process_time()
        responses = [engine.response(Pose(*xy_m), None)[0] for xy_m in points_m.reshape(-1, 2)]
        play_looped(sound, engine.response(pose, head), 0, ENGINE_RATE_HZ)
        scene.depth(pose)
        engine_sample_s = time.process_time() - start_s

        engine_db = np.where(free, engine.levels_of(responses).reshape(2, *free.shape), np.nan)
        again_db = np.full_like(engine_db, np.nan)
        again_db[:, free] = engine.levels_db(points_m[free])
        ours_db = np.array([samples["energy_db"][index], samples["peak_db"][index]], float)
        yield Window(
            float(acoustics.path_m(pose.xy_m)), ours_db, engine_db, again_db, our_sample_s, engine_sample_s
        )


def agreement(first_db: np.ndarray, second_db: np.ndarray) -> tuple[float, float]:
    """Pearson's correlation over a window's free cells, and their mean distance in dB."""
    first, second = (
        np.maximum(db, np.nanmax(db) - _RANGE_DB)[np.isfinite(first_db)] for db in (first_db, second_db)
    )
    correlation = np.corrcoef(first, second)[0, 1] if first.std() and second.std() else 0.0
    return float(correlation), float(np.abs(first - second).mean())
