"""Turn what arrives at a point into a head's two impulse responses.

The tail is a sum of plane waves, one for each time and frequency, drawn from the traced directions. So the
coherence between the ears, and the way that it changes with a step or a turn, follow from the head itself.
"""

import math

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
    starts = arrivals["early_m"].astype(float) / SPEED_OF_SOUND_M_S * RATE_HZ
    tail = _tail(arrivals, pose, head, seed, coherence)
    begin = int(starts[0]) + LATENCY_SAMPLES
    response = np.zeros((2, max(begin + tail.shape[1], int(starts.max()) + TAPS)), np.float32)
    response[:, begin : begin + tail.shape[1]] = tail

    gains = to_amplitude(arrivals["early_db"])
    heard = gains.any(axis=1)
    starts = starts[heard]
    azimuths, elevations = angles_of(arrivals["early_directions"][heard].astype(float))
    spectra, delays_s = head.toward(azimuths - pose.yaw_rad, elevations, arrivals["early_m"][heard])
    delays_s += ((starts % 1 + LATENCY_SAMPLES) / RATE_HZ)[:, None]
    pulses = fft.irfft(delayed(spectra, delays_s) * (gains[heard] @ _OCTAVES_TO_BINS)[:, None])
    for start, pulse in zip(starts.astype(int), pulses, strict=True):
        response[:, start : start + TAPS] += pulse
    return response


def _tail(arrivals: np.void, pose: Pose, head: Head, seed: int, coherence: float) -> np.ndarray:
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
    tail = np.zeros((2, steps + 1, _HOP), np.float32)
    tail[:, :-1] = frames[..., :_HOP]
    tail[:, 1:] += frames[..., _HOP:]
    return tail.reshape(2, -1)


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
