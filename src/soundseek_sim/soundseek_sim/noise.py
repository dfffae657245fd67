"""What two microphones pick up when no source sounds. Each is (2, n) at RATE_HZ, of unit power, and loops."""

import math

import numpy as np
from scipy import fft

from soundseek.hearing.features import RATE_HZ
from soundseek_sim.heads.head import FREQUENCIES_HZ, SOLID_ANGLES, Head
from soundseek_sim.sounds import random_colour


def hiss(rng: np.random.Generator, n_samples: int) -> np.ndarray:
    """Noise that the ears do not share: white, pink, brown or otherwise coloured."""
    frequencies_hz, spectra = _white(rng, n_samples)
    slope = np.maximum(frequencies_hz, 20) ** -rng.choice([0, 0, 0, 0.5, 1])
    return _audio(spectra * slope * random_colour(rng, frequencies_hz, rng.choice([0, 0, 4])), n_samples)


def hum(rng: np.random.Generator, n_samples: int) -> np.ndarray:
    """Mains at 50 or 60 Hz with its harmonics, which both cables pick up, over a little hiss."""
    frequencies_hz, spectra = _white(rng, n_samples)
    tones = _harmonics(rng, frequencies_hz, rng.choice([50, 60]), rng.choice([1, 3, 5, 10, 40]))
    gains = np.array(
        [[1], [rng.choice([1, rng.uniform(0.3, 2)]) * np.exp(1j * rng.normal(0, rng.choice([0, 1])))]]
    )
    return _audio(_unit(gains * tones) + _unit(spectra) * 10 ** rng.uniform(-4, -0.5), n_samples)


def robot_noise(rng: np.random.Generator, n_samples: int) -> np.ndarray:
    """A fan's rush and motors' whine, through the mast and from below: nearly in phase at both ears."""
    frequencies_hz, spectra = _white(rng, n_samples)
    rush = random_colour(rng, frequencies_hz, 2) / (
        1 + (frequencies_hz / rng.uniform(100, 600)) ** rng.uniform(1, 2)
    )
    motors = [
        _harmonics(rng, frequencies_hz, rng.uniform(40, 300), int(rng.integers(2, 12))) for _ in range(2)
    ]
    tones = motors[0] + motors[1]
    common = _unit(_white(rng, n_samples)[1][0] * rush) + _unit(tones) * rng.uniform(0, 1.5)
    lag = np.exp(1j * math.tau * frequencies_hz * rng.normal(0, 3e-5))
    apart = _unit(spectra * rush) * rng.uniform(0.2, 1.2) + _unit(spectra) * 10 ** rng.uniform(-3, -1.3)
    return _audio(np.stack([common, common * lag]) + apart, n_samples)


def room_tone(rng: np.random.Generator, n_samples: int, head: Head) -> np.ndarray:
    """A steady rumble from all round, such as ventilation, as this head hears it."""
    frequencies_hz, (left, right) = _white(rng, n_samples)
    ears = head.spectra
    power = np.tensordot(SOLID_ANGLES, np.abs(ears) ** 2, 1) + 1e-12
    coherence = SOLID_ANGLES @ (ears[..., 1] * ears[..., 0].conj()) / np.sqrt(power.prod(axis=1))
    shared = np.interp(frequencies_hz, FREQUENCIES_HZ, coherence)
    spectra = np.stack([left, shared * left + np.sqrt(np.maximum(1 - np.abs(shared) ** 2, 0)) * right])
    spectra *= [np.interp(frequencies_hz, FREQUENCIES_HZ, np.sqrt(ear)) for ear in power.T]
    slope = np.maximum(frequencies_hz, 50) ** -rng.uniform(0.5, 1.2)
    return _audio(spectra * slope * random_colour(rng, frequencies_hz, 2), n_samples)


def _white(rng: np.random.Generator, n_samples: int) -> tuple[np.ndarray, np.ndarray]:
    frequencies_hz = np.fft.rfftfreq(n_samples, 1 / RATE_HZ)
    return frequencies_hz, rng.standard_normal((2, 2 * len(frequencies_hz)), np.float32).view(np.complex64)


def _harmonics(
    rng: np.random.Generator, frequencies_hz: np.ndarray, pitch_hz: float, count: int
) -> np.ndarray:
    orders = np.arange(1, count + 1)
    spectrum = np.zeros(len(frequencies_hz), complex)
    sizes = rng.uniform(0.2, 1, count) * orders ** -rng.uniform(0.3, 1.5)
    spectrum[np.searchsorted(frequencies_hz, pitch_hz * orders)] = sizes * np.exp(
        1j * rng.uniform(0, math.tau, count)
    )
    return spectrum


def _unit(values: np.ndarray) -> np.ndarray:
    return values / np.sqrt(np.mean(np.abs(values) ** 2))


def _audio(spectra: np.ndarray, n_samples: int) -> np.ndarray:
    return _unit(fft.irfft(spectra.astype(np.complex64), n_samples))
