"""Play sounds through stored samples, on random heads and in noise, to make training examples."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soxr

from soundseek.audio.reading import Recording
from soundseek.errors import InputError
from soundseek.estimate import FIELD_SIZE
from soundseek.geometry import Pose, angles_of, wrap_angle
from soundseek.hearing.bands import equal_bands
from soundseek.hearing.features import FULL_BAND_HZ, RATE_HZ
from soundseek.vision.camera import Camera, DepthImage
from soundseek_sim import noise
from soundseek_sim.acoustics.synthesis import synthesise
from soundseek_sim.folders import read_arrays
from soundseek_sim.heads import Head, load_head
from soundseek_sim.heads.variation import random_head
from soundseek_sim.sounds import audible_end, load_sound, random_sound, varied_sound
from soundseek_sim.soundscape import WINDOW_SAMPLES, play_looped

_SAMPLES_PER_HEAD = 100
# Sounds are slow to make, so examples draw from a stock of them, of which one is replaced now and then.
_STOCK_OF_SOUNDS, _SAMPLES_PER_NEW_SOUND = 48, 10
_NOISE_SAMPLES = 2 * RATE_HZ
_MOST_NOISE_S = 60.0
_CAMERA = Camera.level()
_BEAM_DB = np.array([0.5, 1.5, 3.0, 4.5, 6.0, 7.5, 9.0, 10.0])  # a small loudspeaker's directivity, by octave

# The share of examples that get each thing. The shipped weights were trained with these.
_DEPTH_SHARE = 0.35
_BEAM_SHARE = 0.35  # of those whose source is in sight
_COHERENT_TAIL_SHARE = 0.3
_NOISE_ALONE_SHARE = 0.05
_SECOND_NOISE_SHARE = 0.3
_SECOND_SOURCE_SHARE = 0.07
_SHORT_SOUND_SHARE, _SHORT_NOISE_SHARE = 0.06, 0.25  # clips that are shorter than a window
_RECORDED_SOUND_SHARE, _RECORDED_NOISE_SHARE = 0.62, 0.7  # where the user gives recordings
_NOISE_ODDS = [0.45, 0.1, 0.25, 0.2]  # hiss, hum, the robot, room tone
# All frequencies, what audio at 16 kHz holds, what audio at 8 kHz holds, a random top, and the five bands.
_BAND_ODDS = [0.66, 0.17, 0.03, 0.04, *[0.02] * 5]


class Ingredients(NamedTuple):
    """What is mixed in. Parametric heads, synthetic sounds and synthetic robot noise always are."""

    heads: tuple[Path, ...] = ()
    sounds: tuple[Path, ...] = ()
    robot_noises: tuple[Path, ...] = ()
    label: str = "energy"


class Example(NamedTuple):
    audio: np.ndarray
    band_hz: tuple[float, float]
    depth: DepthImage | None
    heard: bool
    field_db: np.ndarray  # relative to its centre; NaN inside walls
    azimuth_rad: float
    elevation_rad: float
    distance_m: float
    source_xy_m: np.ndarray  # in the head's frame, through walls


def mix(shards: Sequence[Path], ingredients: Ingredients, rng: np.random.Generator) -> Iterator[Example]:
    """One example for each sample in the shards."""
    heads = [_head(path) for path in ingredients.heads]
    sounds = [_random_sound(rng, ingredients) for _ in range(_STOCK_OF_SOUNDS)]
    for shard in shards:
        samples = read_arrays(shard)
        for count, row in enumerate(rng.permutation(len(samples["pose"]))):
            if count % _SAMPLES_PER_HEAD == 0:
                head = random_head(rng, heads)
                noises = _noises(rng, head, ingredients)
                other_source = None
            if count % _SAMPLES_PER_NEW_SOUND == 0:
                sounds[rng.integers(len(sounds))] = _random_sound(rng, ingredients)
            example = _noiseless(
                rng, {key: array[row] for key, array in samples.items()}, head, sounds, ingredients.label
            )
            yield _with_noise(rng, example, noises, other_source)
            other_source = example.audio


def _noiseless(
    rng: np.random.Generator, sample: dict[str, np.ndarray], head: Head, sounds: list[np.ndarray], label: str
) -> Example:
    # Where the camera is left out, a quarter turn of the head is another sample with the same field.
    depth = (
        DepthImage(sample["depth_mm"] * np.float32(0.001), _CAMERA) if rng.random() < _DEPTH_SHARE else None
    )
    quarters = 0 if depth else int(rng.integers(4))
    x_m, y_m, yaw_rad = sample["pose"].tolist()
    pose = Pose(x_m, y_m, yaw_rad + quarters * math.pi / 2)
    field_db = np.rot90(sample[f"{label}_db"].astype(np.float32), -quarters)

    # Real rooms are drier or wetter than any model of them, so one clip's dryness must not prove nearness.
    # The echoes are therefore made louder or quieter at random, and sometimes nearly removed.
    arrivals: Any = sample["arrivals"].copy()
    wetter_db = rng.choice(
        [rng.normal(-1, 2.5), rng.normal(0, 7), rng.uniform(-40, -10)], p=[0.8, 0.16, 0.04]
    )
    # A loudspeaker or a talker who faces the listener beams more than the traced sources do.
    in_sight = arrivals["early_m"][0] < math.dist(sample["source"][:2], pose.xy_m) * 1.02 + 0.3
    wetter_db = wetter_db - _BEAM_DB * (
        rng.uniform(0.3, 1.1) if in_sight and rng.random() < _BEAM_SHARE else 0
    )
    arrivals["tail_db"] += wetter_db
    arrivals["early_db"][1:] += wetter_db + rng.normal(0, 2, (len(arrivals["early_db"]) - 1, 1))
    coherence = rng.uniform(0.1, 0.6) if rng.random() < _COHERENT_TAIL_SHARE else 0.0
    response = synthesise(arrivals, pose, head, int(rng.integers(1 << 20)), coherence)

    sound = sounds[rng.integers(len(sounds))]
    audio = play_looped(sound, response, audible_end(rng, sound), WINDOW_SAMPLES)
    audio = audio * np.float32(1 / max(math.sqrt(np.einsum("et,et->", audio, audio) / audio.size), 1e-20))
    azimuth_rad, elevation_rad = map(float, angles_of(arrivals["early_directions"][0].astype(float)))
    return Example(
        audio,
        FULL_BAND_HZ,
        depth,
        bool(audio.any()),
        field_db - field_db[FIELD_SIZE // 2, FIELD_SIZE // 2],
        wrap_angle(azimuth_rad - pose.yaw_rad),
        elevation_rad,
        float(arrivals["early_m"][0]) * math.cos(elevation_rad),
        pose.to_local(sample["source"][:2]),
    )


def _with_noise(
    rng: np.random.Generator, example: Example, noises: list[np.ndarray], other_source: np.ndarray | None
) -> Example:
    def some_noise(level_db: float) -> np.ndarray:
        start = rng.integers(_NOISE_SAMPLES - WINDOW_SAMPLES)
        chosen = noises[rng.choice(len(noises), p=_NOISE_ODDS)]
        return chosen[:, start : start + WINDOW_SAMPLES] * np.float32(10 ** (level_db / 20))

    heard = example.heard and rng.random() > _NOISE_ALONE_SHARE
    audio = some_noise(
        -rng.choice([rng.uniform(-3, 12), rng.uniform(12, 35), rng.uniform(35, 70)]) if heard else 0
    )
    if rng.random() < _SECOND_NOISE_SHARE:
        audio += some_noise(-rng.uniform(20, 60) if heard else -rng.uniform(0, 30))
    if heard:
        audio += example.audio
        if other_source is not None and rng.random() < _SECOND_SOURCE_SHARE:
            audio += other_source * np.float32(10 ** (-rng.uniform(5, 20) / 20))
    if rng.random() < (_SHORT_SOUND_SHARE if heard else _SHORT_NOISE_SHARE):
        audio = audio[:, : rng.integers(WINDOW_SAMPLES // 8, WINDOW_SAMPLES)]
    bands = [FULL_BAND_HZ, (0, 7500), (0, 3750), (0, rng.uniform(5000, 12000)), *equal_bands()]
    band_hz = bands[rng.choice(len(bands), p=_BAND_ODDS)]
    return example._replace(audio=audio, band_hz=band_hz, heard=heard)


def _random_sound(rng: np.random.Generator, ingredients: Ingredients) -> np.ndarray:
    recorded = ingredients.sounds and rng.random() < _RECORDED_SOUND_SHARE
    files = ingredients.sounds
    return varied_sound(rng, _sound(files[rng.integers(len(files))]) if recorded else random_sound(rng))


def _noises(rng: np.random.Generator, head: Head, ingredients: Ingredients) -> list[np.ndarray]:
    robot = noise.robot_noise(rng, _NOISE_SAMPLES)
    if (files := ingredients.robot_noises) and rng.random() < _RECORDED_NOISE_SHARE:
        recorded = load_robot_noise(files[rng.integers(len(files))])
        robot = recorded.take(
            np.arange(_NOISE_SAMPLES) + rng.integers(recorded.shape[1]), axis=1, mode="wrap"
        )
    return [
        noise.hiss(rng, _NOISE_SAMPLES),
        noise.hum(rng, _NOISE_SAMPLES),
        robot,
        noise.room_tone(rng, _NOISE_SAMPLES, head),
    ]


@lru_cache(16)
def load_robot_noise(path: Path) -> np.ndarray:
    """The first minute of a recording from the robot's own ears, at unit power."""
    recording = Recording(path)
    if recording.channels != 2:
        raise InputError(
            path, f"the robot's noise needs both ears' channels, and this has {recording.channels}"
        )
    audio = soxr.resample(next(recording.blocks(_MOST_NOISE_S)).T, recording.rate_hz, RATE_HZ).T
    audio = audio - audio.mean(axis=1, keepdims=True)
    if not audio.any():
        raise InputError(path, "it is silent")
    return audio / audio.std()


_head = lru_cache(128)(load_head)
_sound = lru_cache(256)(load_sound)
