"""What the network is given: interaural cues for each frequency, and the walls ahead.

The cues do not change with the level, with either channel's gain, or with a DC offset.
"""

import math

import numpy as np
import soxr
from numba import njit
from scipy import fft

from soundseek.vision.camera import DepthImage

RATE_HZ = 32000
# Frames of 8 ms keep an onset apart from the reflections that follow it.
FRAME, HOP, BINS = 256, 128, 120
BIN_CENTRES_HZ = np.arange(1, BINS + 1) * RATE_HZ / FRAME
FULL_BAND_HZ = (0.0, float(BIN_CENTRES_HZ[-1]))
POOLS = 5
# For each way of pooling over time: the cross-spectrum's real and imaginary part, the level difference, and
# how much was pooled. Then two measures of how the sound fluctuates.
CUES = 4 * POOLS + 2
ODD_CUES = np.r_[1 : 4 * POOLS : 4, 2 : 4 * POOLS : 4]  # those that change sign when the ears swap
WALL_SECTORS, WALL_VIEW_RAD = 32, math.radians(96)
# Stored with weights. Raise `cues_version` whenever a formula here changes.
SETTINGS = {"rate_hz": RATE_HZ, "frame": FRAME, "hop": HOP, "bins": BINS, "cues_version": 1}

_HANN = np.hanning(FRAME + 1)[:-1].astype(np.float32)
_FLOOR = 1e-7
_FRAMES_AT_ONCE = 64
_ONSET_POOLS = np.array([0, 0, 0.25, 0.25, 0.5], np.float32)
_WALL_HEIGHTS_M = (1.0, 2.0)


def at_model_rate(samples: np.ndarray, rate_hz: float) -> np.ndarray:
    """Audio (2, n) as float32 at RATE_HZ."""
    samples = samples.astype(np.float32, copy=False)
    return (
        samples if rate_hz == RATE_HZ else np.ascontiguousarray(soxr.resample(samples.T, rate_hz, RATE_HZ).T)
    )


def spectrogram(samples: np.ndarray) -> np.ndarray:
    """Audio (2, n) at RATE_HZ, as complex (2, frames, BINS)."""
    samples = (samples - samples.mean(axis=1, keepdims=True)).astype(np.float32, copy=False)
    frames = np.lib.stride_tricks.sliding_window_view(samples, FRAME, axis=1)[:, ::HOP]
    spectra = np.empty((*frames.shape[:2], BINS), np.complex64)
    # In pieces that the allocator reuses. Fresh pages for one large array cost more than the transform.
    for start in range(0, frames.shape[1], _FRAMES_AT_ONCE):
        piece = np.s_[:, start : start + _FRAMES_AT_ONCE]
        spectra[piece] = fft.rfft(frames[piece] * _HANN, overwrite_x=True)[..., 1 : BINS + 1]
    return spectra


def in_band(band_hz: tuple[float, float]) -> np.ndarray:
    return (band_hz[0] < BIN_CENTRES_HZ) & (band_hz[1] >= BIN_CENTRES_HZ)


def bin_powers(spectra: np.ndarray) -> np.ndarray:
    """Each ear's mean power in each bin, as (2, BINS)."""
    parts = spectra.view(np.float32)
    return (
        np.einsum("etf,etf->ef", parts, parts).reshape(2, BINS, 2).sum(axis=2, dtype=float) / spectra.shape[1]
    )


def interaural_cues(spectra: np.ndarray, band_hz: tuple[float, float] = FULL_BAND_HZ) -> np.ndarray:
    """A spectrogram's cues, as (BINS, CUES) from -1 to 1. They are 0 in silence and outside the band."""
    inside = in_band(band_hz)
    powers = bin_powers(spectra) + 1e-30
    shared = np.sqrt(powers[0] * powers[1]) * inside
    # Bring the ears to one level, mostly by the low frequencies, where a head casts no shadow.
    trust = shared / (shared + 1e-6 * shared.max()) / BIN_CENTRES_HZ
    tilt = math.exp(np.log(powers[0] / powers[1]) @ trust / trust.sum() / 2)
    pools, fluctuation, mean = _pool_at(
        spectra, powers, np.outer([1 / tilt, tilt], inside) / (2 * shared.max())
    )

    cues = np.empty((BINS, CUES), np.float32)
    # The constant shrinks what rests on a frame or two.
    cues[:, :-2] = (pools / (pools[:, 3:] + 0.05)).reshape(-1, BINS).T
    cues[:, 3:-2:4] = np.log10(pools[:, 3].T + 0.01) / 2.5
    cues[:, 3] = np.log10(mean / _FLOOR) / 7
    cues[:, -2], cues[:, -1] = fluctuation[0], 2 * np.sqrt(fluctuation[1])
    cues *= np.clip(1 - 2 * _FLOOR / mean, 0, 1)[:, None]
    return np.clip(cues, -1, 1)


