"""Run agents over fixed, seeded episodes. With a folder, each result is kept, so that a run can resume."""

import dataclasses
import hashlib
import io
import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from soundseek.errors import InputError
from soundseek.hearing.weights_file import DEFAULT_WEIGHTS
from soundseek.support.files import replacing
from soundseek_sim.benchmarks.navigation.conditions import Conditions
from soundseek_sim.benchmarks.navigation.habitat_episodes import Listed, episode_of, read_episodes
from soundseek_sim.episodes import distance_m, sample_episode
from soundseek_sim.folders import claim_folder
from soundseek_sim.heads import load_head
from soundseek_sim.navigation.agents import files_of, make_agent
from soundseek_sim.navigation.rollout import ROLLOUTS, Run
from soundseek_sim.navigation.scenarios import Stage
from soundseek_sim.parallel import run_jobs
from soundseek_sim.scenes import Scene, generate_scene, load_scene
from soundseek_sim.scoring import Record, score
from soundseek_sim.sounds import load_sound, random_sound, ringing_phone

FORMAT = "soundseek navigation benchmark"
VERSION = 1

_load_scene = lru_cache(maxsize=1)(load_scene)
_load_head = lru_cache(maxsize=1)(load_head)
_make_agent = lru_cache(maxsize=16)(make_agent)


def run_benchmark(
    conditions: Conditions,
    agents: Sequence[str],
    episodes: int,
    folder: Path | None = None,
    pictures: bool = False,
    workers: int | None = None,
    ray_address: str | None = None,
) -> dict[str, list[Record]]:
    """Each agent's records, in the episodes' order. Episode n is the same for every agent and every count."""
    _check_inputs(conditions, agents)
    episodes = min(episodes, len(_listed(conditions)) or episodes)
    records: dict[str, dict[int, Record]] = {agent: {} for agent in agents}
    if folder:
        claim_folder(folder, _identity(conditions))
        folders = {agent: folder / _folder_name(agent) for agent in agents}
        records = {agent: dict(_stored(folders[agent], episodes)) for agent in agents}
    jobs = [(index, [agent for agent in records if index not in records[agent]]) for index in range(episodes)]
    jobs = sorted((job for job in jobs if job[1]), key=lambda job: _map_of(conditions, job[0]) or "")
    results = run_jobs(partial(_run_episode, conditions, pictures), jobs, workers, ray_address)
    for result in tqdm(results, total=episodes, initial=episodes - len(jobs), unit="episode", disable=None):
        for record, picture in result:
            records[record["agent"]][record["episode"]] = record
            if folder:
                _store(folders[record["agent"]], record, picture)
    return {agent: [found[index] for index in range(episodes)] for agent, found in records.items()}


def make_stage(conditions: Conditions, index: int) -> Stage:
    """Episodes come in pairs in one building, and the first of a pair starts out of sight of its source."""
    rng = np.random.default_rng([conditions.seed, index])
    scene = _scene_of(conditions, index)
    seed, files = int(rng.integers(2**63)), rng.permutation(conditions.sounds).tolist()
    if listed := _listed(conditions):
        episode = episode_of(listed[index], scene, seed % 2**31)
        files.sort(key=lambda file: Path(file).stem != Path(listed[index].sound).stem)
    else:
        episode = sample_episode(scene, seed, hidden=index % 2 == 0)
    return Stage(
        scene,
        episode,
        _load_head(conditions.head),
        load_sound(files[0]) if files else ringing_phone(),
        conditions.scenario,
        conditions.acoustics,
        lambda: load_sound(files[1]) if files[1:] else random_sound(rng),
    )


def _run_episode(
    conditions: Conditions, pictures: bool, job: tuple[int, list[str]]
) -> list[tuple[Record, bytes]]:
    index, agents = job
    stage = make_stage(conditions, index)
    results: list[tuple[Record, bytes]] = []
    for name in agents:
        agent = _make_agent(name, conditions.weights)
        run = ROLLOUTS[conditions.motion](stage, agent, conditions.sensors, conditions.drift)
        record = {"agent": name, "episode": index, "map": stage.scene.name, **_outcome(run)}
        results.append((record, _picture(run, record) if pictures else b""))
    return results


