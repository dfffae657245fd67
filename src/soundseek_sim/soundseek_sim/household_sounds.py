"""Synthetic sounds of a home, so that a scenario needs no recording. Each number, as in phone-7, differs."""

import math
import re
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy import fft

from soundseek.hearing.features import RATE_HZ
from soundseek_sim.sounds import random_colour, ringing_phone

Rng = np.random.Generator
# The first three formants of five English vowels, for a man.
_VOWELS_HZ = np.array(
    [[730, 1090, 2440], [530, 1840, 2480], [270, 2290, 3010], [570, 840, 2410], [300, 870, 2240]]
)


def _times_s(duration_s: float) -> np.ndarray:
    return np.arange(round(duration_s * RATE_HZ), dtype=np.float32) / RATE_HZ


def _unit(samples: np.ndarray) -> np.ndarray:
    return samples / samples.std()


def _filtered(samples: np.ndarray, gains: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    size = fft.next_fast_len(len(samples), real=True)
    return fft.irfft(fft.rfft(samples, size) * gains(fft.rfftfreq(size, 1 / RATE_HZ)), size)[: len(samples)]


def _noise(rng: Rng, duration_s: float, low_hz: float, high_hz: float) -> np.ndarray:
    def band(hz: np.ndarray) -> np.ndarray:
        return random_colour(rng, hz, 3) * hz**2 / (hz**2 + low_hz**2) / (1 + (hz / high_hz) ** 2)

    return _unit(_filtered(rng.standard_normal(round(duration_s * RATE_HZ)), band))


def _struck(rng: Rng, partials_hz: np.ndarray, decay_s: float, click: float) -> np.ndarray:
    """A bell, a plate or a door: partials that die away, the highest first, after a click."""
    times_s, partials_hz = _times_s(5 * decay_s), partials_hz[partials_hz < 15000, None]
    rates = np.sqrt(partials_hz / partials_hz[0]) / decay_s
    ring = (
        np.sin(math.tau * partials_hz * times_s) * np.exp(-rates * times_s) * partials_hz[0] / partials_hz
    ).sum(0)
    return ring + click * rng.standard_normal(len(times_s)) * np.exp(-times_s / 0.003)


def _arranged(duration_s: float, events: list[tuple[float, np.ndarray]]) -> np.ndarray:
    samples = np.zeros(round(duration_s * RATE_HZ))
    for start_s, event in events:
        room = samples[round(start_s * RATE_HZ) :][: len(event)]
        room += event[: len(room)]
    return samples


def _syllable(
    rng: Rng, duration_s: float, pitch_hz: float, vowel_hz: np.ndarray, effort: float
) -> np.ndarray:
    """A hissed consonant, then the vocal folds' pulses through a vowel's formants."""
    times_s = _times_s(duration_s)
    arch = np.sin(math.pi * times_s / duration_s).clip(0)
    cycles = np.cumsum(pitch_hz * (1 + 0.15 * arch + rng.uniform(-0.2, 0.1) * times_s / duration_s)) / RATE_HZ
    pulses = np.diff(np.floor(cycles), prepend=0) + 0.01 * rng.standard_normal(len(times_s))

    def formants(hz: np.ndarray) -> np.ndarray:
        resonances = 1 / (1 + 1j * (hz - vowel_hz[:, None]) / (40 + 0.03 * vowel_hz[:, None]))
        return np.array([1, effort, effort**2]) @ resonances * hz / (hz + 100)

    consonant = _noise(rng, duration_s, rng.uniform(1500, 5000), 8000) * np.exp(-times_s / 0.03)
    return _unit(_filtered(pulses, formants)) * arch**0.6 + rng.uniform(0, 0.6) * consonant


def _speech(rng: Rng, duration_s: float = 8.0) -> np.ndarray:
    pitch_hz, events, time_s = rng.uniform(100, 220), [], 0.0
    while time_s < duration_s - 0.3:
        length_s, vowel_hz = rng.uniform(0.12, 0.3), rng.choice(_VOWELS_HZ) * (pitch_hz / 120) ** 0.3
        syllable = _syllable(rng, length_s, pitch_hz * rng.uniform(0.9, 1.2), vowel_hz, 0.45)
        events.append((time_s, syllable * rng.uniform(0.4, 1)))
        time_s += length_s + (rng.uniform(0.2, 0.5) if rng.random() < 0.15 else 0.01)
    return _arranged(duration_s, events)


def _shout(rng: Rng) -> np.ndarray:
    pitch_hz, vowel_hz = rng.uniform(230, 420), _VOWELS_HZ[rng.integers(2)] * rng.uniform(1.05, 1.3)
    cries = [
        _syllable(rng, rng.uniform(0.5, 0.8), pitch_hz * rng.uniform(0.9, 1.1), vowel_hz, 0.8)
        for _ in range(3)
    ]
    return _arranged(3.0, list(zip((0.0, 1.05, 2.1), cries, strict=True)))


def _tune(rng: Rng, duration_s: float, lowest_hz: float, note_s: float) -> np.ndarray:
    partials = np.array([1, 2, 3.01, 4.1, 6.3])
    pitches_hz = lowest_hz * 2 ** (rng.choice([0, 2, 4, 7, 9, 12], int(duration_s / note_s)) / 12)
    notes = {
        pitch_hz: _struck(rng, pitch_hz * partials, note_s * 0.7, 0.2) for pitch_hz in sorted(set(pitches_hz))
    }
    return _arranged(
        duration_s, [(beat * note_s, notes[pitch_hz]) for beat, pitch_hz in enumerate(pitches_hz)]
    )


def _phone(rng: Rng) -> np.ndarray:
    return _tune(rng, 2.0, rng.uniform(500, 1100), rng.uniform(0.09, 0.2))


def _tv(rng: Rng) -> np.ndarray:
    return _unit(_speech(rng, 12.0)) + 0.3 * _unit(_tune(rng, 12.0, rng.uniform(110, 260), 0.4))


def _alarm(rng: Rng) -> np.ndarray:
    """A smoke alarm: near 3.1 kHz, three beeps of 0.5 s in every 4 s, as ISO 8201 has it."""
    times_s = _times_s(0.5)
    phase = math.tau * rng.uniform(2900, 3400) * times_s
    beep = (np.sin(phase) + 0.03 * np.sin(2 * phase) + 0.05 * np.sin(3 * phase)) * (
        np.minimum(times_s, 0.5 - times_s) / 0.004
    ).clip(0, 1)
    return _arranged(4.0, [(start_s, beep) for start_s in (0.0, 1.0, 2.0)])


def _doorbell(rng: Rng) -> np.ndarray:
    partials_hz = rng.uniform(600, 800) * np.array([1, 2.76, 5.4, 8.93])
    return _arranged(
        3.0, [(0, _struck(rng, partials_hz, 0.5, 0.2)), (0.6, _struck(rng, 0.8 * partials_hz, 0.5, 0.2))]
    )


def _knock(rng: Rng) -> np.ndarray:
    partials_hz = np.sort(rng.uniform(100, 1200, 8))
    return _arranged(2.0, [(0.22 * count, _struck(rng, partials_hz, 0.03, 1.0)) for count in range(4)])


def _fridge(rng: Rng) -> np.ndarray:
    """A compressor's hum at twice the mains' frequency, and its fan."""
    orders = np.arange(1, 13)[:, None]
    phases = math.tau * (rng.choice([100, 120]) * orders * _times_s(0.5) + rng.random(orders.shape))
    hum = (rng.uniform(0.2, 1, orders.shape) / orders * np.sin(phases)).sum(axis=0)
    return np.tile(_unit(hum), 8) + rng.uniform(0.3, 0.8) * _noise(rng, 4.0, 150, 1200)


def _dishes(rng: Rng) -> np.ndarray:
    plates = [
        _struck(rng, np.sort(rng.uniform(1500, 9000, 5)), rng.uniform(0.02, 0.1), 0.7) for _ in range(5)
    ]
    starts_s = np.append(0, rng.uniform(0, 5.7, 17))
    return _arranged(6.0, [(start_s, plates[rng.integers(5)] * rng.uniform(0.2, 1)) for start_s in starts_s])


def _water(rng: Rng) -> np.ndarray:
    return _noise(rng, 4.0, 600, 6000) * (1 + 0.25 * _noise(rng, 4.0, 1, 12))


MAKERS: dict[str, Callable[[Rng], np.ndarray]] = {
    "alarm": _alarm,
    "dishes": _dishes,
    "doorbell": _doorbell,
    "fridge": _fridge,
    "knock": _knock,
    "phone": _phone,
    "shout": _shout,
    "speech": _speech,
    "tv": _tv,
    "water": _water,
}
SOUND_NAME = re.compile(rf"(?P<kind>{'|'.join(MAKERS)})(-(?P<variant>\d{{1,20}}))?")


@lru_cache(16)
def household_sound(name: str) -> np.ndarray:
    """Mono at RATE_HZ, for a name that SOUND_NAME matches."""
    named = SOUND_NAME.fullmatch(name)
    assert named
    if name == "phone":
        return ringing_phone()
    return MAKERS[named["kind"]](np.random.default_rng(int(named["variant"] or 0))).astype(np.float32)
