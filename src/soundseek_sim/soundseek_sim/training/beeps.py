"""Windows with a beeper, often beside another source, to train the beep network."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from soundseek.hearing.beeps import Beeper
from soundseek.hearing.features import FULL_BAND_HZ, ModelWindow
from soundseek_sim.sounds import random_beeper
from soundseek_sim.training.crowds import casts
from soundseek_sim.training.noises import Noises, amplitude
from soundseek_sim.training.rendering import Example, Ingredients, Renderer

_BEEPERS_PER_HEAD, _RIVALS_PER_HEAD = 100, 12

# The shipped weights were trained with the values below. Levels are relative to the beeper's.
_RIVAL_SHARE, _RIVAL_DB, _NOISE_DB = 0.6, (-30, 18), (-55, -3)
_LIMITS_HZ, _LIMIT_ODDS = (FULL_BAND_HZ[1], 7500), (0.75, 0.25)


def beeps(
    shards: Sequence[Path], ingredients: Ingredients, rng: np.random.Generator
) -> Iterator[dict[str, np.ndarray]]:
    """As many as the shards hold samples."""
    renderer = Renderer(ingredients, rng)
    for samples, odds, head, rivals in casts(shards, renderer, rng, _RIVALS_PER_HEAD, _BEEPERS_PER_HEAD):
        noises, made = Noises(rng, head, ingredients.robot_noises), 0
        while made < _BEEPERS_PER_HEAD:
            own = renderer.render(samples, rng.choice(len(odds), p=odds), head, random_beeper(rng))
            if own.heard and (beeper := _found(rng, own, rivals[made % len(rivals)], noises)):
                made += 1
                yield beeper.cues | {"lateral_rad": np.array(own.lateral_rad, np.float32)}


def _found(rng: np.random.Generator, own: Example, rival: Example, noises: Noises) -> Beeper | None:
    audio = own.audio + noises.steady(rng.uniform(*_NOISE_DB))
    if rng.random() < _RIVAL_SHARE:
        audio += rival.audio * amplitude(rng.uniform(*_RIVAL_DB))
    return Beeper.find(ModelWindow(audio, rng.choice(_LIMITS_HZ, p=_LIMIT_ODDS)))