def _outcome(run: Run) -> dict[str, Any]:
    episode, result, poses = run.stage.episode, run.seek.result, np.array(run.poses)
    assert result
    source_m = run.show.source.xyz_m
    return {
        "source_m": source_m.round(4).tolist(),
        "level_db": round(episode.level_db, 1),
        "hidden": episode.hidden,
        "ending": result.ending.value,
        "reason": result.reason,
        "estimate_m": result.source and result.source.xy_m.round(3).tolist(),
        "shortest_m": round(distance_m(run.stage.scene, source_m, episode.start.xy_m), 4),
        "path_m": round(run.base.path_m, 4),
        "distance_m": round(run.distance_m, 4),
        "nearest_m": round(float(np.linalg.norm(poses[:, :2] - source_m[:2], axis=1).min()), 3),
        "time_s": run.time_s,
        "collisions": run.base.collisions,
        "decisions_ms": run.decisions_ms,
        "poses": poses.round(4).tolist(),
    }


def _picture(run: Run, record: Record) -> bytes:
    from soundseek_sim.picture import draw_run

    title = (
        f"{record['agent']}, episode {record['episode']}: {record['ending']}, SPL {score(record)['spl']:.2f}"
    )
    image = io.BytesIO()
    belief = run.seek.policy.belief if run.heard else None  # a Habitat agent's lies in its own frame
    draw_run(image, run.stage.scene, run.show.source, run.poses, run.heard, title, belief)
    return image.getvalue()


def _listed(conditions: Conditions) -> list[Listed]:
    return read_episodes(conditions.episode_files, conditions.maps) if conditions.episode_files else []


def _map_of(conditions: Conditions, index: int) -> str | None:
    if listed := _listed(conditions):
        return listed[index].map
    return conditions.maps[index // 2 % len(conditions.maps)] if conditions.maps else None


def _scene_of(conditions: Conditions, index: int) -> Scene:
    if path := _map_of(conditions, index):
        return _load_scene(path, conditions.mesh_units, conditions.mesh_up)
    return generate_scene(conditions.seed * 10**6 + index // 2, conditions.split)


def _check_inputs(conditions: Conditions, agents: Sequence[str]) -> None:
    """Fail now, and not an hour into the run."""
    for agent in agents:
        _make_agent(agent, conditions.weights)
    _load_head(conditions.head)
    for path in conditions.sounds:
        load_sound(path)
    for path in conditions.maps:
        _load_scene(path, conditions.mesh_units, conditions.mesh_up)


def _identity(conditions: Conditions) -> dict[str, Any]:
    weights = (conditions.weights or DEFAULT_WEIGHTS).read_bytes()
    return {
        "format": FORMAT,
        "version": VERSION,
        **dataclasses.asdict(conditions),
        "weights": hashlib.sha256(weights).hexdigest(),
    }


def _file_of(folder: Path, index: int) -> Path:
    return folder / f"{index:05d}.json"


def _folder_name(agent: str) -> str:
    """An agent's own files go by their hash, so that new ones under an old name do not resume the old run."""
    hashes = (hashlib.sha256(file.read_bytes()).hexdigest()[:8] for file in files_of(agent))
    return re.sub(r"[^\w.-]", "+", "-".join([Path(agent.partition("=")[0]).name, *hashes]))


def _store(folder: Path, record: Record, picture: bytes) -> None:
    file = _file_of(folder, record["episode"])
    if picture:
        with replacing(file.with_suffix(".png")) as unfinished:
            unfinished.write_bytes(picture)
    with replacing(file) as unfinished:
        unfinished.write_text(json.dumps(record, allow_nan=False) + "\n")


def _stored(folder: Path, episodes: int) -> Iterator[tuple[int, Record]]:
    for index in range(episodes):
        file = _file_of(folder, index)
        if file.exists():
            try:
                record = json.loads(file.read_bytes())
                score(record)
            except (ValueError, KeyError, TypeError) as error:
                raise InputError(file, "it is damaged. Delete it, and that episode runs again") from error
            yield index, record
