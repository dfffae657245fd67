"""The method of Finger, Liu, Ruvolo and Movellan: alpha from the delay, then beta from the level differences.

It covers the front half. The network decides between front and back, and gives the elevation behind.
"""

import math
from collections.abc import Sequence

import numpy as np

from soundseek.calibration.base import Calibration, Example, laterals_rad, robust_weights
from soundseek.calibration.delay import WEIGHTINGS, delays_s, long_spectra
from soundseek.errors import RefusedFit
from soundseek.estimate import BEARING_VECTORS, Estimate
from soundseek.hearing.features import BINS, FULL_BAND_HZ, in_band
from soundseek.neck.kinematics import from_paper_angles, paper_angles

ALPHA_BINS = 18
_W = 0.5
_ALPHAS_RAD = np.linspace(math.pi, 0, 361)
_EQUATION_3 = _W * np.cos(_ALPHAS_RAD) + (1 - _W) * (1 - 2 * _ALPHAS_RAD / math.pi)
_PENALTIES = np.logspace(-3, 2, 11)
_LEAST_WINDOWS = 8
_LEAST_SPREAD_RAD = math.radians(2)


class Ridge(Calibration):
    method = "ridge"

    @staticmethod
    def measure(samples: np.ndarray, limit_hz: float) -> np.ndarray:
        """The delay by each weighting, then Eq. 4 for each 125 Hz."""
        spectra = long_spectra(samples)
        left, right = np.abs(spectra[..., 2 : 4 * BINS + 2]).reshape(2, -1, BINS, 4).mean(axis=(1, 3))
        inside = in_band((0, min(limit_hz, FULL_BAND_HZ[1])))
        return np.r_[delays_s(spectra, limit_hz), (left - right) / (left + right + 1e-20) * inside]

    @classmethod
    def fit(cls, examples: Sequence[Example], weighting: str | None = None) -> "Ridge":
        """With no `weighting`, the one that fits best."""
        front = [example for example in examples if example.direction[0] > -1e-6]
        if len(front) < _LEAST_WINDOWS:
            raise RefusedFit(
                f"the ridge method needs {_LEAST_WINDOWS} s or more of sounds from the front half"
            )
        measured = np.array([example.measured for example in front])
        alphas, betas = paper_angles(np.array([example.direction for example in front]))
        lines = [_fit_alpha(measured[:, index], alphas) for index in range(len(WEIGHTINGS))]
        index = WEIGHTINGS.index(weighting) if weighting else int(np.argmin([line[-1] for line in lines]))
        bins = _bin_of(_alpha(lines[index], measured[:, index]))
        differences = measured[:, len(WEIGHTINGS) :]
        models = []
        for number in range(ALPHA_BINS):
            # A bin with too few windows borrows from its neighbours.
            gaps = np.abs(bins - number)
            own = gaps <= np.sort(gaps)[_LEAST_WINDOWS - 1]
            models.append(_ridge(differences[own], betas[own]))
        return cls({"weighting": np.array([index]), "alpha": lines[index], "beta": np.array(models)})

    def angles_rad(self, measured: np.ndarray) -> tuple[float, float]:
        """The paper's alpha and beta."""
        alpha = _alpha(self.arrays["alpha"], measured[int(self.arrays["weighting"][0])])
        beta = self.arrays["beta"][_bin_of(alpha)] @ np.r_[measured[len(WEIGHTINGS) :], 1]
        return float(alpha), float(np.clip(beta, 0, math.pi))

    def locate(self, estimate: Estimate, measured: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        alpha, beta = self.angles_rad(measured)
        ahead = bool(estimate.direction[0] >= 0)
        direction = from_paper_angles(alpha, beta if ahead else math.pi / 2 - estimate.elevation_rad, ahead)
        spread_rad = max(1.25 * self.arrays["alpha"][-1], _LEAST_SPREAD_RAD)
        off = (laterals_rad(BEARING_VECTORS) - laterals_rad(direction)) / spread_rad
        return direction, np.sqrt(estimate.bearings + 1e-6) * (1 + off**2 / 4) ** -2.5


def _fit_alpha(delays: np.ndarray, alphas: np.ndarray) -> np.ndarray:
    """The head's longest delay, the regression's slope and intercept, and its mean error."""
    expected = np.interp(-alphas, -_ALPHAS_RAD, _EQUATION_3)
    # The paper does not say how it scales the delay. A false peak must not set that scale.
    weights = np.ones(len(delays))
    for _ in range(5):
        longest_s = max(abs((weights * expected) @ delays) / ((weights * expected) @ expected + 1e-9), 1e-5)
        weights = robust_weights(delays - longest_s * expected, 1e-5)
    rough = np.interp(delays / longest_s, _EQUATION_3, _ALPHAS_RAD)
    line = np.r_[longest_s, _ridge(rough[weights > 0.5, None], alphas[weights > 0.5])]
    return np.r_[line, np.abs(_alpha(line, delays) - alphas).mean()]


def _alpha(line: np.ndarray, delays: np.ndarray) -> np.ndarray:
    return np.clip(line[1] * np.interp(delays / line[0], _EQUATION_3, _ALPHAS_RAD) + line[2], 0, math.pi)


def _bin_of(alphas: np.ndarray) -> np.ndarray:
    return np.minimum(alphas / math.pi * ALPHA_BINS, ALPHA_BINS - 1).astype(int)


def _ridge(inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Coefficients and then the intercept, with the penalty that leave-one-out prefers."""
    left, sizes, right = np.linalg.svd(inputs - inputs.mean(axis=0), full_matrices=False)
    centred = targets - targets.mean()
    kept = sizes**2 / (sizes**2 + _PENALTIES[:, None])
    misses = (centred - kept * (centred @ left) @ left.T) / (1 - 1 / len(targets) - kept @ left.T**2 + 1e-9)
    penalty = _PENALTIES[(misses**2).sum(axis=1).argmin()]
    coefficients = (centred @ left) * sizes / (sizes**2 + penalty) @ right
    return np.r_[coefficients, targets.mean() - inputs.mean(axis=0) @ coefficients]
