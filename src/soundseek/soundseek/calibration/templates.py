"""Fit the default method: this head's own interaural vectors, as a smooth function of direction."""

import math
from collections.abc import Sequence

import numpy as np

from soundseek.calibration.base import Example, robust_weights
from soundseek.calibration.mount import fit_mount
from soundseek.geometry import laterals_rad
from soundseek.hearing.corrections.templates import (
    BUMP_CENTRES,
    EMPHASIS,
    Templates,
    bases_of,
    delay_terms,
    delayed,
)
from soundseek.hearing.features import BIN_CENTRES_HZ, BINS

_PENALTY = 0.3  # of the ridge regression at each frequency
_DELAYS_MS = np.arange(-1, 1.001, 0.005)  # those that are tried for each example
# For each of `delay_terms`. The sphere and the offset are nearly free, and the rest are held near 0.
_DELAY_PENALTIES = np.diag([1e-3, 1e-3, 1, 1, 1, 1, 1])
_LEAST_DELAY_SPREAD_MS = 0.01
_REWEIGHTINGS = 8


def fit_templates(examples: Sequence[Example]) -> Templates:
    mount = fit_mount(examples)
    directions = np.array([example.direction for example in examples]) @ mount.turn
    vectors = np.array([example.measured[Templates] for example in examples])
    delay_ms = _fit_delay(directions, vectors, mount.trust)
    # Without the delay, the vectors change slowly enough with direction for a smooth fit.
    aligned = delayed(vectors, -delay_terms(directions) @ delay_ms)
    bases = bases_of(directions)
    # A vector is short where echoes or noise have blurred it.
    weights = (np.linalg.norm(vectors, axis=-1) ** 2.5 * mount.trust[:, None]).astype(np.float32)
    coefficients = np.empty((bases.shape[1], BINS, 3), np.float32)
    for index in range(BINS):
        weighted = bases.T * weights[:, index]
        normal = weighted @ bases + _PENALTY * np.eye(bases.shape[1])
        coefficients[:, index] = np.linalg.solve(normal, weighted @ aligned[:, index])
    heard = np.array([example.estimate.direction for example in examples])
    trusted = directions[mount.trust > 0.5]
    return Templates(
        {
            "turn": mount.turn,
            "gain": np.array([mount.gain]),
            "delay_ms": delay_ms,
            "vectors": coefficients,
            "labels": np.bincount((trusted @ BUMP_CENTRES.T).argmax(axis=1), minlength=len(BUMP_CENTRES)),
            "mixed_up": np.array([np.average(heard[:, 0] * directions[:, 0] < 0, weights=mount.trust)]),
            "span_rad": np.percentile(laterals_rad(trusted), [0, 100]),
        }
    )


def _fit_delay(directions: np.ndarray, vectors: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """The coefficients of `delay_terms`, fitted robustly to the delay that best explains each example."""
    cross = (vectors[..., 0] + 1j * vectors[..., 1]) * np.linalg.norm(vectors, axis=-1) ** 2 * EMPHASIS**2
    steering = np.exp(-1e-3j * math.tau * np.outer(BIN_CENTRES_HZ, _DELAYS_MS))
    delays_ms = _DELAYS_MS[(cross @ steering).real.argmax(axis=1)]
    terms, weights = delay_terms(directions), trust
    for _ in range(_REWEIGHTINGS):
        fitted = np.linalg.solve(terms.T * weights @ terms + _DELAY_PENALTIES, terms.T * weights @ delays_ms)
        weights = trust * robust_weights(terms @ fitted - delays_ms, _LEAST_DELAY_SPREAD_MS)
    return fitted
