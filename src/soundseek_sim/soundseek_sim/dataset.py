"""Data sets: a manifest, and shards of samples that are split by building."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from soundseek.errors import InputError
from soundseek_sim.acoustics.builtin import TracedAcoustics
from soundseek_sim.folders import claim_folder, read_manifest, write_arrays, write_manifest
from soundseek_sim.parallel import run_jobs
from soundseek_sim.samples import SAMPLES_PER_SOURCE, random_poses, random_source, standing_room, take_samples
from soundseek_sim.scenes import Scene, generate_scene
from soundseek_sim.scenes.generator import SPLITS

FORMAT, VERSION = "soundseek data set", 1
SOURCES_PER_SHARD = 5
SAMPLES_PER_SHARD = SOURCES_PER_SHARD * SAMPLES_PER_SOURCE
# Of every 20 buildings, the second is for validation and the third for testing.
_SPLIT_OF_BUILDING = ("train", "validation", "test", *["train"] * 17)


# Scenes are loaded only while they are needed, so that any number of them fits in memory.
SceneLoader = Callable[[], Scene]
_last_scene: dict[str, Scene] = {}  # by its digest, in each worker


class _Shard(NamedTuple):
    seed: int
    number: int
    split: str
    building: str | None  # the map's digest, or None for a generated building

    @property
    def name(self) -> str:
        return f"{self.split}/{self.number:06}.npz"


def generate(
    folder: Path,
    samples: int,
    seed: int = 0,
    maps: Sequence[SceneLoader] = (),
    workers: int | None = None,
    ray_address: str | None = None,
) -> dict[str, int]:
    """Make what a folder lacks, and count each split's samples. No maps means generated buildings."""
    loaders, names = {}, {}
    for load in maps:
        scene = load()
        standing_room(scene)
        digest = hashlib.sha256(scene.triangles_m.tobytes()).hexdigest()[:16]
        loaders[digest], names[digest] = load, scene.name
    identity = {"format": FORMAT, "version": VERSION, "seed": seed, "maps": list(loaders)}
    claim_folder(folder, identity)
    count = max(-(-samples // SAMPLES_PER_SHARD), read_manifest(folder, FORMAT, VERSION).get("shards", 0))
    shards = list(_plan(seed, count, list(loaders)))
    missing = [shard for shard in shards if not (folder / shard.name).exists()]

    def jobs() -> Iterator[tuple[_Shard, Scene | None]]:
        for building, own in groupby(sorted(missing, key=lambda s: s.building or ""), lambda s: s.building):
            yield from zip(own, repeat(loaders[building]() if building else None))

    done = (count - len(missing)) * SAMPLES_PER_SHARD
    with tqdm(desc="generate", total=count * SAMPLES_PER_SHARD, initial=done, unit=" samples") as progress:
        for name, arrays in run_jobs(_make_shard, jobs(), workers, ray_address):
            write_arrays(folder / name, arrays, compress=True)
            progress.update(SAMPLES_PER_SHARD)
    counts = {split: SAMPLES_PER_SHARD * sum(shard.split == split for shard in shards) for split in SPLITS}
    buildings = {names[shard.building]: shard.split for shard in shards if shard.building}
    write_manifest(folder, {**identity, "shards": count, "samples": counts, "buildings": buildings})
    return counts


def shard_paths(folder: Path, split: str) -> list[Path]:
    manifest = read_manifest(folder, FORMAT, VERSION)
    paths = sorted((folder / split).glob("[0-9]*.npz"))
    if len(paths) * SAMPLES_PER_SHARD != manifest.get("samples", {}).get(split):
        raise InputError(folder, "the data set is not complete. Run `soundseek generate` again to finish it")
    return paths


def _plan(seed: int, count: int, buildings: Sequence[str]) -> Iterator[_Shard]:
    for number in range(count):
        index = number % len(buildings) if buildings else number
        split = _SPLIT_OF_BUILDING[index % len(_SPLIT_OF_BUILDING)]
        yield _Shard(seed, number, split, buildings[index] if buildings else None)


def _make_shard(job: tuple[_Shard, Scene | None]) -> tuple[str, dict[str, np.ndarray]]:
    shard, scene = job
    rng = np.random.default_rng([shard.seed, shard.number])
    if shard.building and scene:
        # A worker keeps its last map, whose ray tracer is slow to build.
        if shard.building not in _last_scene:
            _last_scene.clear()
        scene = _last_scene.setdefault(shard.building, scene)
    else:
        scene = generate_scene(int(rng.integers(1 << 32)), shard.split)
    places_m = standing_room(scene)
    parts = []
    for _ in range(SOURCES_PER_SHARD):
        ear_height_m = rng.uniform(1.0, 1.6)
        source = random_source(rng, scene, places_m, ear_height_m)
        acoustics = TracedAcoustics(scene, source, int(rng.integers(1 << 32)), ear_height_m)
        parts.append(
            take_samples(scene, acoustics, random_poses(rng, acoustics, places_m, SAMPLES_PER_SOURCE))
        )
    return shard.name, {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
