"""One run to look at."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from soundseek.orders import Ending
from soundseek_sim.episodes import demo_episode
from soundseek_sim.heads import parametric_head
from soundseek_sim.navigation.agents import make_agent
from soundseek_sim.navigation.rollout import Run, run_continuously, run_in_steps
from soundseek_sim.navigation.scenarios import Stage
from soundseek_sim.picture import draw_run
from soundseek_sim.scenes import Scene
from soundseek_sim.scoring import SUCCESS_M

_STEPS_A_LINE = 10


@dataclass(frozen=True)
class Demo:
    arrived: bool  # it said so, and it is true
    ending: str
    distance_m: float
    path_m: float
    summary: str
    picture: Path
    video: Path | None


def run_demo(
    scene: Scene,
    sound: np.ndarray,
    policy: str,
    seed: int,
    folder: Path,
    filmed: bool,
    say: Callable[[str], None],
) -> Demo:
    if filmed:
        from soundseek_sim.navigation.video import Film  # a missing extra fails before the run
    agent = make_agent(policy)
    episode = demo_episode(scene, seed)
    folder.mkdir(parents=True, exist_ok=True)
    sight = "out of sight" if episode.hidden else "in sight"
    say(f"{scene.name}: the source is {episode.shortest_m:.1f} m away by path, {sight}.")
    say("Tracing the sound. A first run also compiles the simulator, which takes some seconds.")
    stage = Stage(scene, episode, parametric_head(), sound)
    film = Film() if filmed else None

    def watch(run: Run) -> None:
        if film:
            film.add(run)
        if len(run.poses) % _STEPS_A_LINE == 2:
            say(f"{run.time_s:6.1f} s  {run.seek.phase.value:9}  {run.distance_m:4.1f} m to go")

    run = (run_continuously if filmed else run_in_steps)(stage, agent, watch=watch)
    result, distance_m = run.seek.result, run.distance_m
    assert result
    arrived = result.ending is Ending.ARRIVED and distance_m < SUCCESS_M
    summary = (
        f"{'Arrived' if arrived else 'Stopped'} {distance_m:.2f} m from the source, "
        f"after {run.base.path_m:.1f} m: {result.reason}."
    )
    picture = _new_file(folder)
    draw_run(picture, scene, episode.source, run.poses, run.heard, summary, run.seek.policy.belief)
    video = picture.with_suffix(".mp4") if film else None
    if film and video:
        film.write(video, run)
    return Demo(arrived, result.ending.value, distance_m, run.base.path_m, summary, picture, video)


def _new_file(folder: Path) -> Path:
    """A picture's name that no earlier run has taken."""
    files = (folder / f"demo-{number}.png" for number in itertools.count(1))
    return next(file for file in files if not file.exists() and not file.with_suffix(".mp4").exists())
