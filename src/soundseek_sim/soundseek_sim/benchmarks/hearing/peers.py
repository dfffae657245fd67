"""Classical ways to the lateral angle. Each finds a delay, which one spherical head turns into an angle."""

import math

import numpy as np
import pyroomacoustics as pra
from scipy import fft

from soundseek_sim.materials import SPEED_OF_SOUND_M_S

_LATERALS_RAD = np.radians(np.arange(-90, 91))
_FRAME_S = 0.032
_HEAD_RADIUS_M = 0.0875  # the usual value for an adult
_LOWEST_HZ, _HIGHEST_SHARE_OF_RATE = 200, 0.47
_FINER = 16  # GCC-PHAT's lags for each sample


class Peer:
    def __init__(self, radius_m: float, top_hz: float) -> None:
        # Woodworth's formula.
        self._delays_s = radius_m / SPEED_OF_SOUND_M_S * (_LATERALS_RAD + np.sin(_LATERALS_RAD))
        self._top_hz = top_hz

    def _spectra(self, samples: np.ndarray, rate_hz: int) -> tuple[np.ndarray, np.ndarray, int]:
        """The short-time spectra (2, frames, bins), the bins to use, and the frames' length."""
        size = 2 ** round(math.log2(_FRAME_S * rate_hz))
        frames = np.lib.stride_tricks.sliding_window_view(samples, size, axis=1)[:, :: size // 2]
        bins = np.arange(
            math.ceil(_LOWEST_HZ * size / rate_hz),
            int(min(self._top_hz, _HIGHEST_SHARE_OF_RATE * rate_hz) * size / rate_hz),
        )
        return fft.rfft(frames * np.hanning(size).astype(np.float32)), bins, size


class GccPhat(Peer):
    def __call__(self, samples: np.ndarray, rate_hz: int) -> float:
        (left, right), bins, size = self._spectra(samples, rate_hz)
        cross = np.zeros(size // 2 + 1, complex)
        cross[bins] = np.exp(1j * np.angle((right * left.conj())[:, bins].sum(axis=0)))
        correlation = fft.irfft(cross, _FINER * size)
        return float(
            _LATERALS_RAD[correlation[np.rint(self._delays_s * _FINER * rate_hz).astype(int)].argmax()]
        )


class Pyroomacoustics(Peer):
    """Two bare microphones as far apart as the head's longest delay, steered to each of its delays."""

    def __init__(self, algorithm: str, radius_m: float, top_hz: float) -> None:
        super().__init__(radius_m, top_hz)
        self._algorithm = algorithm
        self._finders: dict[int, pra.doa.DOA] = {}

    def __call__(self, samples: np.ndarray, rate_hz: int) -> float:
        spectra, bins, size = self._spectra(samples, rate_hz)
        if rate_hz not in self._finders:
            half_m = self._delays_s[-1] * SPEED_OF_SOUND_M_S / 2
            microphones_m = np.array([[half_m, -half_m], [0, 0]])
            steering_rad = np.arccos(self._delays_s / self._delays_s[-1])[::-1]
            self._finders[rate_hz] = pra.doa.algorithms[self._algorithm](
                microphones_m, rate_hz, size, azimuth=steering_rad
            )
        finder = self._finders[rate_hz]
        finder.locate_sources(spectra.transpose(0, 2, 1), freq_bins=bins)
        return float(_LATERALS_RAD[::-1][finder.grid.values.argmax()])


def peers() -> dict[str, GccPhat | Pyroomacoustics]:
    """Each has the top frequency that served it best on the validation rooms."""
    return {
        "gcc_phat": GccPhat(_HEAD_RADIUS_M, 4000),
        "srp_phat": Pyroomacoustics("SRP", _HEAD_RADIUS_M, 8000),
        "norm_music": Pyroomacoustics("NormMUSIC", _HEAD_RADIUS_M, 8000),
    }
