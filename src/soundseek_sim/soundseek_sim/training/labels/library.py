"""The sounds to train on: a user's folders of recordings, and synthetic ones."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import soxr

from soundseek.errors import InputError
from soundseek.hearing.features import RATE_HZ as HEARING_RATE_HZ
from soundseek.hearing.labels.network import LABELS
from soundseek_sim.household_sounds import household_sound
from soundseek_sim.sounds import load_sound, log_uniform, sound_files
from soundseek_sim.training.labels import devices, things, voices
from soundseek_sim.training.labels.signals import LENGTH, RATE_HZ, Rng, arranged

UNLABELLED = "unlabelled"  # such recordings train the timbres, and carry the teacher's lessons
Maker = Callable[[Rng], np.ndarray]
Key = TypeVar("Key")

# How often each label is drawn, where most are 1. Wider kinds need more examples.
_LABEL_ODDS = {
    "speech": 1.6,
    "other": 2.4,
    "phone": 1.5,
    "alarm": 2.4,
    "shout": 1.3,
    "baby": 1.2,
    "water": 1.3,
    UNLABELLED: 1.3,
}
# How often each maker is drawn. A collection of n recordings has odds of sqrt(n), up to _MOST_FILES.
_SYNTHETIC: dict[str, dict[Maker, float]] = {
    "shout": {voices.scream: 4},
    "baby": {voices.cry: 4},
    "alarm": {devices.smoke_alarm: 9, devices.beeper: 9, devices.siren: 13, devices.alarm_bell: 3},
    "phone": {devices.telephone_bell: 7, devices.warble: 6, devices.ringtone: 6},
    "doorbell": {devices.door_chime: 14, devices.door_buzzer: 1},
    "knock": {things.knocks: 8},
    "glass": {things.shatter: 5},
    "water": {things.running_water: 14},
    "machine": {things.hum: 11, things.motor: 11, things.engine: 4},
    "other": {
        things.clatter: 6,
        things.crockery: 24,
        things.rustle: 4,
        things.chirps: 2,
        things.applause: 5,
        things.creak: 3,
        voices.laughter: 3,
    },
}
_FROM_SPEECH = (("speech", voices.lively_talk, 6), ("speech", voices.word, 6), ("shout", voices.call, 6))
_MOST_FILES = 200
_HOUSEHOLD_LABELS = {"dishes": "other", "fridge": "machine", "tv": "speech"} | {
    kind: kind for kind in ("alarm", "doorbell", "knock", "phone", "shout", "speech", "water")
}
_HOUSEHOLD_ODDS, _HOUSEHOLD_VARIANTS = 2.5, 8
_FIRST_VARIANT = 10**6  # the navigation suites play those below this
# The spread of a recording's speed, in octaves. A voice's label depends on its pitch.
_SPEED_SPREADS = {"speech": 0.1, "baby": 0.15, "shout": 0.15, "music": 0.12}
_SPEED_SPREAD = 0.22
_ONE_BLOW_S = 0.5


def labelled_files(folders: Sequence[Path]) -> dict[str, list[Path]]:
    """The recordings under each folder's LABEL/."""
    files: dict[str, list[Path]] = defaultdict(list)
    for folder in folders:
        parts = sorted(part for part in folder.glob("[!.]*") if part.is_dir())
        if not parts:
            raise InputError(folder, "it must be a folder that holds a folder of recordings for each label")
        for part in parts:
            if part.name not in (*LABELS, UNLABELLED):
                raise InputError(part, f"no such label; choose from {', '.join(LABELS)} and {UNLABELLED}")
            files[part.name] += sound_files([part])
    return dict(files)


def load_recording(path: Path) -> np.ndarray:
    return soxr.resample(load_sound(path), HEARING_RATE_HZ, RATE_HZ)


class Library:
    def __init__(self, recordings: Mapping[str, Mapping[Path, np.ndarray]], rng: Rng) -> None:
        self._makers: dict[str, dict[Maker, float]] = defaultdict(dict)
        for label, makers in _SYNTHETIC.items():
            self._makers[label] |= makers
        for label, sounds in recordings.items():
            collections = defaultdict(list)
            for path, sound in sounds.items():
                collections[path.parent].append(sound)
            for collection in collections.values():
                odds = min(len(collection), _MOST_FILES) ** 0.5
                self._makers[label][partial(_played, collection, label)] = odds
        if speech := list(recordings.get("speech", {}).values()):
            for label, revoice, odds in _FROM_SPEECH:
                self._makers[label][partial(_revoiced, revoice, speech)] = odds
        for kind, label in _HOUSEHOLD_LABELS.items():
            names = [f"{kind}-{_FIRST_VARIANT + n}" for n in rng.integers(10**9, size=_HOUSEHOLD_VARIANTS)]
            variants = [soxr.resample(household_sound(name), HEARING_RATE_HZ, RATE_HZ) for name in names]
            odds = _HOUSEHOLD_ODDS * _LABEL_ODDS.get(label, 1)
            self._makers[label][partial(_played, variants, label, speed_spread=0.04)] = odds

    def draw(self, rng: Rng, talk: bool = False) -> tuple[str, np.ndarray]:
        """A label, which is speech if `talk` is set, and LENGTH samples of such a sound."""
        label = "speech" if talk else _chosen(rng, {name: _LABEL_ODDS.get(name, 1) for name in self._makers})
        return label, np.asarray(_chosen(rng, self._makers[label])(rng), np.float32)


def _chosen(rng: Rng, odds: Mapping[Key, float]) -> Key:
    ends = np.cumsum(list(odds.values()))
    return list(odds)[np.searchsorted(ends, rng.random() * ends[-1])]


def _revoiced(
    revoice: Callable[[Rng, np.ndarray], np.ndarray], speech: list[np.ndarray], rng: Rng
) -> np.ndarray:
    return revoice(rng, speech[rng.integers(len(speech))])


def _played(sounds: list[np.ndarray], label: str, rng: Rng, speed_spread: float | None = None) -> np.ndarray:
    """A loud part of one of these, at another speed. A short one repeats."""
    sound = sounds[rng.integers(len(sounds))]
    speed = 2 ** (np.clip(rng.normal(), -2, 2) * (speed_spread or _SPEED_SPREADS.get(label, _SPEED_SPREAD)))
    length, peaks = int(LENGTH * speed), np.abs(sound[::16])
    middle = 16 * rng.choice(np.flatnonzero(peaks >= 0.2 * peaks.max()))
    start = np.clip(middle - length // 2, 0, max(len(sound) - length, 0))
    piece = soxr.resample(sound[start : start + length], RATE_HZ * speed, RATE_HZ, "LQ")
    duration_s = len(piece) / RATE_HZ
    if label == "knock" and duration_s < _ONE_BLOW_S:
        return things.rapped(rng, piece)
    steady = label in ("machine", "water", "music", "alarm")
    gaps_s = np.zeros(12) if steady else log_uniform(rng, 0.1, 3) * rng.uniform(0.5, 1.5, 12)
    starts_s = np.append(0, np.cumsum(duration_s + gaps_s))
    return arranged((start_s, piece) for start_s in starts_s)
