"""What the separator is given: interaural cues for each patch, which is 20 ms of one band of frequencies.

Sounds take turns in so small a patch, so most patches show one source's direction, even in a crowd.
"""

from itertools import pairwise

import numpy as np
from numba import njit

from soundseek.estimate import SPECTRUM_EDGES_HZ
from soundseek.hearing.features import (
    BIN_CENTRES_HZ,
    BINS,
    FLOOR,
    HOP,
    RATE_HZ,
    balancing_gains,
    bin_powers,
    sharp,
)

FRAMES_A_STEP = 5
STEP_S = FRAMES_A_STEP * HOP / RATE_HZ
BANDS = len(SPECTRUM_EDGES_HZ) - 1
_EDGES = np.searchsorted(BIN_CENTRES_HZ, SPECTRUM_EDGES_HZ, "right")
BAND_OF_BIN = np.repeat(np.arange(BANDS), np.diff(_EDGES))
# A band is read in four cells, since the phase between the ears turns with frequency.
_CELLS = 4
# A cell's cues are the cross-spectrum's two parts and the level difference, by power and then at onsets,
# the onsets' strength, and its level beside its own mean and beside the strongest cell's.
_CELL_CUES = 9
_ONSET_CUE, _OWN_LEVEL_CUE, _LEVEL_CUE = 6, 7, 8
PATCH_CUES = _CELLS * _CELL_CUES
OWN_LEVEL_CUES = slice(_OWN_LEVEL_CUE, None, _CELL_CUES)
# The cues that change sign when the ears swap.
ODD_PATCH_CUES = np.flatnonzero(np.isin(np.arange(PATCH_CUES) % _CELL_CUES, (1, 2, 4, 5)))

# The constants below were chosen while designing the separator, and its weights were trained with them.
_RECENT_RATE = 0.2  # how far the running mean of the power moves toward its input in a frame
_LEAST_ONSET_POWER = 0.003  # of a bin's mean power. A rise to less is no onset
_PRIOR_ONSET = 0.02  # shrinks the cues of a patch that has hardly any onset
_OWN_DECADES, _DECADES = 3, 4.5  # of power, in one unit of each level cue


def _cells() -> np.ndarray:
    """Each cell's first bin, and the one after its last. A narrow band borrows its neighbours' bins."""
    spans: list[tuple[int, int]] = []
    for first, end in pairwise(_EDGES):
        first = max(min(first, (first + end - _CELLS) // 2), 0)
        edges = np.linspace(first, max(end, first + _CELLS), _CELLS + 1).round()
        spans += pairwise(edges)
    return np.array(spans, np.int64)


_CELL_SPANS = _cells()
_CELL_MEANS = np.array([np.isin(range(BINS), range(*span)) for span in _CELL_SPANS]) / np.diff(_CELL_SPANS)


def patch_cues(spectra: np.ndarray, band_hz: tuple[float, float]) -> np.ndarray:
    """A spectrogram's cues, as (steps, BANDS, PATCH_CUES) from -1 to 1. They are 0 outside the band."""
    powers = bin_powers(spectra) + 1e-30
    gains = balancing_gains(powers, band_hz)
    mean = (gains * powers).sum(axis=0) + FLOOR
    scales, floor = np.sqrt(gains / mean).astype(np.float32), (FLOOR / mean).astype(np.float32)
    cues = _cell_cues(_summed(spectra, scales, floor), _CELL_SPANS)
    cell_mean = (_CELL_MEANS @ mean).astype(np.float32)
    decades = np.log10(cues[..., _OWN_LEVEL_CUE])
    cues[..., _OWN_LEVEL_CUE] = decades / _OWN_DECADES
    cues[..., _LEVEL_CUE] = 1 + (decades + np.log10(cell_mean) - 1) / _DECADES
    cues *= np.clip(1 - 2 * FLOOR / cell_mean, 0, 1)[:, None]
    return np.clip(cues, -1, 1, out=cues).reshape(len(cues), BANDS, PATCH_CUES)


def patch_powers(spectra: np.ndarray) -> np.ndarray:
    """The power of both ears in each patch, as (steps, BANDS), summed over its frames and bins."""
    return in_patches(frame_powers(spectra))


def in_patches(powers: np.ndarray) -> np.ndarray:
    """The sums (steps, BANDS) of powers (frames, BINS)."""
    powers = np.add.reduceat(powers, _EDGES[:-1], axis=1)
    return np.add.reduceat(powers, np.arange(0, len(powers), FRAMES_A_STEP))


@njit(cache=True, fastmath=True)
def frame_powers(spectra: np.ndarray) -> np.ndarray:
    """The power of both ears, as (frames, BINS)."""
    left, right = spectra[0], spectra[1]
    return left.real**2 + left.imag**2 + right.real**2 + right.imag**2


@njit(cache=True, fastmath=True, error_model="numpy")
def _summed(spectra: np.ndarray, scales: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """For each step and bin: the three interaural parts and the power, plain and weighted toward onsets."""
    f4, frames = np.float32, spectra.shape[1]
    sums = np.zeros((-(-frames // FRAMES_A_STEP), 8, BINS), f4)
    recent = np.empty(BINS, f4)
    for frame in range(frames):
        step = frame // FRAMES_A_STEP
        row, share = sums[step], f4(1 / min(FRAMES_A_STEP, frames - step * FRAMES_A_STEP))
        for f in range(BINS):
            # The left ear is a + ib, and the right ear is c + id.
            a, b = spectra[0, frame, f].real * scales[0, f], spectra[0, frame, f].imag * scales[0, f]
            c, d = spectra[1, frame, f].real * scales[1, f], spectra[1, frame, f].imag * scales[1, f]
            left, right = a * a + b * b, c * c + d * d
            real, imaginary, power = f4(2) * (a * c + b * d), f4(2) * (b * c - a * d), left + right + floor[f]
            # What came before the window is unknown, so it does not start with an onset.
            before = recent[f] if frame else power
            onset = sharp(power / (power + before + f4(_LEAST_ONSET_POWER)))
            recent[f] = before + f4(_RECENT_RATE) * (power - before)
            row[0, f] += share * real
            row[1, f] += share * imaginary
            row[2, f] += share * (left - right)
            row[3, f] += share * power
            row[4, f] += onset * real / power
            row[5, f] += onset * imaginary / power
            row[6, f] += onset * (left - right) / power
            row[7, f] += onset
    return sums


@njit(cache=True, fastmath=True, error_model="numpy")
def _cell_cues(sums: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Each cell's means over its bins. Its own level is still a power, and its other level is not set."""
    cues, total = np.zeros((len(sums), len(spans), _CELL_CUES), np.float32), np.empty(8, np.float32)
    for step in range(len(sums)):
        for cell in range(len(spans)):
            first, end = spans[cell]
            for part in range(8):
                total[part] = 0
                for f in range(first, end):
                    total[part] += sums[step, part, f]
                total[part] /= end - first
            for part in range(3):
                cues[step, cell, part] = total[part] / total[3]
                cues[step, cell, 3 + part] = total[4 + part] / (total[7] + _PRIOR_ONSET)
            cues[step, cell, _ONSET_CUE] = np.sqrt(total[7] / 2)
            cues[step, cell, _OWN_LEVEL_CUE] = total[3]
    return cues
