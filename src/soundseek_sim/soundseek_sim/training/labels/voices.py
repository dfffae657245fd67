"""Calls, screams and lively talk, made from read speech: its vowels are kept, and its voice is replaced."""

import math

import numpy as np
import soxr
from scipy import fft, ndimage

from soundseek_sim.sounds import log_uniform
from soundseek_sim.training.labels.signals import (
    LENGTH,
    RATE_HZ,
    TIMES_S,
    Rng,
    tone,
    wander,
    white,
)

_FRAME, _HOP = 512, 256
_STEPS = LENGTH // _HOP - 1
_STEP_TIMES_S = (np.arange(_STEPS) + 1) * _HOP / RATE_HZ
_WINDOW = np.sqrt(np.hanning(_FRAME + 1)[:-1]).astype(np.float32)
_HZ = fft.rfftfreq(_FRAME, 1 / RATE_HZ).astype(np.float32)
_LIFTER = 34  # cepstral terms below this hold the vowel, and those above it the pitch


def lively_talk(rng: Rng, speech: np.ndarray) -> np.ndarray:
    """A presenter or a child, whose pitch moves more than a reader's."""
    pitch_hz = log_uniform(rng, 90, 290)
    filters, voiced, _ = _vowels(rng, speech, 0, (pitch_hz / 150) ** 0.2 * rng.uniform(0.95, 1.1))
    contour = pitch_hz * np.exp(rng.uniform(0.1, 0.25) * wander(rng, rng.uniform(4, 8)))
    return _spoken(rng, filters * (1 + _HZ / 2000) ** rng.uniform(0, 1), voiced, contour, 0.1)


