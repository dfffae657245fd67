"""What the network is given: interaural cues for each frequency, and the walls ahead.

The cues do not change with the level, with either channel's gain, or with a DC offset.
"""

import math

import numpy as np
from scipy import fft

from soundseek.camera import DepthImage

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
_WALL_HEIGHTS_M = (1.0, 2.0)
_NEIGHBOURS = np.maximum(4 - np.abs(np.arange(BINS) - np.arange(BINS)[:, None]), 0).astype(np.float32)


def spectrogram(samples: np.ndarray) -> np.ndarray:
    """Audio (2, n) at RATE_HZ, as complex (2, frames, BINS)."""
    samples = samples - samples.mean(axis=1, keepdims=True)
    frames = np.lib.stride_tricks.sliding_window_view(samples, FRAME, axis=1)[:, ::HOP]
    return fft.rfft(frames * _HANN, overwrite_x=True)[..., 1 : BINS + 1]


def in_band(band_hz: tuple[float, float]) -> np.ndarray:
    return (band_hz[0] < BIN_CENTRES_HZ) & (band_hz[1] >= BIN_CENTRES_HZ)


def interaural_cues(spectra: np.ndarray, band_hz: tuple[float, float] = FULL_BAND_HZ) -> np.ndarray:
    """A spectrogram's cues, as (BINS, CUES) from -1 to 1. They are 0 outside the band, and where it is silent."""
    inside = in_band(band_hz)
    power, parts = _matched_ears(spectra, inside)
    mean = power.mean(axis=0)
    relative = power / mean
    magnitude = np.sqrt(relative)

    # How far each moment stands above what has just been heard: 0.5 when steady, near 1 at an onset.
    broad = magnitude @ _NEIGHBOURS
    broad *= broad
    recent = _past(broad, 0.6, 3)
    rising = broad / (broad + recent)
    sudden = broad / (broad + _past(recent, 0.92, 5) + recent)
    narrow = relative / (relative + _past(relative, 0.88, 4) + np.float32(0.01))
    audible = relative / (relative + np.float32(0.05))
    masses = np.stack(
        [
            relative,
            audible,
            audible * _squared(rising, 3),
            magnitude * _squared(narrow, 3),
            np.sqrt(magnitude) * _squared(sudden, 3),
        ]
    )
    totals = masses.sum(axis=1)
    # The constant shrinks what rests on a frame or two.
    pooled = np.einsum("ptf,ctf->fpc", masses, parts) / (totals.T[..., None] + np.float32(0.05))
    amounts = np.log10(totals.T + np.float32(0.01)) / 2.5
    amounts[:, 0] = np.log10(mean / _FLOOR) / 7
    falling = np.sqrt(_squared(1 - rising, 3).mean(axis=0))
    cues = np.column_stack(
        [np.dstack([pooled, amounts]).reshape(BINS, -1), magnitude.mean(axis=0), 2 * falling]
    )
    return np.clip(cues * (inside * np.clip(1 - 2 * _FLOOR / mean, 0, 1))[:, None], -1, 1).astype(np.float32)


def _matched_ears(spectra: np.ndarray, inside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The power of both ears, and its cross and difference parts as shares of it.

    The ears are first brought to one level, mostly by the low frequencies, where a head casts no shadow.
    """
    powers = np.abs(spectra) ** 2
    means = powers.mean(axis=1, dtype=np.float64) + 1e-30
    shared = np.sqrt(means.prod(axis=0)) * inside
    trust = shared / (shared + 1e-6 * shared.max()) / BIN_CENTRES_HZ
    tilt = math.exp(np.average(np.log(means[0] / means[1]), weights=trust) / 2)
    scale = inside / (2 * shared.max())
    left, right = powers[0] * (scale / tilt).astype(np.float32), powers[1] * (scale * tilt).astype(np.float32)
    power = left + right + np.float32(_FLOOR)
    cross = spectra[0] * spectra[1].conj()
    parts = np.stack([cross.real, cross.imag, left - right])
    parts[:2] *= (2 * scale).astype(np.float32)
    parts /= power
    return power, parts


def _past(values: np.ndarray, decay: float, doublings: int) -> np.ndarray:
    """The fading mean of the 2 ** doublings frames before each. The first stands in for those before it."""
    past = np.concatenate([values[:1].repeat(2**doublings, axis=0), values[:-1]])
    for step in 2 ** np.arange(doublings):
        past = past[step:] + np.float32(decay**step) * past[:-step]
    return past * np.float32((1 - decay) / (1 - decay**2**doublings))


def _squared(values: np.ndarray, times: int) -> np.ndarray:
    values = np.maximum(values, np.float32(0.01))  # denormal numbers are slow
    for _ in range(times):
        values *= values
    return values


def wall_cues(depth: DepthImage | None) -> np.ndarray:
    """How near the nearest wall is in each sector ahead, from right to left: up to 1, and 0 where none is seen."""
    nearness = np.zeros(WALL_SECTORS, np.float32)
    if depth is not None:
        x, y, z = depth.points_m(max(1, min(depth.camera.shape) // 42)).T
        sectors = np.floor((np.arctan2(y, x) / WALL_VIEW_RAD + 0.5) * WALL_SECTORS).astype(int)
        wall = (z > _WALL_HEIGHTS_M[0]) & (z < _WALL_HEIGHTS_M[1]) & (sectors >= 0) & (sectors < WALL_SECTORS)
        np.maximum.at(nearness, sectors[wall], 1 / (1 + np.hypot(x[wall], y[wall]) / 2))
    return nearness
