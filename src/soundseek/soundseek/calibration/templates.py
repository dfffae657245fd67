"""Adapt the network to one head, over the whole sphere.

The network's bearings, corrected for the mount, are the prior. The likelihood compares a window's interaural
vectors with this head's own, which a smooth function of direction gives for each frequency.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import ndimage
from scipy.special import softmax

from soundseek.calibration.base import Calibration, Example, laterals_rad, robust_weights
from soundseek.calibration.mount import fit_mount
from soundseek.estimate import AZIMUTHS_RAD, ELEVATIONS_RAD, Estimate
from soundseek.geometry import angles_of, unit_vectors
from soundseek.hearing.features import BIN_CENTRES_HZ, BINS, interaural_vectors, spectrogram

_TEMPLATE_WEIGHT = 20.0
_SHARPNESS, _PENALTY = 25.0, 0.3
_BEYOND_RAD = math.radians(4)
_EMPHASIS = (BIN_CENTRES_HZ / 4000) ** -0.25
_DELAYS_MS = np.arange(-1, 1.001, 0.005)


def _on_cones(laterals: np.ndarray, polars: np.ndarray) -> np.ndarray:
    """Unit vectors, from the lateral angle and the angle round the ears' axis."""
    return unit_vectors(polars, laterals)[..., [0, 2, 1]].reshape(-1, 3)


_LATERALS_RAD, _POLARS_RAD = np.meshgrid(
    np.radians(np.arange(-89.25, 90, 1.5)), np.radians(np.arange(0, 360, 5))
)
_GRID = _on_cones(_LATERALS_RAD, _POLARS_RAD)
_MIRROR = np.roll(
    np.arange(len(_GRID)).reshape(_POLARS_RAD.shape)[::-1], len(_POLARS_RAD) // 2 + 1, 0
).ravel()
# Evenly over the sphere, on Fibonacci's spiral.
_CENTRES = unit_vectors(
    np.arange(200) * math.pi * (3 - math.sqrt(5)), np.arcsin(np.linspace(-0.995, 0.995, 200))
)
_CONES_RAD = np.radians(np.arange(-90, 91, 10))


