"""Training examples. Each is one sound twice, at nearby times: by itself, and separated from a mixture."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.special import expit

from soundseek.hearing.features import RATE_HZ as HEARING_RATE_HZ
from soundseek.hearing.labels.network import LABELS
from soundseek.hearing.labels.spectra import FRAMES, band_powers
from soundseek.hearing.predictors import Networks
from soundseek.hearing.stft import LONG_FRAME
from soundseek_sim.sounds import log_uniform
from soundseek_sim.training.crowds import LEAST_APART_RAD
from soundseek_sim.training.labels.library import UNLABELLED, Library
from soundseek_sim.training.labels.mixtures import Played, played, separated
from soundseek_sim.training.labels.rooms import Place, random_room
from soundseek_sim.training.labels.signals import RATE_HZ, Rng, convolved, decay, white
from soundseek_sim.training.labels.teacher import Teacher

STEPS_PER_DB = 3  # a level is stored in a byte, as this many steps under its window's peak
_FAINTEST = 10 ** (-255 / STEPS_PER_DB / 10)
# Half the frame at half the rate gives the same bins as Hearing's.
_FRAME = LONG_FRAME * RATE_HZ // HEARING_RATE_HZ
_HANN = np.hanning(_FRAME + 1)[:-1].astype(np.float32)
_WINDOW = (FRAMES + 1) * _FRAME // 2
_ECHO = 8000  # samples of a room's response, and of the sound before a window that still echoes in it
_STEP = 256
_AUDIBLE_DB = 13.0  # a window is at most this far under the sound's loudest
_SPEECH = LABELS.index("speech")

# The shipped weights were trained with the values below.
_ROOM_ODDS, _OVERDRIVE_ODDS = 0.45, 0.12
_NEAR_ODDS, _NEAR_STEPS = 0.65, 10  # most pairs overlap, as a sound does with a user's example of it
# Rooms and sounds are slow to make, so each cast of sounds plays in many mixtures, and each room has many.
_CASTS_A_ROOM, _MIXTURES_A_CAST, _TALKERS_A_CAST = 7, 21, 2
_COUNT_ODDS = [0.14, 0.36, 0.5]  # of one, two and three sounds
_WITH_TALK_ODDS, _TALK_KEPT_ODDS = 0.6, 0.45  # talk is in most mixtures, but must not fill the examples
_PRESENT_DB, _PRESENT_SOFTNESS_DB = -1.0, 2.0  # a leak at this level over a voice's owner is half present


class Sources(NamedTuple):
    """All that the pairs are made from."""

    recordings: Mapping[str, Mapping[Path, np.ndarray]]
    heads: Sequence[Path]
    networks: Networks  # that separate the mixtures
    teacher: Teacher | None


class _Sound(NamedTuple):
    label: int  # -1 for an unlabelled one
    columns: dict[str, np.ndarray]  # those of it by itself
    played: Played


def make_pairs(sources: Sources, count: int, rng: Rng) -> dict[str, np.ndarray]:
    columns = defaultdict(list)
    for pair in islice(_pairs(sources, rng), count):
        for name, value in pair.items():
            columns[name].append(value)
    return {name: np.array(column) for name, column in columns.items()}


def _pairs(sources: Sources, rng: Rng) -> Iterator[dict[str, np.ndarray]]:
    library = Library(sources.recordings, rng)
    while True:
        room = random_room(rng, sources.heads)
        for _ in range(_CASTS_A_ROOM):
            cast = [
                _sound(rng, *library.draw(rng, talk=number < _TALKERS_A_CAST), place, sources.teacher)
                for number, place in enumerate(room.places[at] for at in rng.permutation(len(room.places)))
            ]
            for _ in range(_MIXTURES_A_CAST):
                sounds = _together(rng, cast)
                for voice in separated(rng, sources.networks, [one.played for one in sounds], room.noises):
                    owner = sounds[voice.owner]
                    if owner.label == _SPEECH and rng.random() > _TALK_KEPT_ODDS:
                        continue
                    present = np.zeros(len(LABELS) + 1, np.float16)  # the last takes the unlabelled ones
                    leaks = expit((voice.leads_db - _PRESENT_DB) / _PRESENT_SOFTNESS_DB)
                    np.maximum.at(present, [sound.label for sound in sounds], leaks)
                    present[owner.label] = 1
                    own = voice.bands + voice.bands.max() * _FAINTEST + 1e-30
                    yield owner.columns | {
                        "voice": _steps(own.max() / own),
                        "removed": _steps(voice.mixture / own + 1e-30),
                        "present": present[:-1],
                    }


def _sound(rng: Rng, label: str, sound: np.ndarray, place: Place, teacher: Teacher | None) -> _Sound:
    sound = np.pad(sound / (np.abs(sound).max() + 1e-12), (_ECHO + _WINDOW * 2 // 3, _STEP))
    alone, mixed = (_piece(rng, sound, start) for start in _starts(rng, sound))
    window = (_echoing(rng, alone) if rng.random() < _ROOM_ODDS else alone)[_ECHO:][:_WINDOW]
    index = -1 if label == UNLABELLED else LABELS.index(label)
    columns = {"label": np.array(index), "alone": _levels(window)}
    if teacher:
        columns["teacher"] = teacher.scores(window)
    return _Sound(index, columns, played(rng, mixed, place))


def _together(rng: Rng, cast: list[_Sound]) -> list[_Sound]:
    """Up to three of the cast, at lateral angles that are apart."""
    count = 1 + rng.choice(len(_COUNT_ODDS), p=_COUNT_ODDS)
    chosen = [cast[rng.integers(_TALKERS_A_CAST)]] if count > 1 and rng.random() < _WITH_TALK_ODDS else []
    for index in rng.permutation(range(_TALKERS_A_CAST, len(cast))):
        gaps_rad = [abs(cast[index].played.lateral_rad - other.played.lateral_rad) for other in chosen]
        if len(chosen) < count and all(gap_rad > LEAST_APART_RAD for gap_rad in gaps_rad):
            chosen.append(cast[index])
    return chosen


def _starts(rng: Rng, sound: np.ndarray) -> tuple[int, int]:
    blocks = sound[_ECHO:][: (len(sound) - _ECHO) // _STEP * _STEP].reshape(-1, _STEP)
    energies = np.convolve((blocks**2).sum(axis=1), np.ones(_WINDOW // _STEP), "valid")
    odds = energies * (energies >= energies.max() * 10 ** (-_AUDIBLE_DB / 10)) + 1e-12
    first = rng.choice(len(odds), p=odds / odds.sum())
    if rng.random() < _NEAR_ODDS:
        odds[np.abs(np.arange(len(odds)) - first) > _NEAR_STEPS] = 0
    return first * _STEP, rng.choice(len(odds), p=odds / odds.sum()) * _STEP


def _piece(rng: Rng, sound: np.ndarray, start: int) -> np.ndarray:
    """A second, and the sound before it that still echoes in it."""
    piece = sound[max(start - rng.integers(_STEP), 0) :][: _ECHO + RATE_HZ]
    return np.tanh(piece * log_uniform(rng, 1, 8)) if rng.random() < _OVERDRIVE_ODDS else piece


def _echoing(rng: Rng, piece: np.ndarray) -> np.ndarray:
    reverberation_s, direct_db = log_uniform(rng, 0.2, 1.1), rng.uniform(-9, 10)
    response = white(rng, _ECHO) * decay(reverberation_s / 6.9, _ECHO)
    response[: rng.integers(20, 160)] = 0
    response[0] = np.linalg.norm(response) * 10 ** (direct_db / 20)
    return convolved(piece, response)


def _levels(window: np.ndarray) -> np.ndarray:
    frames = np.lib.stride_tricks.sliding_window_view(window, _FRAME)[:: _FRAME // 2]
    bands = band_powers(np.abs(fft.rfft(frames * _HANN)) ** 2) + 1e-20
    return _steps(bands.max() / bands)


def _steps(ratios: np.ndarray) -> np.ndarray:
    return (10 * STEPS_PER_DB * np.log10(ratios)).round().clip(0, 255).astype(np.uint8)