def word(rng: Rng, speech: np.ndarray) -> np.ndarray:
    """Words said alone, slowly or with stress. They are the talk that is most like a call."""
    pitch_hz = log_uniform(rng, 110, 290)
    words, arch = _bursts(rng, log_uniform(rng, 0.3, 1.0))
    if rng.random() < 0.4:
        higher = soxr.resample(
            speech[rng.integers(len(speech) // 2) :][: 2 * LENGTH], rng.uniform(1, 1.3), 1, "LQ"
        )
        return np.resize(higher, LENGTH) * np.interp(TIMES_S, _STEP_TIMES_S, words)
    filters, voiced, _ = _vowels(rng, speech, rng.uniform(0.5, 3), (pitch_hz / 150) ** 0.2)
    contour = pitch_hz * arch * np.exp(rng.uniform(0.05, 0.2) * wander(rng, 4))
    return _spoken(
        rng, filters * words[:, None] * (1 + _HZ / 1500) ** rng.uniform(0, 1.3), voiced, contour, 0.15
    )


def call(rng: Rng, speech: np.ndarray) -> np.ndarray:
    """Shouted words: long open vowels at a high pitch, with little of the lowest harmonics."""
    filters, voiced, loudness = _vowels(rng, speech, rng.uniform(2, 7), rng.uniform(1.05, 1.3))
    filters *= _HZ**2 / (_HZ**2 + rng.uniform(600, 1100) ** 2) * (1 + _HZ / 1500) ** rng.uniform(0, 1)
    filters *= 1 / (1 + (_HZ / rng.uniform(3000, 5000)) ** 4)
    words, arch = _bursts(rng, log_uniform(rng, 0.35, 1.2))
    filters *= (words * (0.2 + loudness) / (filters.max(axis=1) + 1e-9) ** 0.6)[:, None]
    contour = log_uniform(rng, 260, 600) * arch * np.exp(rng.uniform(0.01, 0.06) * wander(rng, 5))
    return _spoken(rng, filters, voiced, contour, rng.uniform(0.1, 0.7))


def scream(rng: Rng) -> np.ndarray:
    filters = _open_vowel(rng, rng.uniform([650, 1100, 2300, 3300], [1100, 1900, 3100, 4300]))
    cries, arch = _bursts(rng, log_uniform(rng, 0.5, 2.5))
    pitch_hz = log_uniform(rng, 220, 600) if rng.random() < 0.5 else log_uniform(rng, 700, 2100)
    contour = pitch_hz * arch * np.exp(rng.uniform(0.005, 0.04) * wander(rng, 9))
    return _spoken(rng, filters * cries[:, None], np.ones(_STEPS), contour, rng.uniform(0.3, 1.1))


def cry(rng: Rng) -> np.ndarray:
    """A baby, whose short vocal tract puts its formants far apart, and whose wails are quick and regular."""
    filters = _open_vowel(rng, rng.uniform([900, 2300, 3400, 5000], [1500, 3400, 4800, 6500]))
    # A fretful cry is nearly a pure tone, and a hard one is harsh.
    filters = (filters + 0.05) / (1 + _HZ / 600) ** rng.choice([0, rng.uniform(1, 4)])
    wails, arch = _bursts(rng, log_uniform(rng, 0.15, 1.3), (0.05, 0.45))
    contour = log_uniform(rng, 370, 600) * arch ** rng.uniform(0.5, 1.2)
    contour *= np.exp(rng.uniform(0.03, 0.1) * wander(rng, log_uniform(rng, 5, 16)))
    return _spoken(rng, filters * wails[:, None], np.ones(_STEPS), contour, rng.uniform(0.1, 0.7))


def laughter(rng: Rng) -> np.ndarray:
    filters = _open_vowel(rng, rng.uniform([450, 1100, 2300, 3300], [950, 1900, 3100, 4300]))
    beats = np.cumsum(rng.uniform(4, 6.5) * np.exp(0.15 * wander(rng, 3))) / RATE_HZ
    pulses = (np.sin(math.pi * beats) ** 2) ** rng.uniform(1, 3)
    contour = log_uniform(rng, 150, 480) * np.exp(0.15 * wander(rng, 4) + rng.uniform(0.05, 0.3) * pulses)
    loudness = ((0.05 + pulses) * np.exp(0.5 * wander(rng, 4)))[_HOP::_HOP]
    return _spoken(
        rng, filters * loudness[:, None], pulses[_HOP::_HOP] ** 0.5, contour, rng.uniform(0.2, 0.7)
    )


def _open_vowel(rng: Rng, formants_hz: np.ndarray) -> np.ndarray:
    formants_hz = formants_hz * np.exp(0.07 * wander(rng, 250, _STEPS))[:, None]
    peaks = (1 + ((_HZ - formants_hz[..., None]) / rng.uniform(60, 200)) ** 2) ** -0.75
    return (np.array([1, 0.9, 0.35, 0.15]) * rng.lognormal(0, 0.6, 4)) @ peaks


def _bursts(
    rng: Rng, duration_s: float, pauses_s: tuple[float, float] = (0.15, 0.9)
) -> tuple[np.ndarray, np.ndarray]:
    """The loudness at each step and the relative pitch at each sample, of cries that rise and fall."""
    share = (TIMES_S % (duration_s + rng.uniform(*pauses_s)) / duration_s).clip(max=1)
    rise, fall = np.exp(-share * duration_s / rng.uniform(0.03, 0.12)), share ** rng.uniform(2, 8)
    loudness = (1 - rise) ** 2 * (1 - fall) * np.exp(0.2 * wander(rng, 8))
    return loudness[_HOP::_HOP], np.exp(-rng.uniform(0.1, 0.4) * rise - rng.uniform(0.1, 0.5) * fall)


def _vowels(rng: Rng, speech: np.ndarray, stretch: float, warp: float) -> tuple[np.ndarray, ...]:
    """The vocal tract's filter, whether it is voiced, and its loudness from 0 to 1, at each step."""
    piece = np.resize(np.roll(speech, -rng.integers(len(speech))), LENGTH)
    magnitudes = np.abs(_spectra(piece)) + 1e-5 * np.abs(piece).max() + 1e-12
    cepstra = fft.irfft(np.log(ndimage.maximum_filter1d(magnitudes, 5)))
    cepstra[:, _LIFTER : 1 - _LIFTER] = 0
    filters = np.exp(fft.rfft(cepstra).real)[
        :, (np.arange(len(_HZ)) / warp).astype(int).clip(max=len(_HZ) - 1)
    ]
    low, high = filters[:, _HZ < 1200].mean(axis=1), filters[:, _HZ > 3500].mean(axis=1)
    openness = filters[:, (_HZ > 550) & (_HZ < 2000)].mean(axis=1)
    loudness = (openness / np.percentile(openness, 90)).clip(max=1)
    # Vowels last longer, and pauses shorter.
    ends = np.cumsum(1 + stretch * (loudness - 0.12))
    place = np.interp(np.arange(_STEPS) % ends[-1], ends, np.arange(_STEPS))
    earlier, later = place.astype(int), (place % 1).astype(np.float32)[:, None]
    filters = filters[earlier] * (1 - later) + filters[np.minimum(earlier + 1, _STEPS - 1)] * later
    return filters, (low**2 / (low**2 + 4 * high**2))[earlier], loudness[earlier]


def _spoken(
    rng: Rng, filters: np.ndarray, voiced: np.ndarray, pitch_hz: np.ndarray, strain: float
) -> np.ndarray:
    """The vocal folds through the filters. Strain makes them unsteady in pitch and level, and noisy."""
    pitch_hz = pitch_hz * (1 + (0.004 + 0.06 * strain**2) * wander(rng, log_uniform(rng, 40, 300)))
    folds = tone(rng, pitch_hz, np.ones(80))
    rasp = strain * (0.6 * wander(rng, 3)).clip(0, 1)
    folds *= 1 + rasp * np.sin(math.tau * np.cumsum(pitch_hz / rng.choice([2, 3, 5, 8])) / RATE_HZ)
    folds *= np.exp(0.4 * strain * wander(rng, 120))
    share = np.interp(TIMES_S, _STEP_TIMES_S, voiced).astype(np.float32)
    source = share * folds + (1 - share + log_uniform(rng, 0.05, 1.2) * strain) * white(rng)
    frames = fft.irfft(_spectra(source.astype(np.float32)) * filters.astype(np.float32)) * _WINDOW
    return np.pad(frames[:, :_HOP].ravel(), (0, _HOP)) + np.pad(frames[:, _HOP:].ravel(), (_HOP, 0))


def _spectra(samples: np.ndarray) -> np.ndarray:
    return fft.rfft(np.lib.stride_tricks.sliding_window_view(samples, _FRAME)[::_HOP] * _WINDOW)
