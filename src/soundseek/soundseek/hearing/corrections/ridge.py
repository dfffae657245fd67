"""The method of Finger, Liu, Ruvolo and Movellan: alpha from the delay, then beta from the level differences.

Alpha is a source's angle from the left ear's axis, and beta its angle from straight up. The method covers the
front half. The network decides between front and back, and gives the elevation behind.
"""

import math
from typing import NamedTuple

import numpy as np

from soundseek.estimate import BEARING_VECTORS, Estimate
from soundseek.geometry import laterals_rad
from soundseek.hearing.corrections import Calibration
from soundseek.hearing.corrections.delay import WEIGHTINGS, delays_s, long_spectra
from soundseek.hearing.features import BINS, FULL_BAND_HZ, ModelWindow, in_band
from soundseek.neck.kinematics import from_paper_angles

ALPHA_BINS = 18  # each has a model of its own for beta
# Where the level differences lie in what `measure` returns. The delays come before them.
LEVEL_DIFFERENCES = slice(len(WEIGHTINGS), None)
# The paper's Eq. 3 as a table: each alpha's delay, as a share of the longest.
_EQUATION_3_W = 0.5
ALPHAS_RAD = np.linspace(math.pi, 0, 361)
DELAY_SHARES = _EQUATION_3_W * np.cos(ALPHAS_RAD) + (1 - _EQUATION_3_W) * (1 - 2 * ALPHAS_RAD / math.pi)

_SPREAD_PER_MEAN_MISS = 1.25  # a normal error's deviation, over its mean size
_LEAST_SPREAD_RAD = math.radians(2)


class AlphaModel(NamedTuple):
    """Eq. 3, and a line that corrects it. It is stored as the array `alpha`."""

    longest_delay_s: float
    slope: float
    intercept_rad: float
    mean_miss_rad: float = math.nan  # on the examples that it was fitted to

    def alphas_rad(self, delays_s: np.ndarray) -> np.ndarray:
        rough_rad = np.interp(delays_s / self.longest_delay_s, DELAY_SHARES, ALPHAS_RAD)
        return np.clip(self.slope * rough_rad + self.intercept_rad, 0, math.pi)


class Ridge(Calibration):
    method = "ridge"

    @staticmethod
    def measure(window: ModelWindow) -> np.ndarray:
        """The delay by each weighting, then the level difference (the paper's Eq. 4) for each 125 Hz."""
        spectra = long_spectra(window.samples)
        # Four of these finer bins make one of the network's.
        left, right = np.abs(spectra[..., 2 : 4 * BINS + 2]).reshape(2, -1, BINS, 4).mean(axis=(1, 3))
        inside = in_band((0, min(window.limit_hz, FULL_BAND_HZ[1])))
        return np.r_[delays_s(spectra, window.limit_hz), (left - right) / (left + right + 1e-20) * inside]

    def angles_rad(self, measured: np.ndarray) -> tuple[float, float]:
        """The paper's alpha and beta."""
        alpha = AlphaModel(*self.arrays["alpha"]).alphas_rad(measured[int(self.arrays["weighting"][0])])
        beta = self.arrays["beta"][alpha_bins(alpha)] @ np.r_[measured[LEVEL_DIFFERENCES], 1]
        return float(alpha), float(np.clip(beta, 0, math.pi))

    def locate(self, estimate: Estimate, measured: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        alpha, beta = self.angles_rad(measured)
        ahead = bool(estimate.direction[0] >= 0)
        direction = from_paper_angles(alpha, beta if ahead else math.pi / 2 - estimate.elevation_rad, ahead)
        mean_miss_rad = AlphaModel(*self.arrays["alpha"]).mean_miss_rad
        spread_rad = max(_SPREAD_PER_MEAN_MISS * mean_miss_rad, _LEAST_SPREAD_RAD)
        off = (laterals_rad(BEARING_VECTORS) - laterals_rad(direction)) / spread_rad
        # The network's bearings, softened, times Student's t (4 degrees of freedom) round the lateral angle.
        return direction, np.sqrt(estimate.bearings + 1e-6) * (1 + off**2 / 4) ** -2.5


def alpha_bins(alphas_rad: np.ndarray) -> np.ndarray:
    return np.minimum(alphas_rad / math.pi * ALPHA_BINS, ALPHA_BINS - 1).astype(int)
