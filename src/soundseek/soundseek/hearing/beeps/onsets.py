"""What the ears hear in the first milliseconds of a beep, before its echoes arrive."""

import math

import numpy as np

from soundseek.hearing.features import BIN_CENTRES_HZ, HOP, RATE_HZ, ModelWindow

# The constants below were chosen while designing the network, and its weights were trained with them.
# Each filter's harmonic, and its deviation in Hz. A wide one is quick, and a narrow one keeps noise out.
_FILTERS = np.array([(1, 700), (1, 250), (1, 1600), (2, 600), (3, 600)])
_AFTER_MS = np.array([-0.5, 0, 0.3, 0.6, 1, 1.5, 2.2, 3, 4.5, 7, 12])  # where each filter is read
# A beep begins where it is this many times the noise before it, and this share of its own later power.
_OVER_NOISE, _LEAST_SHARE = 8, 1e-3
_GAP = HOP  # in samples
_LEAST_RISE = 4  # of the power. Less is no onset
_DECADES = 3  # of power, in one unit of a level cue

# A reading is one filter at one time. The last two are the whole window's, by power and by time.
READINGS = len(_FILTERS) * len(_AFTER_MS) + 2
HARMONICS = np.append(_FILTERS[:, 0].repeat(len(_AFTER_MS)), [1, 1]).astype(np.float32)
LEVEL_CUES = READINGS - 2 + len(_FILTERS)  # each reading's, and the noise in each filter

_TAPS = np.arange(-64, 65)
_KERNELS = np.exp(-0.5 * (_TAPS * math.tau * _FILTERS[:, 1:] / RATE_HZ) ** 2)
_KERNELS /= _KERNELS.sum(axis=1, keepdims=True)
_SPAN_FRAMES = 4  # the power is compared over this many frames before an onset, and after it
_BEFORE, _AFTER = 8 * HOP, 9 * HOP  # the samples that are cut out round it
_QUIET = np.arange(0, 4 * HOP, 16)  # where the noise is read in them


def onset_cues(window: ModelWindow, pitch_hz: float, left_gain: float) -> dict[str, np.ndarray]:
    """`parts` (READINGS, 3) are the cross-spectrum and the level difference. With no onset, most are 0."""
    parts, levels = np.zeros((READINGS, 3), np.float32), np.zeros(LEVEL_CUES, np.float32)
    gains = np.array([left_gain, 1])[:, None]
    tone = window.spectra[..., np.abs(BIN_CENTRES_HZ - pitch_hz).argmin()] * gains
    whole, powers = _interaural(tone)
    for row, weights in ((-2, powers), (-1, powers / (powers + 0.01 * powers.max()))):
        parts[row] = weights @ whole / weights.sum()
    if (at := _steepest_rise(powers)) is not None:
        piece = window.samples[:, at - _BEFORE : at + _AFTER] * gains
        parts[:-2], levels[:] = _readings(piece, pitch_hz, window.limit_hz)
    return {"parts": parts, "levels": levels, "pitch_hz": np.array(pitch_hz, np.float32)}


def _interaural(ears: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of complex (2, ...): the three parts as (..., 3), and the power."""
    (left, right), cross = np.abs(ears) ** 2, 2 * ears[0] * ears[1].conj()
    powers = left + right + 1e-20
    return np.stack([cross.real, cross.imag, left - right], axis=-1) / powers[..., None], powers


def _steepest_rise(powers: np.ndarray) -> int | None:
    """The sample at about which it lies, from each frame's power."""
    frames = np.arange(_BEFORE // HOP, len(powers) - _AFTER // HOP)
    if not len(frames):
        return None
    means = np.convolve(powers, np.ones(_SPAN_FRAMES) / _SPAN_FRAMES, "valid")
    # The floor makes a loud rise count for more than a faint one out of silence.
    rises = means[frames] / (means[frames - _SPAN_FRAMES - 1] + _LEAST_SHARE * powers.max())
    return HOP * int(frames[rises.argmax()]) if rises.max() > _LEAST_RISE else None


def _readings(piece: np.ndarray, pitch_hz: float, limit_hz: float) -> tuple[np.ndarray, np.ndarray]:
    centres_hz = pitch_hz * _FILTERS[:, :1]
    kernels = _KERNELS * np.exp(-1j * math.tau * centres_hz / RATE_HZ * _TAPS) * (centres_hz < limit_hz)
    frames = np.lib.stride_tricks.sliding_window_view(piece, len(_TAPS), axis=1)
    noise = _interaural(frames[:, _QUIET] @ kernels.T)[1].mean(axis=0)
    envelope = (np.abs([np.convolve(ear, kernels[0], "valid") for ear in piece]) ** 2).sum(axis=0)
    later = envelope[_BEFORE:].mean() + 1e-20
    after = np.rint(_AFTER_MS * RATE_HZ / 1000).astype(int)
    rising = envelope[_QUIET[-1] : -after[-1]]
    # A consonant may come just before it, so it begins after the last gap before it is well under way.
    risen = np.argmax(rising >= later / 2)
    over = rising[:risen] >= max(_OVER_NOISE * noise[0], _LEAST_SHARE * later)
    loud = np.append(np.flatnonzero(over), risen)
    begins = _QUIET[-1] + loud[np.diff(loud, prepend=-_GAP - 1) > _GAP][-1]
    parts, powers = _interaural((frames[:, begins + after] @ kernels.T).swapaxes(1, 2))
    levels = 1 + np.log10(np.append(powers, noise) / later) / _DECADES
    return parts.reshape(-1, 3), levels.clip(-1, 1.5)
