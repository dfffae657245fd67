"""Windows with up to three sources, and who owns each patch of them, to train the separator."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from soundseek.estimate import MOST_SOURCES
from soundseek.hearing.features import spectrogram
from soundseek.hearing.separation.patches import patch_cues, patch_powers
from soundseek_sim.dataset import SAMPLES_PER_SHARD
from soundseek_sim.heads import Head
from soundseek_sim.training.cue_inputs import CUE_STEPS
from soundseek_sim.training.noises import Noises, amplitude, random_band
from soundseek_sim.training.rendering import Example, Ingredients, Renderer, in_sight

SHARE_STEPS = 255  # a source's share of a patch is stored as one byte
# Rendering is the slow part, so each source that is rendered sounds in several crowds.
_SOURCES_PER_HEAD, _CROWDS_PER_HEAD = 50, 100
LEAST_APART_RAD = math.radians(12)  # nearer sources count as one

# The shipped weights were trained with the values below.
_COUNT_ODDS = [0.15, 0.25, 0.32, 0.28]
# A sample's odds of being chosen, by its distance. Those out of sight have half of these.
_DISTANCES_M, _DISTANCE_ODDS = [0.4, 0.9, 1.5, 3.0, 7.0], [0.2, 0.4, 1.5, 1.7, 1.0]
_PASSING_SHARE, _PASSING_ALONE_SHARE = 0.15, 0.75  # with sources, and with none
_FAILED_EAR_SHARE = 0.04


def crowds(
    shards: Sequence[Path], ingredients: Ingredients, rng: np.random.Generator
) -> Iterator[dict[str, np.ndarray]]:
    """As many as the shards hold samples. A crowd's sources share a building and a head."""
    renderer = Renderer(ingredients, rng)
    for _samples, _odds, head, sources in casts(shards, renderer, rng, _SOURCES_PER_HEAD, _CROWDS_PER_HEAD):
        powers = [patch_powers(spectrogram(source.audio)) for source in sources]
        noises = Noises(rng, head, ingredients.robot_noises)
        for _ in range(_CROWDS_PER_HEAD):
            yield _crowd(rng, sources, powers, noises)


def casts(
    shards: Sequence[Path], renderer: Renderer, rng: np.random.Generator, sources: int, windows: int
) -> Iterator[tuple[dict[str, np.ndarray], np.ndarray, Head, list[Example]]]:
    """For every so many `windows`: a shard's samples, their odds, a new head, and `sources` that it hears."""
    for shard in shards:
        samples = renderer.samples_in(shard)
        odds = sample_odds(samples)
        for _ in range(SAMPLES_PER_SHARD // windows):
            head = renderer.random_head()
            rows = rng.choice(len(odds), sources, p=odds)
            yield samples, odds, head, [renderer.render(samples, row, head) for row in rows]


def sample_odds(samples: dict[str, np.ndarray]) -> np.ndarray:
    """The probability of choosing each. Data sets crowd round the source, and users' sounds lie farther."""
    odds = np.interp(samples["arrivals"]["early_m"][:, 0], _DISTANCES_M, _DISTANCE_ODDS)
    odds *= 1 + in_sight(samples)
    return odds / odds.sum()


def apart(
    rng: np.random.Generator, sources: Sequence[Example], count: int, taken_rad: list[float]
) -> list[int]:
    """Up to `count` random sources, at lateral angles that are apart from each other and from those taken."""
    chosen: list[int] = []
    for index in rng.permutation(len(sources)):
        if len(chosen) == count:
            break
        lateral_rad = sources[index].lateral_rad
        if sources[index].heard and all(abs(lateral_rad - other) > LEAST_APART_RAD for other in taken_rad):
            chosen, taken_rad = [*chosen, index], [*taken_rad, lateral_rad]
    return chosen


def _crowd(
    rng: np.random.Generator, sources: list[Example], powers: list[np.ndarray], noises: Noises
) -> dict[str, np.ndarray]:
    chosen = apart(rng, sources, rng.choice(len(_COUNT_ODDS), p=_COUNT_ODDS), [])
    ranges_db = (-15, 0), (0, 12), (12, 35), (35, 70)
    noise_db = -rng.uniform(*ranges_db[rng.choice(4, p=[0.08, 0.2, 0.57, 0.15])])
    audio = noises.steady(noise_db)
    if rng.random() < (_PASSING_SHARE if chosen else _PASSING_ALONE_SHARE):
        audio += noises.passing(rng.uniform(-20, 10) if chosen else noise_db + rng.uniform(0, 60))
    total = patch_powers(spectrogram(audio)) + np.float32(1e-30)

    own = np.zeros((MOST_SOURCES, *total.shape), np.float32)
    laterals_rad = np.zeros(MOST_SOURCES, np.float32)
    for slot, index in enumerate(chosen):
        gain = amplitude(-rng.uniform(0, rng.choice([7, 22], p=[0.7, 0.3])) if slot else 0)
        audio += gain * sources[index].audio
        own[slot], laterals_rad[slot] = gain**2 * powers[index], sources[index].lateral_rad
    shares = own / (total + own.sum(axis=0))

    # Of the three ways that ears can be, -1 stands for one that no window could tell.
    ears = 0
    if rng.random() < _FAILED_EAR_SHARE:
        failed = int(rng.integers(2))
        audio[failed] = noises.failed_ear(10 * math.log10(audio.var()) + rng.uniform(-42, 10))
        ears = 1 + failed if chosen and noise_db < -3 else -1
        shares *= 0
    cues = patch_cues(spectrogram(audio), random_band(rng))
    return {
        "cues": np.rint(cues * CUE_STEPS).astype(np.int8),
        "shares": np.rint(shares * SHARE_STEPS).astype(np.uint8),
        "laterals_rad": laterals_rad,
        "ears": np.array(ears),
    }
