"""Play one sound through a stored sample, on a random head."""

import math
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from soundseek.estimate import FIELD_SIZE
from soundseek.geometry import Pose, angles_of, lateral_angle, wrap_angle
from soundseek.hearing.features import FULL_BAND_HZ
from soundseek.vision.camera import Camera, DepthImage
from soundseek_sim.acoustics.synthesis import synthesise
from soundseek_sim.folders import read_arrays
from soundseek_sim.heads import Head, load_head
from soundseek_sim.heads.variation import random_head
from soundseek_sim.household_sounds import MAKERS
from soundseek_sim.sounds import audible_end, load_sound, random_beeps, random_sound, varied_sound
from soundseek_sim.soundscape import WINDOW_SAMPLES, play_looped

# Sounds are slow to make, so examples draw from a stock of them, of which one is replaced now and then.
_STOCK_OF_SOUNDS, _SAMPLES_PER_NEW_SOUND = 48, 10
_OVER_EARS_M = (0.9, 1.6)  # how high a ceiling is
_CAMERA = Camera.level()
_BEAM_DB = np.array([0.5, 1.5, 3.0, 4.5, 6.0, 7.5, 9.0, 10.0])  # a small loudspeaker's directivity, by octave

# The share of examples that get each thing. The shipped weights were trained with these.
_DEPTH_SHARE = 0.35
_BEAM_SHARE = 0.35  # of those whose source is in sight
_CEILING_SHARE = 0.12  # of those too
_COHERENT_TAIL_SHARE = 0.3
_RECORDED_SOUND_SHARE = 0.66  # where the user gives recordings
_SYNTHETIC_ODDS = [0.45, 0.3, 0.25]  # random sounds, beeps, and the sounds of a home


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
    rivals_rad: tuple[float, ...] = ()  # the lateral angles of other sources, for the separator to remove

    @property
    def lateral_rad(self) -> float:
        return float(lateral_angle(self.azimuth_rad, self.elevation_rad))


class Renderer:
    def __init__(self, ingredients: Ingredients, rng: np.random.Generator) -> None:
        self._ingredients, self._rng = ingredients, rng
        self._sounds = [self._random_sound() for _ in range(_STOCK_OF_SOUNDS)]

    def samples_in(self, shard: Path) -> dict[str, np.ndarray]:
        samples = read_arrays(shard)
        _raise_to_ceiling(self._rng, samples)
        return samples

    def random_head(self) -> Head:
        # Only the two that are blended are loaded, so that memory does not grow with the number of heads.
        files = self._ingredients.heads
        chosen = self._rng.integers(len(files), size=2) if files else ()
        return random_head(self._rng, [_head(files[index]) for index in chosen])

    def render(
        self, samples: dict[str, np.ndarray], row: int, head: Head, sound: np.ndarray | None = None
    ) -> Example:
        """One source at unit power, with no noise. It plays `sound`, or else a random one."""
        if sound is None and self._rng.integers(_SAMPLES_PER_NEW_SOUND) == 0:
            self._sounds[self._rng.integers(len(self._sounds))] = self._random_sound()
        sample = {key: array[row] for key, array in samples.items()}
        sounds = self._sounds if sound is None else [sound]
        return _noiseless(self._rng, sample, head, sounds, self._ingredients.label)

    def _random_sound(self) -> np.ndarray:
        rng, files = self._rng, self._ingredients.sounds
        if files and rng.random() < _RECORDED_SOUND_SHARE:
            return varied_sound(rng, _sound(files[rng.integers(len(files))]))
        makers = random_sound, random_beeps, MAKERS[rng.choice(list(MAKERS))]
        return varied_sound(rng, makers[rng.choice(3, p=_SYNTHETIC_ODDS)](rng).astype(np.float32))


def in_sight(samples: dict[str, np.ndarray]) -> np.ndarray:
    """For one sample or many: whether the first arrival came straight from the source."""
    straight_m = np.linalg.norm(samples["source"][..., :2] - samples["pose"][..., :2], axis=-1)
    return samples["arrivals"]["early_m"][..., 0] < straight_m * 1.02 + 0.3


def _raise_to_ceiling(rng: np.random.Generator, samples: dict[str, np.ndarray]) -> None:
    """A data set's sources are at most 2 m high, and smoke alarms are higher. Move some first arrivals up."""
    arrivals = samples["arrivals"]
    for row in np.flatnonzero(in_sight(samples) & (rng.random(len(arrivals)) < _CEILING_SHARE)):
        before_m = float(arrivals["early_m"][row, 0])
        toward_m = np.r_[arrivals["early_directions"][row, 0, :2] * before_m, rng.uniform(*_OVER_EARS_M)]
        after_m = float(np.linalg.norm(toward_m))
        arrivals["early_directions"][row, 0] = toward_m / after_m
        arrivals["early_db"][row, 0] += 20 * np.log10(before_m / after_m)
        arrivals["early_m"][row] += after_m - before_m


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
    wetter_db = wetter_db - _BEAM_DB * (
        rng.uniform(0.3, 1.1) if in_sight(sample) and rng.random() < _BEAM_SHARE else 0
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


_head = lru_cache(256)(load_head)
_sound = lru_cache(1024)(load_sound)
