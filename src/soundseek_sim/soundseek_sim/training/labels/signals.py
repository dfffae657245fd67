"""The parts that synthetic training sounds are made of. All are mono float32 at RATE_HZ."""

import math
from collections.abc import Iterable

import numpy as np
from scipy import fft

from soundseek_sim.sounds import log_uniform, random_colour

RATE_HZ = 16000  # the label network hears nothing above half of this, and its teacher takes this rate
LENGTH = 40960
LENGTH_S = LENGTH / RATE_HZ
TIMES_S = np.arange(LENGTH, dtype=np.float32) / RATE_HZ
FREQUENCIES_HZ = fft.rfftfreq(LENGTH, 1 / RATE_HZ).astype(np.float32)
_TOP_HZ = 7800
_TABLE_SIZE = 8192
Rng = np.random.Generator


def unit(samples: np.ndarray) -> np.ndarray:
    return (samples / (samples.std() + 1e-12)).astype(np.float32, copy=False)


def white(rng: Rng, length: int = LENGTH) -> np.ndarray:
    return rng.standard_normal(length, np.float32)


def noise(rng: Rng, low_hz: float, high_hz: float, spread_db: float = 3.0) -> np.ndarray:
    """Noise that falls away outside a band, with a random colour."""
    hz = FREQUENCIES_HZ
    gains = random_colour(rng, hz, spread_db) * hz**2 / (hz**2 + low_hz**2) / np.sqrt(1 + (hz / high_hz) ** 2)
    return unit(fft.irfft(white(rng, 2 * len(hz)).view(np.complex64) * gains))


def wander(rng: Rng, rate_hz: float, length: int = LENGTH) -> np.ndarray:
    """A random curve of about unit size, which turns this many times a second."""
    knots = rng.normal(size=int(rate_hz * length / RATE_HZ) + 2)
    return np.interp(np.linspace(0, len(knots) - 1, length), np.arange(len(knots)), knots).astype(np.float32)


def tone(rng: Rng, pitch_hz: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """Harmonics with these gains, of a pitch that is given for each sample."""
    gains = gains[: max(int(_TOP_HZ / pitch_hz.max()), 1)]
    table = fft.irfft(np.append(0, gains * np.exp(1j * rng.uniform(0, 0.5, len(gains)))), _TABLE_SIZE)
    return unit(table)[(np.cumsum(pitch_hz, dtype=float) * (_TABLE_SIZE / RATE_HZ)).astype(int) % _TABLE_SIZE]


def harmonics(rng: Rng, least_slope: float = 0.3, most_slope: float = 3.5) -> np.ndarray:
    """Gains from nearly a sine to a harsh buzz. Half are a square wave's, with weak even harmonics."""
    orders = np.arange(1, 81)
    gains = orders ** -rng.uniform(least_slope, most_slope) * rng.lognormal(0, 0.6, len(orders))
    gains[1::2] *= rng.choice([1, log_uniform(rng, 0.01, 0.5)])
    return gains


def decay(decay_s: float, length: int = LENGTH) -> np.ndarray:
    return np.exp(-np.minimum(TIMES_S[:length] / np.float32(decay_s), 30))


def ringing(partials_hz: np.ndarray, gains: np.ndarray, decays_s: np.ndarray) -> np.ndarray:
    """Partials that start together and die away."""
    hz, gains, decays_s = np.array([partials_hz, gains * (partials_hz < _TOP_HZ), decays_s], np.float32)
    times_s = TIMES_S[: int(7 * decays_s.max() * RATE_HZ) + 2]
    fades = np.exp(-np.minimum(times_s / decays_s[:, None], 30))
    return gains @ (np.sin(math.tau * hz[:, None] * times_s) * fades)


def with_click(rng: Rng, sound: np.ndarray, gain: float, decay_s: float = 0.003) -> np.ndarray:
    length = min(int(7 * decay_s * RATE_HZ), len(sound))
    sound[:length] += gain * np.abs(sound).max() * white(rng, length) * decay(decay_s, length)
    return sound


def arranged(events: Iterable[tuple[float, np.ndarray]]) -> np.ndarray:
    """Sounds, each from its start in seconds."""
    samples = np.zeros(LENGTH, np.float32)
    for start_s, event in events:
        room = samples[round(start_s * RATE_HZ) :][: len(event)]
        room += event[: len(room)]
    return samples


def gate(rng: Rng, on_s: float, off_s: float) -> np.ndarray:
    """1 and 0 in turn, with short ramps."""
    within_s = TIMES_S % np.float32(on_s + off_s)
    return (np.minimum(within_s, on_s - within_s) / log_uniform(rng, 0.0001, 0.012)).clip(0, 1)


def convolved(sound: np.ndarray, response: np.ndarray) -> np.ndarray:
    size = fft.next_fast_len(len(sound) + len(response), real=True)
    return fft.irfft(fft.rfft(sound, size) * fft.rfft(response, size), size)[: len(sound)]