def interaural_vectors(spectra: np.ndarray, band_hz: tuple[float, float]) -> np.ndarray:
    """At onsets: the cross-spectrum and the level difference as (BINS, 3), of length 1 for one clear source.

    These are for a calibration, which knows the ears' gains, so the ears are not brought to one level.
    """
    powers = bin_powers(spectra) + 1e-30
    pools = _pool_at(spectra, powers, np.outer([1, 1], in_band(band_hz)) / (2 * powers.max()))[0]
    onsets = np.tensordot(_ONSET_POOLS, pools / (pools[:, 3:] + 0.05), 1)
    return np.ascontiguousarray(onsets[:3].T)


def _pool_at(
    spectra: np.ndarray, powers: np.ndarray, gains: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pools, the fluctuation and each bin's mean power, with these gains on each ear's power."""
    mean = (gains * powers).sum(axis=0) + _FLOOR
    return *_pool(spectra, np.sqrt(gains / mean).astype(np.float32), (_FLOOR / mean).astype(np.float32)), mean


@njit(cache=True, fastmath=True, error_model="numpy")
def _pool(spectra: np.ndarray, scales: np.ndarray, floor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sum the interaural parts over time, with weights that range from even to onsets only."""
    f4 = np.float32
    pools, fluctuation = np.zeros((POOLS, 4, BINS), f4), np.zeros((2, BINS), f4)
    parts, masses = np.ones((4, BINS), f4), np.empty((POOLS, BINS), f4)
    power, magnitude, broad = np.empty(BINS, f4), np.zeros(BINS + 6, f4), np.empty(BINS, f4)
    recent, earlier, narrow = np.empty(BINS, f4), np.empty(BINS, f4), np.empty(BINS, f4)
    for frame in range(spectra.shape[1]):
        for f in range(BINS):
            a, b = spectra[0, frame, f].real * scales[0, f], spectra[0, frame, f].imag * scales[0, f]
            c, d = spectra[1, frame, f].real * scales[1, f], spectra[1, frame, f].imag * scales[1, f]
            power[f] = a * a + b * b + c * c + d * d + floor[f]
            parts[0, f] = f4(2) * (a * c + b * d) / power[f]
            parts[1, f] = f4(2) * (b * c - a * d) / power[f]
            parts[2, f] = (a * a + b * b - c * c - d * d) / power[f]
            magnitude[f + 3] = np.sqrt(power[f])
        for f in range(BINS):
            m = magnitude
            near = (
                m[f]
                + m[f + 6]
                + f4(2) * (m[f + 1] + m[f + 5])
                + f4(3) * (m[f + 2] + m[f + 4])
                + f4(4) * m[f + 3]
            )
            broad[f] = near * near
        if frame == 0:  # what came before the window is unknown, so it does not start with an onset
            for f in range(BINS):
                recent[f], earlier[f], narrow[f] = broad[f], broad[f], power[f]
        for f in range(BINS):
            # Each ratio is 0.5 for a steady sound, and near 1 at an onset.
            rising = broad[f] / (broad[f] + recent[f])
            audible = power[f] / (power[f] + f4(0.05))
            masses[0, f], masses[1, f], masses[2, f] = power[f], audible, audible * _sharp(rising)
            masses[3, f] = magnitude[f + 3] * _sharp(power[f] / (power[f] + narrow[f] + f4(0.01)))
            masses[4, f] = np.sqrt(magnitude[f + 3]) * _sharp(broad[f] / (broad[f] + recent[f] + earlier[f]))
            fluctuation[0, f] += magnitude[f + 3]
            fluctuation[1, f] += _sharp(f4(1) - rising)
        for f in range(BINS):
            earlier[f] += f4(0.08) * (recent[f] - earlier[f])
            recent[f] += f4(0.4) * (broad[f] - recent[f])
            narrow[f] += f4(0.12) * (power[f] - narrow[f])
        for pool in range(POOLS):
            for part in range(4):
                for f in range(BINS):
                    pools[pool, part, f] += masses[pool, f] * parts[part, f]
    return pools, fluctuation / spectra.shape[1]


@njit(cache=True, fastmath=True, inline="always")
def _sharp(ratio: np.float32) -> np.float32:
    square = max(ratio * ratio, np.float32(1e-4))  # denormal numbers are slow
    return (square * square) * (square * square)


def wall_cues(depth: DepthImage | None) -> np.ndarray:
    """How near a wall is in each sector ahead, from right to left: up to 1, and 0 where none is seen."""
    nearness = np.zeros(WALL_SECTORS, np.float32)
    if depth is not None:
        x, y, z = depth.points_m(max(1, min(depth.camera.shape) // 42)).T
        sectors = np.floor((np.arctan2(y, x) / WALL_VIEW_RAD + 0.5) * WALL_SECTORS).astype(int)
        wall = (z > _WALL_HEIGHTS_M[0]) & (z < _WALL_HEIGHTS_M[1]) & (sectors >= 0) & (sectors < WALL_SECTORS)
        np.maximum.at(nearness, sectors[wall], 1 / (1 + np.hypot(x[wall], y[wall]) / 2))
    return nearness
