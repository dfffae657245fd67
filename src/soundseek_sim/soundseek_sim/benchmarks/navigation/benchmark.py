"""Run agents over fixed, seeded episodes. With a folder, each result is kept, so that a run can resume."""

import io
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

from tqdm import tqdm

from soundseek.errors import complain
from soundseek_sim.benchmarks.navigation.fingerprints import agent_fingerprint, fingerprint
from soundseek_sim.benchmarks.navigation.results import Results
from soundseek_sim.benchmarks.navigation.tables import agent_label
from soundseek_sim.navigation.agents import Agent, make_agent
from soundseek_sim.navigation.rollout import ROLLOUTS, Run
from soundseek_sim.parallel import run_jobs
from soundseek_sim.scenarios.selection import Selection
from soundseek_sim.scenarios.series import Series
from soundseek_sim.scoring import Record, score

DEFAULT_EPISODES = 100


@dataclass(frozen=True)
class _Setup:
    """What every worker is told."""

    selection: Selection
    agents: tuple[str, ...]
    fingerprints: tuple[str, ...]
    weights: Path | None
    pictures: bool
    run_id: str  # a worker keeps what it has loaded for one run only


_Job = tuple[int, dict[str, str | None]]  # an episode, and the fingerprint of each agent's stored result


def run_benchmark(
    selection: Selection,
    agents: Sequence[str],
    episodes: int | None = None,
    folder: Path | None = None,
    weights: Path | None = None,
    pictures: bool = False,
    workers: int | None = None,
    ray_address: str | None = None,
) -> dict[str, list[Record]]:
    """Each agent's records, in the episodes' order."""
    agents = tuple(dict.fromkeys(agents))
    for agent in agents:
        make_agent(agent, weights)
    fingerprints = tuple(agent_fingerprint(agent, weights) for agent in agents)
    setup = _Setup(selection, agents, fingerprints, weights, pictures, uuid.uuid4().hex)
    series, _ = _loaded(setup)
    series.check()
    episodes = episodes or len(selection.files) or DEFAULT_EPISODES
    episodes = min(episodes, series.length or episodes)
    results = Results(folder, selection) if folder else None
    records = {
        agent: [results.get(agent, index) if results else None for index in range(episodes)]
        for agent in agents
    }
    trusted = [agent for agent in agents if ":" not in agent or _repeats(setup, agent, records[agent])]

    def job(index: int) -> _Job:
        return index, {
            a: (records[a][index] or {}).get("fingerprint") if a in trusted else None for a in agents
        }

    jobs = map(job, sorted(range(episodes), key=series.map_of) if selection.maps else range(episodes))
    done = run_jobs(partial(_run_episode, setup), jobs, 1 if episodes == 1 else workers, ray_address)
    replaced = 0
    for result in tqdm(done, total=episodes, unit="episode", disable=None):
        for record, picture in result:
            records[record["agent"]][record["episode"]] = record
            replaced += bool(results and results.put(record, picture))
    if replaced:
        complain(
            f"{folder}: {replaced} results were of other code, weights or inputs. They are kept as *.old"
        )
    return {agent: [record for record in found if record] for agent, found in records.items()}


@lru_cache(1)
def _loaded(setup: _Setup) -> tuple[Series, dict[str, Agent]]:
    return Series(setup.selection), {agent: make_agent(agent, setup.weights) for agent in setup.agents}


def _repeats(setup: _Setup, agent: str, stored: Sequence[Record | None]) -> bool:
    """Whether a user's policy still does what it did. It may read files that no fingerprint knows of."""
    if not (found := [(index, record) for index, record in enumerate(stored) if record]):
        return True
    index, longest = max(found, key=lambda entry: len(entry[1]["poses"]))
    [[(again, _)]] = run_jobs(partial(_run_episode, setup), [(index, {agent: None})], workers=1)
    return all(again[key] == longest[key] for key in ("poses", "ending", "reason"))


def _run_episode(setup: _Setup, job: _Job) -> list[tuple[Record, bytes]]:
    (index, stored), (series, agents), selection = job, _loaded(setup), setup.selection
    scenario = series.scenario(index)
    inputs = fingerprint(scenario, selection.motion, selection.sensors)
    results: list[tuple[Record, bytes]] = []
    for name, code in zip(setup.agents, setup.fingerprints, strict=True):
        current = fingerprint(inputs, code)
        if stored.get(name, current) != current:
            run = ROLLOUTS[selection.motion](scenario, agents[name], selection.sensors)
            labels = {"agent": name, "refereed": agents[name].stopped_by_referee, "episode": index}
            labels |= {"scenario": scenario.name, "map": scenario.scene.name, "fingerprint": current}
            record = labels | run.record()
            results.append((record, _picture(run, record) if setup.pictures else b""))
    return results


def _picture(run: Run, record: Record) -> bytes:
    from soundseek_sim.picture import draw_run  # matplotlib is slow to import

    title = f"{agent_label(record)}, episode {record['episode']}: {record['ending']}"
    title += f", SPL {score(record)['spl']:.2f}"
    image = io.BytesIO()
    draw_run(image, run.trail, run.heard, title, run.belief)
    return image.getvalue()
