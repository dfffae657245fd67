"""Find a beeper in a window, such as a smoke alarm: one high tone, which may switch on and off.

One frequency fits several angles, and echoes scramble it. So the separator cannot place a beeper, and gives
its sound to any clearer source, such as a TV. Here it is found by its pitch, and placed by its onset.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from soundseek.hearing.beeps.network import forward
from soundseek.hearing.beeps.onsets import onset_cues
from soundseek.hearing.features import BIN_CENTRES_HZ, BINS, ModelWindow, balancing_gains, bin_powers
from soundseek.hearing.separation.patches import frame_powers, in_patches
from soundseek.hearing.stft import LONG_BINS_HZ, long_spectrogram
from soundseek.hearing.weights_file import Weights

PITCHES_HZ = (2000.0, 5000.0)  # piezoelectric sounders ring between these
TREBLE_HZ = 1300.0  # above this, a voice has no steady peak

# The values below were tuned on simulated rooms with the validation heads.
# A loud beeper has these shares of the window's power, and of all that lies above TREBLE_HZ.
_LOUD_SHARE, _LOUD_TREBLE_SHARE = 0.08, 0.7
# A fainter one must have an onset, which a motor's whine lacks. It has this share of the power and stands
# this many times over the frequencies beside it. No other peak in the treble has this share of its power.
_FAINT_SHARE, _LEAST_PROMINENCE, _RIVAL_SHARE = 0.002, 4.0, 0.15
_PURE_SHARE = 0.75  # of the power round it, which lies within 50 Hz of its pitch
_OWNING_SHARE = 0.4  # of a patch's power. A beeper takes such a patch whole, since it is often far louder

_PITCH_BINS = np.flatnonzero((PITCHES_HZ[0] <= BIN_CENTRES_HZ) & (PITCHES_HZ[1] >= BIN_CENTRES_HZ))
_HARMONICS = 4
_SPREAD_HZ = 180.0
_LOBE_HZ, _BESIDE_BINS = 250.0, 4  # how far a frame spreads a tone, and where the sound beside it is read


@dataclass(frozen=True, eq=False)
class Beeper:
    window: ModelWindow
    pitch_hz: float

    @classmethod
    def find(cls, window: ModelWindow) -> "Beeper | None":
        powers = bin_powers(window.spectra).sum(axis=0) + 1e-30
        lobes = np.convolve(powers, np.ones(3), "same")
        sides = np.roll(lobes, _BESIDE_BINS), np.roll(lobes, -_BESIDE_BINS)
        peaks = lobes * (lobes > _LEAST_PROMINENCE * np.maximum(*sides)) * (BIN_CENTRES_HZ > TREBLE_HZ)
        peak = int(_PITCH_BINS[peaks[_PITCH_BINS].argmax()])
        if peaks[peak] < _FAINT_SHARE * powers.sum():
            return None
        lobe = np.s_[peak - 1 : peak + 2]
        beeper = cls(window, float(np.average(BIN_CENTRES_HZ[lobe], weights=powers[lobe])))
        treble = powers[BIN_CENTRES_HZ > TREBLE_HZ].sum()
        if peaks[peak] >= max(_LOUD_SHARE * powers.sum(), _LOUD_TREBLE_SHARE * treble):
            return beeper
        # Two partials that lie close hide each other on one side.
        stands_out = (peaks > 0) | (lobes > _LEAST_PROMINENCE**3 * np.minimum(*sides))
        rivals = stands_out & (BIN_CENTRES_HZ > TREBLE_HZ) & ~beeper.holds(BIN_CENTRES_HZ, 1.5 * _LOBE_HZ)
        alone = (lobes * rivals).max() < _RIVAL_SHARE * peaks[peak]
        return beeper if alone and beeper.has_onset and beeper._is_pure() else None

    def _is_pure(self) -> bool:
        """A whistled consonant or a voice's formant has as high a peak, but a broader one."""
        near = np.abs(LONG_BINS_HZ - self.pitch_hz) < _LOBE_HZ
        powers = (np.abs(long_spectrogram(self.window.samples)[..., near]) ** 2).sum(axis=(0, 1))
        return bool(np.convolve(powers, np.ones(3), "valid").max() > _PURE_SHARE * powers.sum())

    def holds(self, frequencies_hz: np.ndarray, within_hz: float) -> np.ndarray:
        """Which frequencies lie near its pitch, or one of its harmonics."""
        harmonics_hz = self.pitch_hz * np.arange(1, _HARMONICS + 1)
        return np.abs(frequencies_hz[:, None] - harmonics_hz).min(axis=1) < within_hz

    def mask(self) -> np.ndarray:
        """Which patches (steps, BANDS) are its own: those of its pitch and its harmonics."""
        powers = frame_powers(self.window.spectra)
        bins, own = np.flatnonzero(self.holds(BIN_CENTRES_HZ, _LOBE_HZ)), np.zeros_like(powers)
        beside = powers[:, bins - _BESIDE_BINS] + powers[:, np.minimum(bins + _BESIDE_BINS, BINS - 1)]
        own[:, bins] = powers[:, bins] - beside / 2
        return in_patches(own) > _OWNING_SHARE * in_patches(powers)

    @cached_property
    def cues(self) -> dict[str, np.ndarray]:
        band_hz = 0.0, self.window.limit_hz
        left, right = balancing_gains(bin_powers(self.window.spectra) + 1e-30, band_hz)[:, 0]
        return onset_cues(self.window, self.pitch_hz, math.sqrt(left / right))

    @property
    def has_onset(self) -> bool:
        return bool(self.cues["levels"].any())

    def laterals(self, weights: Weights) -> np.ndarray:
        """The probability of each of LATERALS_RAD."""
        parts, levels, pitch_hz = (value[None] for value in self.cues.values())
        return softmax(forward(weights.arrays, parts, levels, pitch_hz)[0].astype(float))

    @property
    def long_bins(self) -> tuple[np.ndarray, np.ndarray]:
        """Which of LONG_BINS_HZ are its own, and which it spreads into, as a beep starts and ends."""
        return np.abs(LONG_BINS_HZ - self.pitch_hz) < _SPREAD_HZ / 2, self.holds(LONG_BINS_HZ, _SPREAD_HZ)
