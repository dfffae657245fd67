"""One run to look at, and to listen to."""

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from soundseek.hearing.features import RATE_HZ
from soundseek.support.files import replacing
from soundseek_sim.navigation.agents import make_agent
from soundseek_sim.navigation.rollout import Run, run_continuously, run_in_steps
from soundseek_sim.picture import draw_run
from soundseek_sim.scenarios.scenario import Scenario
from soundseek_sim.scenarios.verdict import Trail, judge
from soundseek_sim.scoring import score

_SUFFIXES = {"picture": ".png", "video": ".mp4", "audio": ".wav"}


def run_demo(
    scenario: Scenario, policy: str, folder: Path, filmed: bool, recorded: bool, say: Callable[[str], None]
) -> tuple[dict[str, Any], str]:
    """Returns what `soundseek demo` prints, as a record and as text."""
    if filmed:
        from soundseek_sim.navigation.video import Film  # a missing extra fails before the run
    agent = make_agent(policy)
    folder.mkdir(parents=True, exist_ok=True)
    say(introduction(scenario))
    say("Tracing the sound. A first run also compiles the simulator, which takes some seconds.")
    film, blocks = Film() if filmed else None, []
    in_steps = scenario.audiogoal and not (filmed or recorded)

    def watch(run: Run) -> None:
        trail = run.trail
        if film:
            film.add(run)
        if filmed or recorded:
            blocks.append(run.block)
        if len(run.decisions_ms) % (10 if in_steps else 40) == 1 and not run.seek.result:
            left = "" if (index := trail.wanted()) is None else f"{trail.distance_m(index):4.1f} m to go"
            say(f"{trail.time_s:6.1f} s  {run.seek.phase.value:9}  {left}")

    rollout = run_in_steps if in_steps else run_continuously
    run = rollout(scenario, agent, "depth" if scenario.audiogoal else "depth+lidar", watch)
    outcome = run.record()
    summary = summary_of(outcome, outcome["path_m"], outcome["reason"])
    files = _new_files(folder, ["picture", *["video"] * filmed, *["audio"] * recorded])
    draw_run(files["picture"], run.trail, run.heard, summary, run.belief)
    if recorded:
        with replacing(files["audio"]) as unfinished:
            # As floats, since a loud source near the ears goes past full scale.
            soundfile.write(unfinished, np.hstack(blocks).T, RATE_HZ, "FLOAT")  # type: ignore[arg-type]
    if film:
        film.write(files["video"], run, np.hstack(blocks))  # type: ignore[arg-type]
    record = {
        "arrived": outcome["ending"] == "arrived" and outcome["success"],
        "spl": round(score(outcome)["spl"], 3),
    }
    record |= {
        key: outcome[key]
        for key in ("distance_m", "path_m", "ending", "false_arrival", "collisions", "person_m")
    }
    lines = [summary, *(f"{kind.capitalize()}: {file}" for kind, file in files.items())]
    return record | {kind: str(file) for kind, file in files.items()}, "\n".join(lines)


def introduction(scenario: Scenario) -> str:
    trail = Trail(scenario, [scenario.start], [tuple(source.place for source in scenario.sources)])
    if (index := trail.wanted()) is None:
        return f"{scenario.scene.name}: no source is wanted, so the robot should stay where it is."
    start = judge(trail, claimed=False)
    what = "the source" if scenario.audiogoal else f"the wanted source, {scenario.sources[index].name},"
    sight = "out of sight" if start["hidden"] else "in sight"
    return f"{scenario.scene.name}: {what} is {start['shortest_m']:.1f} m away by path, {sight}."


def summary_of(verdict: dict[str, Any], path_m: float, reason: str) -> str:
    """One sentence on how a run ended."""
    if verdict["distance_m"] is None:
        return f"No source was wanted, and the robot drove {path_m:.1f} m: {reason}."
    place = f"{verdict['distance_m']:.2f} m from the source, after {path_m:.1f} m"
    if verdict["false_arrival"]:
        return f"Claimed a false arrival, {place}."
    if verdict["person_m"] is not None:
        place += f", and {verdict['person_m']:.2f} m from a person at the nearest"
    return f"{'Arrived' if verdict['success'] else 'Stopped'} {place}: {reason}."


def _new_files(folder: Path, kinds: list[str]) -> dict[str, Path]:
    """Names that no earlier run has taken."""
    stems = (folder / f"demo-{number}" for number in itertools.count(1))
    stem = next(
        stem for stem in stems if not any(stem.with_suffix(end).exists() for end in _SUFFIXES.values())
    )
    return {kind: stem.with_suffix(_SUFFIXES[kind]) for kind in kinds}