class Templates(Calibration):
    method = "network"

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        super().__init__(arrays)
        vectors = np.tensordot(_bases(_GRID), arrays["vectors"], 1)
        vectors = _delayed(vectors, _delay_terms(_GRID) @ arrays["delay_ms"])
        vectors /= np.linalg.norm(vectors, axis=-1, keepdims=True) + 0.02
        self._table = vectors.reshape(len(_GRID), -1).astype(np.float32)
        self._known = _coverage(arrays["labels"], arrays["span_rad"])
        # Where the network mostly hears the labels' half as the other, its answer there is not to be kept.
        mixed_up = np.clip((arrays["mixed_up"][0] - 0.3) / 0.15, 0, 1)
        self._mirrored = mixed_up * (1 - self._known) * self._known[_MIRROR]
        self._directions = _GRID @ arrays["turn"].T
        heard = _on_cones((_LATERALS_RAD * arrays["gain"][0]).clip(-math.pi / 2, math.pi / 2), _POLARS_RAD)
        self._heard_cells = _cells_of(heard)
        azimuths, elevations = np.rint(_cells_of(self._directions)).astype(int)
        self._bins = azimuths % len(AZIMUTHS_RAD) * len(ELEVATIONS_RAD) + elevations

    @staticmethod
    def measure(samples: np.ndarray, limit_hz: float) -> np.ndarray:
        return interaural_vectors(spectrogram(samples), (0, limit_hz))

    @classmethod
    def fit(cls, examples: Sequence[Example]) -> "Templates":
        mount = fit_mount(examples)
        directions = np.array([example.direction for example in examples]) @ mount.turn
        vectors = np.array([example.measured for example in examples])
        delay_ms = _fit_delay(directions, vectors, mount.trust)
        aligned = _delayed(vectors, -_delay_terms(directions) @ delay_ms)
        bases = _bases(directions)
        # A vector is short where echoes or noise have blurred it.
        weights = (np.linalg.norm(vectors, axis=-1) ** 2.5 * mount.trust[:, None]).astype(np.float32)
        coefficients = np.empty((bases.shape[1], BINS, 3), np.float32)
        for index in range(BINS):
            weighted = bases.T * weights[:, index]
            normal = weighted @ bases + _PENALTY * np.eye(bases.shape[1])
            coefficients[:, index] = np.linalg.solve(normal, weighted @ aligned[:, index])
        heard = np.array([example.estimate.direction for example in examples])
        trusted = directions[mount.trust > 0.5]
        return cls(
            {
                "turn": mount.turn,
                "gain": np.array([mount.gain]),
                "delay_ms": delay_ms,
                "vectors": coefficients,
                "labels": np.bincount((trusted @ _CENTRES.T).argmax(axis=1), minlength=len(_CENTRES)),
                "mixed_up": np.array([np.average(heard[:, 0] * directions[:, 0] < 0, weights=mount.trust)]),
                "span_rad": np.percentile(laterals_rad(trusted), [0, 100]),
            }
        )

    def locate(self, estimate: Estimate, measured: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logs = np.log(np.vstack([estimate.bearings, estimate.bearings[:1]]) + 1e-6)
        prior = ndimage.map_coordinates(logs, self._heard_cells, order=1, mode="nearest")
        clear = measured * (np.linalg.norm(measured, axis=-1) ** 3 * _EMPHASIS)[:, None]
        fits = self._table @ clear.ravel().astype(np.float32)
        mass = softmax(prior) * np.cos(_LATERALS_RAD.ravel())
        mass += (mass * self._mirrored)[_MIRROR] - mass * self._mirrored
        # Templates move mass only among the directions that labels came from. Elsewhere the network's stands.
        known = mass * self._known
        mass += known.sum() * softmax(np.log(known + 1e-300) + _TEMPLATE_WEIGHT * fits) - known
        # The mean of front and back would be the side, so choose the half first.
        ahead = _GRID[:, 0] >= 0
        half = mass * (ahead if mass @ ahead >= mass @ ~ahead else ~ahead)
        # A mean of vectors round a cone would lie inside it, so the lateral angle is averaged apart.
        x, _, z = half @ _GRID
        direction = _on_cones(half @ _LATERALS_RAD.ravel() / half.sum(), np.arctan2(z, x))[0]
        bearings = np.bincount(self._bins, mass, estimate.bearings.size).reshape(estimate.bearings.shape)
        return self.arrays["turn"] @ direction, bearings


def _coverage(labels: np.ndarray, span_rad: np.ndarray) -> np.ndarray:
    """For the grid, from 0 to 1. `labels` are counted by centre, and `span_rad` bounds their laterals."""
    near = np.exp(_SHARPNESS / 2 * (_GRID @ _CENTRES.T - 1)) @ labels
    beyond_rad = np.abs(_LATERALS_RAD.ravel() - _LATERALS_RAD.ravel().clip(*span_rad))
    return np.clip(4 * near - 0.2, 0, 1) * np.clip(2 - beyond_rad / _BEYOND_RAD, 0, 1)


def _bases(directions: np.ndarray) -> np.ndarray:
    """Bumps on the sphere, and rings round the ears' axis, since a cone's directions sound much alike."""
    laterals = laterals_rad(directions)[:, None]
    rings = np.exp(-_SHARPNESS / 2 * (laterals - _CONES_RAD) ** 2)
    bumps = np.exp(_SHARPNESS * (directions @ _CENTRES.T - 1))
    return np.hstack([np.ones_like(laterals), laterals, rings, bumps]).astype(np.float32)


def _delay_terms(directions: np.ndarray) -> np.ndarray:
    """Woodworth's shape, and what a real head adds to it."""
    x, y, z = directions.T
    return np.column_stack([(y + laterals_rad(directions)) / 2, np.ones(len(y)), x, z, y**3, x * y, z * y])


def _fit_delay(directions: np.ndarray, vectors: np.ndarray, trust: np.ndarray) -> np.ndarray:
    cross = (vectors[..., 0] + 1j * vectors[..., 1]) * np.linalg.norm(vectors, axis=-1) ** 2 * _EMPHASIS**2
    steering = np.exp(-1e-3j * math.tau * np.outer(BIN_CENTRES_HZ, _DELAYS_MS))
    delays_ms = _DELAYS_MS[(cross @ steering).real.argmax(axis=1)]
    terms, weights = _delay_terms(directions), trust
    penalty = np.diag([1e-3, 1e-3, 1, 1, 1, 1, 1])
    for _ in range(8):
        fitted = np.linalg.solve(terms.T * weights @ terms + penalty, terms.T * weights @ delays_ms)
        weights = trust * robust_weights(terms @ fitted - delays_ms, 0.01)
    return fitted


def _delayed(vectors: np.ndarray, delays_ms: np.ndarray) -> np.ndarray:
    """Vectors (n, BINS, 3) as if the left ear led by that much more."""
    phases = (1e-3 * math.tau * np.outer(delays_ms, BIN_CENTRES_HZ)).astype(np.float32)
    cos, sin, (real, imaginary, level) = np.cos(phases), np.sin(phases), np.moveaxis(vectors, -1, 0)
    return np.stack([real * cos - imaginary * sin, real * sin + imaginary * cos, level], axis=-1)


def _cells_of(directions: np.ndarray) -> np.ndarray:
    """Fractional indices into an estimate's bearings."""
    azimuths, elevations = angles_of(directions)
    rows = np.interp(elevations, ELEVATIONS_RAD, np.arange(len(ELEVATIONS_RAD)))
    return np.array([(azimuths - AZIMUTHS_RAD[0]) / math.tau * len(AZIMUTHS_RAD), rows])
