"""The AudioGoal task's scenarios: one source on the open floor of a silent building, and five variations."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from soundseek.hearing import level_db_of
from soundseek.hearing.features import RATE_HZ
from soundseek.planning.paths import plan
from soundseek_sim.episodes import START_RANGE_M, Episode, open_floor, true_map
from soundseek_sim.heads import Head
from soundseek_sim.scenarios.scenario import Scenario, ScenarioSource, Walk
from soundseek_sim.scenes import Scene
from soundseek_sim.soundscape import FULL_SCALE_DB_SPL, play_looped

_NOISE_UNDER_DB = 5.0
_ON_S, _PERIOD_S = 2, 8
_BRIEF_S = 5
_QUIETER_DB = 6.0
_WALK_M = 6.0


def plain_scenario(
    scene: Scene, episode: Episode, head: Head, sound: np.ndarray, backend: str = "builtin"
) -> Scenario:
    source = ScenarioSource(
        "source", sound, episode.source, episode.level_db + FULL_SCALE_DB_SPL, wanted=True
    )
    return Scenario(
        "plain", scene, head, episode.start, (source,), seed=episode.seed, backend=backend, audiogoal=True
    )


def varied(plain: Scenario, name: str, robot_m_s: float, other_sound: Callable[[], np.ndarray]) -> Scenario:
    """One of selection.AUDIOGOAL, for a robot whose top speed is `robot_m_s`."""
    [source], others = plain.sources, []
    if name == "intermittent":
        turns = tuple(
            (on_s, on_s + _ON_S) for on_s in range(0, math.ceil(plain.time_limit_s) + _PERIOD_S, _PERIOD_S)
        )
        source = replace(source, sound=_loudest(source.sound, _ON_S * RATE_HZ), on_s=turns)
    elif name == "brief":
        source = replace(source, sound=_loudest(source.sound, _BRIEF_S * RATE_HZ), on_s=((0, _BRIEF_S),))
    elif name == "moving":
        path_m = plan(true_map(plain.scene), source.place.xyz_m[:2], _elsewhere_m(plain, _WALK_M))
        source = replace(source, walk=Walk(path_m, robot_m_s / 3))
    elif name == "two-sources":
        x_m, y_m = _elsewhere_m(plain, START_RANGE_M[1]).tolist()
        other = ScenarioSource("other", other_sound(), source.place._replace(x_m=x_m, y_m=y_m), 0.0)
        lead_db = _gain_db(plain, source) - _gain_db(plain, other)
        others = [replace(other, level_db=source.level_db - _QUIETER_DB + min(lead_db, 0))]
    noise_under_db = _NOISE_UNDER_DB if name == "noise" else None
    return replace(plain, name=name, sources=(source, *others), noise_under_db=noise_under_db)


def _elsewhere_m(plain: Scenario, within_m: float) -> np.ndarray:
    """A place on the open floor, 3 m or more from the source if there is one."""
    places_m = plain.scene.grid.centres_of(*np.nonzero(open_floor(plain.scene)))
    away_m = np.linalg.norm(places_m - plain.sources[0].place[:2], axis=1)
    fitting = (away_m >= min(START_RANGE_M[0], away_m.max())) & (away_m <= within_m)
    return np.random.default_rng(plain.seed).choice(places_m[fitting])


def _gain_db(plain: Scenario, source: ScenarioSource) -> float:
    """From 1 m to the start. It depends on the sound, since ears and walls favour some frequencies."""
    response = plain.acoustics(source.place).response(plain.start, plain.head)
    return level_db_of(play_looped(source.sound, response, 0, len(source.sound))) - level_db_of(source.sound)


def _loudest(sound: np.ndarray, n_samples: int) -> np.ndarray:
    """The loudest stretch of a loop, so that a clip's own silence does not take the whole of its turn."""
    looped = np.resize(sound, len(sound) + n_samples)
    energy = np.cumsum(np.square(looped, dtype=float))
    start = (energy[n_samples:] - energy[:-n_samples]).argmax()
    return looped[start : start + n_samples]
