"""Each source's own sound, in frames that are long enough to tell its harmonics from another's."""

import numpy as np
from numba import njit
from scipy import fft

from soundseek.estimate import ENVELOPE_STEPS, SPECTRUM_EDGES_HZ
from soundseek.hearing.features import RATE_HZ
from soundseek.hearing.separation.patches import BANDS, STEP_S
from soundseek.hearing.stft import LONG_BINS_HZ, LONG_HOP, long_spectrogram

# A patch's band is centred half a short bin above its edges.
_BAND_OF_BIN = np.searchsorted(SPECTRUM_EDGES_HZ[1:-1] + 62.5, LONG_BINS_HZ)
_BAND_SUMS = (_BAND_OF_BIN[:, None] == np.arange(BANDS)).astype(np.float32)
# Tuned on the validation rooms: how often the masks are refined, and the most coherent that a source can be.
_REFINEMENTS, _MOST_COHERENCE = 2, 0.95
_LEAST_SHARE = 1e-10


class Voices:
    """A window (2, n) at RATE_HZ, shared out among its sources by their masks of patches."""

    def __init__(
        self, samples: np.ndarray, masks: np.ndarray, beeper: tuple[np.ndarray, np.ndarray] | None = None
    ) -> None:
        """If the first source is a beeper, `beeper` is its `long_bins`."""
        self._length = samples.shape[1]
        # The padding lets the frames add up to the window's very ends.
        self._spectra = long_spectrogram(
            np.pad(samples, [(0, 0), (LONG_HOP, LONG_HOP + -self._length % LONG_HOP)])
        )
        times_s = np.arange(self._spectra.shape[1]) * LONG_HOP / RATE_HZ
        steps = np.minimum(times_s / STEP_S, masks.shape[1] - 1).astype(int)
        self.masks, total = _refined(self._spectra, np.ascontiguousarray(masks[:, steps]), _BAND_OF_BIN)
        if beeper:
            # Its echoes last through its pauses, and would make every other source sound like an alarm.
            own, spread = beeper
            self.masks[0, :, own], self.masks[1:, :, spread] = 1, 0
        self._powers = self.masks * (total / total.sum())
        self._times = times_s * RATE_HZ / self._length

    @property
    def powers(self) -> tuple[np.ndarray, np.ndarray]:
        """Each source's power spectrogram and the whole window's, less the frames that are half padding."""
        frames = slice(1, -2) if self.masks.shape[1] > 3 else slice(None)
        masks, powers = self.masks[:, frames], self._powers[:, frames]
        return powers * masks, powers.sum(axis=0) / masks.sum(axis=0)

    def levels_db(self, window_db: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each source's level, spectrum and envelope, in a window of this level."""
        spectra, frames = self._powers.sum(axis=1) @ _BAND_SUMS, self._powers.sum(axis=2)
        gaps = np.abs(self._times[:, None] * ENVELOPE_STEPS - 0.5 - np.arange(ENVELOPE_STEPS))
        weights = (gaps <= np.maximum(gaps.min(axis=0), 0.5)).astype(np.float32)
        envelopes = frames @ (weights / weights.sum(axis=0)) * self._length / LONG_HOP
        level_db, spectrum_db, envelope_db = (
            window_db + 10 * np.log10(shares + _LEAST_SHARE)
            for shares in (frames.sum(axis=1), spectra, envelopes)
        )
        return level_db, spectrum_db, envelope_db

    def audio(self, gains: np.ndarray) -> np.ndarray:
        """The window with these gains, such as one of `masks`, on its frames and bins."""
        halves = fft.irfft(self._spectra * gains).reshape(2, -1, 2, LONG_HOP)
        return (halves[:, :-1, 1] + halves[:, 1:, 0]).reshape(2, -1)[:, : self._length]


@njit(cache=True, fastmath=True, error_model="numpy")
def _refined(spectra: np.ndarray, coarse: np.ndarray, bands: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Masks (sources, frames, bins) from those of the bands, and the power of both ears.

    A source has one phase and level difference at each frequency, which its patches show. A bin that matches
    them is then likelier to be its own. This is EM on a mixture of complex angular central Gaussians.
    """
    f4, (frames, bins), owners = np.float32, spectra.shape[1:], len(coarse) + 1
    parts, power = np.empty((frames, 3, bins), f4), np.empty((frames, bins), f4)
    prior = np.empty((owners, frames, bins), f4)  # the last owner is the noise
    for t in range(frames):
        for f in range(bins):
            a, b, c, d = (
                spectra[0, t, f].real,
                spectra[0, t, f].imag,
                spectra[1, t, f].real,
                spectra[1, t, f].imag,
            )
            power[t, f] = a * a + b * b + c * c + d * d + f4(1e-20)
            parts[t, 0, f] = f4(2) * (a * c + b * d) / power[t, f]
            parts[t, 1, f] = f4(2) * (b * c - a * d) / power[t, f]
            parts[t, 2, f] = (a * a + b * b - c * c - d * d) / power[t, f]
            rest = f4(1)
            for owner in range(owners - 1):
                prior[owner, t, f] = coarse[owner, t, bands[f]] + f4(1e-6)
                rest -= prior[owner, t, f]
            prior[-1, t, f] = max(rest, f4(1e-6))
    masks, means, total = prior.copy(), np.empty((owners, 4, bins), f4), np.empty(bins, f4)
    for _ in range(_REFINEMENTS):
        means[:] = 0
        for owner in range(owners):
            mean = means[owner]
            for t in range(frames):
                for f in range(bins):
                    weight = masks[owner, t, f] ** 2
                    mean[0, f] += weight * parts[t, 0, f]
                    mean[1, f] += weight * parts[t, 1, f]
                    mean[2, f] += weight * parts[t, 2, f]
                    mean[3, f] += weight
            for f in range(bins):
                scale = f4(_MOST_COHERENCE) / (mean[3, f] + f4(1))
                x, y, z = mean[0, f] * scale, mean[1, f] * scale, mean[2, f] * scale
                mean[0, f], mean[1, f], mean[2, f], mean[3, f] = x, y, z, f4(1) - x * x - y * y - z * z
        for t in range(frames):
            total[:] = 0
            for owner in range(owners):
                mean = means[owner]
                for f in range(bins):
                    away = (
                        f4(1)
                        - mean[0, f] * parts[t, 0, f]
                        - mean[1, f] * parts[t, 1, f]
                        - mean[2, f] * parts[t, 2, f]
                    )
                    masks[owner, t, f] = prior[owner, t, f] * mean[3, f] / (away * away)
                    total[f] += masks[owner, t, f]
            for owner in range(owners):
                for f in range(bins):
                    masks[owner, t, f] /= total[f]
    return masks[:-1], power
