"""Turn what arrives at a point into a head's two impulse responses.

The tail is a sum of plane waves, one for each time and frequency, drawn from the traced directions. So the
coherence between the ears, and the way that it changes with a step or a turn, follow from the head itself.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import fft

from soundseek.geometry import Pose, angles_of, unit_vectors
from soundseek.hearing.features import RATE_HZ
from soundseek_sim.acoustics.arrivals import CAP_SECTORS, LEVEL_SECTORS, SECTORS, TAIL_EDGES, to_amplitude
from soundseek_sim.heads import Head
from soundseek_sim.heads.head import FREQUENCIES_HZ, TAPS, delayed
from soundseek_sim.materials import OCTAVES_HZ, SPEED_OF_SOUND_M_S

# Every response is this late, to make room for what an ear hears before the head's centre would.
LATENCY_SAMPLES = 32
_HOP = TAPS // 2
_STEPS = TAIL_EDGES[-1]
_QUANTILES, _SPOTS = 64, 8
_FADED = 3e-5


def _blend(at: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """The matrix that interpolates values at `knots` to `at`."""
    return np.array([np.interp(at, knots, row) for row in np.eye(len(knots))], np.float32)


_OCTAVES_TO_BINS = _blend(np.log(np.maximum(FREQUENCIES_HZ, 1)), np.log(OCTAVES_HZ))
_SPANS_TO_STEPS = _blend(np.arange(_STEPS) + 0.5, (TAIL_EDGES[1:] + TAIL_EDGES[:-1]) / 2).T
_SPAN_OF_STEP = np.repeat(np.arange(len(TAIL_EDGES) - 1), np.diff(TAIL_EDGES))
_WINDOW = (math.sqrt(2) * np.sin(math.pi * (np.arange(TAPS) + 0.5) / TAPS)).astype(np.float32)


def _spots() -> tuple[np.ndarray, np.ndarray]:
    """The azimuths and elevations of a few directions spread over each sector, flat."""
    ring = np.repeat([LEVEL_SECTORS, CAP_SECTORS, CAP_SECTORS], [LEVEL_SECTORS, CAP_SECTORS, CAP_SECTORS])[
        :, None
    ]
    place = np.r_[:LEVEL_SECTORS, :CAP_SECTORS, :CAP_SECTORS][:, None] + (np.arange(_SPOTS) + 0.5) / _SPOTS
    part = (np.arange(_SPOTS) * 3 % _SPOTS + 0.5) / _SPOTS
    heights = np.repeat(
        [part - 0.5, 0.5 + part / 2, -0.5 - part / 2], [LEVEL_SECTORS, CAP_SECTORS, CAP_SECTORS], 0
    )
    return (place / ring * math.tau - math.pi).ravel(), np.arcsin(heights).ravel()


_SPOT_AZIMUTHS_RAD, _SPOT_ELEVATIONS_RAD = _spots()
_SPOT_VECTORS = unit_vectors(_SPOT_AZIMUTHS_RAD, _SPOT_ELEVATIONS_RAD)
# Fixed dice, so that the tail at one pose is always the same. A seed picks where to start in them.
_DICE = np.random.default_rng(0).integers(1 << 31, size=1 << 18, dtype=np.int32)
_TURNS = 1024
_PHASORS = np.exp(1j * math.tau * np.arange(_TURNS) / _TURNS).astype(np.complex64)


def synthesise(
    arrivals: np.void, pose: Pose, head: Head, seed: int = 0, coherence: float = 0.0
) -> np.ndarray:
    """The response (2, n) at RATE_HZ to one ARRIVALS record.

    `coherence` is the share of the tail that reaches both ears in phase. Real rooms have none of it.
    """
    early, tail = pulses(Early.of(arrivals), pose, head), late(arrivals, pose, head, seed, coherence)
    response = np.zeros((2, max(early.shape[1], tail.shape[1])), np.float32)
    response[:, : tail.shape[1]] = tail
    response[:, : early.shape[1]] += early
    return response


class Parts(NamedTuple):
    """Two responses (2, n) that add up to the whole. Each stays the same array for as long as it holds."""

    early: np.ndarray
    tail: np.ndarray


class Early(NamedTuple):
    """The discrete arrivals, the first one first."""

    lengths_m: np.ndarray
    directions: np.ndarray  # toward the sound, in the world
    gains: np.ndarray  # amplitudes, by octave

    @classmethod
    def of(cls, arrivals: np.void) -> "Early":
        gains = to_amplitude(arrivals["early_db"])
        audible = gains.any(axis=1) | (np.arange(len(gains)) == 0)
        lengths_m, directions = arrivals["early_m"][audible], arrivals["early_directions"][audible]
        return cls(lengths_m.astype(float), directions.astype(float), gains[audible])


def pulses(early: Early, pose: Pose, head: Head) -> np.ndarray:
    """The part of the response that the discrete arrivals make."""
    starts = early.lengths_m / SPEED_OF_SOUND_M_S * RATE_HZ
    azimuths, elevations = angles_of(early.directions)
    spectra, delays_s = head.toward(azimuths - pose.yaw_rad, elevations, early.lengths_m)
    delays_s += ((starts % 1 + LATENCY_SAMPLES) / RATE_HZ)[:, None]
    shapes = fft.irfft(delayed(spectra, delays_s) * (early.gains @ _OCTAVES_TO_BINS)[:, None])
    return _laid_out(shapes, starts.astype(np.int64))


@njit(cache=True)
def _laid_out(shapes: np.ndarray, starts: np.ndarray) -> np.ndarray:
    response = np.zeros((2, starts.max() + TAPS), np.float32)
    for index, start in enumerate(starts):
        for ear in range(2):
            for tap in range(TAPS):
                response[ear, start + tap] += shapes[index, ear, tap]
    return response


def late(arrivals: np.void, pose: Pose, head: Head, seed: int = 0, coherence: float = 0.0) -> np.ndarray:
    """The rest of the response: the reverberant tail."""
    # Smooth the spans' steps away, and give each span its energy back.
    spans = to_amplitude(arrivals["tail_db"])
    shape = (_SPANS_TO_STEPS @ (spans / np.sqrt(np.diff(TAIL_EDGES, axis=0)[:, None], dtype=np.float32))) ** 2
    scale = spans**2 / np.maximum(np.add.reduceat(shape, TAIL_EDGES[:-1]), np.float32(1e-30))
    energy = shape * scale[_SPAN_OF_STEP]
    left = np.cumsum(energy[::-1].sum(axis=1))
    steps = max(int(np.count_nonzero(left > _FADED * left[-1])), 1)

    bounds = np.cumsum(arrivals["tail_shares"], axis=1, dtype=np.float32)
    sectors = (bounds[:, None, :-1] < ((np.arange(_QUANTILES) + 0.5) / _QUANTILES)[:, None]).sum(axis=2)
    spectra = _plane_waves(
        np.sqrt(energy[:steps]) @ _OCTAVES_TO_BINS,
        sectors,
        head.spectra,
        head.nearest(_SPOT_AZIMUTHS_RAD - pose.yaw_rad, _SPOT_ELEVATIONS_RAD),
        _SPOT_VECTORS[:, :2] @ pose.xy_m * (FREQUENCIES_HZ[1] / SPEED_OF_SOUND_M_S * _TURNS),
        _DICE[seed * 7919 % (len(_DICE) - _STEPS * len(FREQUENCIES_HZ)) :],
        _PHASORS,
        int(coherence * 256),
    )
    frames = fft.irfft(spectra)
    frames *= _WINDOW
    begin = int(float(arrivals["early_m"][0]) / SPEED_OF_SOUND_M_S * RATE_HZ) + LATENCY_SAMPLES
    tail = np.zeros((2, begin + (steps + 1) * _HOP), np.float32)
    tail[:, begin:-_HOP] = frames[..., :_HOP].reshape(2, -1)
    tail[:, begin + _HOP :] += frames[..., _HOP:].reshape(2, -1)
    return tail


@njit(cache=True, fastmath=True)
def _plane_waves(
    amplitudes: np.ndarray,
    sectors: np.ndarray,
    ears: np.ndarray,
    directions: np.ndarray,
    leads: np.ndarray,
    dice: np.ndarray,
    phasors: np.ndarray,
    in_phase: int,
) -> np.ndarray:
    steps, bins = amplitudes.shape
    spectra = np.empty((2, steps, bins), np.complex64)
    for step in range(steps):
        span = _SPAN_OF_STEP[step]
        for f in range(bins):
            die = dice[step * bins + f]
            spot = min(sectors[span, die % _QUANTILES], SECTORS - 1) * _SPOTS + (die >> 6) % _SPOTS
            wave = amplitudes[step, f] * phasors[((die >> 9) + int(leads[spot] * f)) % _TURNS]
            left, right = ears[directions[spot], f, 0], ears[directions[spot], f, 1]
            if (die >> 20) % 256 < in_phase:
                right = left * np.float32(
                    math.sqrt((right * right.conjugate()).real / ((left * left.conjugate()).real + 1e-12))
                )
            spectra[0, step, f], spectra[1, step, f] = wave * left, wave * right
    return spectra
