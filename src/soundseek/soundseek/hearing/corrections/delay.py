"""The delay between the ears, by Knapp and Carter's generalised cross-correlation."""

import numpy as np
from scipy import fft

from soundseek.hearing.features import RATE_HZ

WEIGHTINGS = ("SCOT", "ROTH", "PHAT", "CPS-M", "HT")
LONGEST_S = 0.001

_FRAME = 1024
_FINER = 8  # the correlation is interpolated to this many lags a sample
_BAND_HZ = (100.0, 8000.0)
_FREQUENCIES_HZ = np.fft.rfftfreq(_FRAME, 1 / RATE_HZ)
_LAGS = np.arange(-round(LONGEST_S * RATE_HZ) * _FINER, round(LONGEST_S * RATE_HZ) * _FINER + 1)


def long_spectra(samples: np.ndarray) -> np.ndarray:
    """Audio (2, n) at RATE_HZ, in frames of 32 ms, as complex (2, frames, bins)."""
    padded = np.pad(samples, [(0, 0), (0, max(_FRAME - samples.shape[1], 0))])
    frames = np.lib.stride_tricks.sliding_window_view(padded, _FRAME, axis=1)[:, :: _FRAME // 2]
    return fft.rfft(frames * np.hanning(_FRAME).astype(np.float32))


def delays_s(spectra: np.ndarray, limit_hz: float) -> np.ndarray:
    """By how much the left ear leads, for each of WEIGHTINGS."""
    powers = (np.abs(spectra) ** 2).mean(axis=1, dtype=float)
    # The floor keeps a band that the sound lacks from counting as much as one that it fills.
    floor = 1e-5 * powers.max()
    left, right = powers + floor
    cross = (spectra[1] * spectra[0].conj()).mean(axis=0)
    size = np.abs(cross) + floor
    coherence = np.minimum(np.abs(cross) ** 2 / (left * right), 0.99)
    weights = [(left * right) ** -0.5, 1 / left, 1 / size, (left * right) ** -0.75]
    weights.append(coherence / (1 - coherence) / size)
    inside = (_BAND_HZ[0] < _FREQUENCIES_HZ) & (min(_BAND_HZ[1], limit_hz) > _FREQUENCIES_HZ)
    correlations = fft.irfft(np.array(weights) * cross * inside, _FRAME * _FINER)[:, _LAGS]
    peaks = correlations[:, 1:-1].argmax(axis=1) + 1
    # A parabola through the peak and its neighbours places it between lags.
    before, top, after = np.take_along_axis(correlations, peaks[:, None] + [-1, 0, 1], axis=1).T
    between = np.clip((before - after) / np.minimum(2 * (before - 2 * top + after), -1e-30), -1, 1)
    return (_LAGS[peaks] + between) / (_FINER * RATE_HZ)
