"""Fit the ridge method: one model for alpha, and one for beta in each bin of alpha."""

from collections.abc import Sequence

import numpy as np

from soundseek.calibration.base import Example, robust_weights
from soundseek.errors import RefusedFit
from soundseek.hearing.corrections.delay import WEIGHTINGS
from soundseek.hearing.corrections.ridge import (
    ALPHA_BINS,
    ALPHAS_RAD,
    DELAY_SHARES,
    LEVEL_DIFFERENCES,
    AlphaModel,
    Ridge,
    alpha_bins,
)
from soundseek.neck.kinematics import paper_angles

_PENALTIES = np.logspace(-3, 2, 11)
_LEAST_WINDOWS = 8
_LEAST_DELAY_S = 1e-5
_REWEIGHTINGS = 5


def fit_ridge(examples: Sequence[Example], weighting: str | None = None) -> Ridge:
    """With no `weighting` of the cross-correlation, it takes the one that fits best."""
    front = [example for example in examples if example.direction[0] > -1e-6]
    if len(front) < _LEAST_WINDOWS:
        raise RefusedFit(f"the ridge method needs {_LEAST_WINDOWS} s or more of sounds from the front half")
    measured = np.array([example.measured[Ridge] for example in front])
    alphas, betas = paper_angles(np.array([example.direction for example in front]))
    models = [_fit_alpha(measured[:, index], alphas) for index in range(len(WEIGHTINGS))]
    best = int(np.argmin([model.mean_miss_rad for model in models]))
    index = WEIGHTINGS.index(weighting) if weighting else best
    bins = alpha_bins(models[index].alphas_rad(measured[:, index]))
    differences = measured[:, LEVEL_DIFFERENCES]
    beta_models = []
    for number in range(ALPHA_BINS):
        # A bin with too few windows borrows from its neighbours.
        gaps = np.abs(bins - number)
        own = gaps <= np.sort(gaps)[_LEAST_WINDOWS - 1]
        beta_models.append(_ridge(differences[own], betas[own]))
    return Ridge(
        {"weighting": np.array([index]), "alpha": np.array(models[index]), "beta": np.array(beta_models)}
    )


def _fit_alpha(delays_s: np.ndarray, alphas: np.ndarray) -> AlphaModel:
    expected = np.interp(-alphas, -ALPHAS_RAD, DELAY_SHARES)
    # The paper does not say how it scales the delay. The fit is robust, so that a false peak cannot set it.
    weights = np.ones(len(delays_s))
    for _ in range(_REWEIGHTINGS):
        scale_s = abs((weights * expected) @ delays_s) / ((weights * expected) @ expected + 1e-9)
        longest_s = max(scale_s, _LEAST_DELAY_S)
        weights = robust_weights(delays_s - longest_s * expected, _LEAST_DELAY_S)
    rough = np.interp(delays_s / longest_s, DELAY_SHARES, ALPHAS_RAD)
    model = AlphaModel(longest_s, *_ridge(rough[weights > 0.5, None], alphas[weights > 0.5]))
    return model._replace(mean_miss_rad=np.abs(model.alphas_rad(delays_s) - alphas).mean())


def _ridge(inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Coefficients and then the intercept, with the penalty that leave-one-out prefers."""
    left, sizes, right = np.linalg.svd(inputs - inputs.mean(axis=0), full_matrices=False)
    centred = targets - targets.mean()
    kept = sizes**2 / (sizes**2 + _PENALTIES[:, None])
    misses = (centred - kept * (centred @ left) @ left.T) / (1 - 1 / len(targets) - kept @ left.T**2 + 1e-9)
    penalty = _PENALTIES[(misses**2).sum(axis=1).argmin()]
    coefficients = (centred @ left) * sizes / (sizes**2 + penalty) @ right
    return np.r_[coefficients, targets.mean() - inputs.mean(axis=0) @ coefficients]
