"""Adapt the network to one head, over the whole sphere.

The network's bearings, corrected for the mount, are the prior. The likelihood compares a window's interaural
vectors with this head's own, which a smooth function of direction gives for each frequency.
"""

import math
from collections.abc import Mapping

import numpy as np
from scipy import ndimage
from scipy.special import softmax

from soundseek.estimate import AZIMUTHS_RAD, ELEVATIONS_RAD, Estimate
from soundseek.geometry import angles_of, laterals_rad, unit_vectors
from soundseek.hearing.corrections import Calibration
from soundseek.hearing.features import BIN_CENTRES_HZ, ModelWindow, interaural_vectors

# Each frequency's weight in a comparison. The highs have many bins, so each counts a little less.
EMPHASIS = (BIN_CENTRES_HZ / 4000) ** -0.25

_TEMPLATE_WEIGHT = 20.0  # of the templates' fit, against the log of the network's probability
# No template moves a source this far, to where the network gave it less than this probability.
_MOST_CORRECTED_RAD, _RULED_OUT = math.radians(25), 1e-5
_BUMP_SHARPNESS = 25.0  # 1 / width ** 2, in radians, of the bumps and rings that make up a template
_BUMPS = 200
_SHORT_TEMPLATE = 0.02  # a template that is shorter than this is mostly noise, and is not scaled up to 1
_BEYOND_RAD = math.radians(4)  # templates hold this far beyond the labels, and fade out over as much again
# When the labels show more than this share of front and back mixed up, mirroring starts, and over this span.
_MIXED_UP_FROM, _MIXED_UP_SPAN = 0.3, 0.15


def _on_cones(laterals: np.ndarray, polars: np.ndarray) -> np.ndarray:
    """Unit vectors, from the lateral angle and the angle round the ears' axis."""
    return unit_vectors(polars, laterals)[..., [0, 2, 1]].reshape(-1, 3)


# The directions that are tried: 1.5 degrees apart laterally, and 5 degrees apart round each cone.
_LATERALS_RAD, _POLARS_RAD = np.meshgrid(
    np.radians(np.arange(-89.25, 90, 1.5)), np.radians(np.arange(0, 360, 5))
)
_GRID = _on_cones(_LATERALS_RAD, _POLARS_RAD)
# For each of them, the index of its mirror image from front to back.
_MIRROR = np.roll(
    np.arange(len(_GRID)).reshape(_POLARS_RAD.shape)[::-1], len(_POLARS_RAD) // 2 + 1, 0
).ravel()
# Evenly over the sphere, on Fibonacci's spiral.
BUMP_CENTRES = unit_vectors(
    np.arange(_BUMPS) * math.pi * (3 - math.sqrt(5)), np.arcsin(np.linspace(-0.995, 0.995, _BUMPS))
)
_CONES_RAD = np.radians(np.arange(-90, 91, 10))


class Templates(Calibration):
    method = "network"

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        super().__init__(arrays)
        vectors = np.tensordot(bases_of(_GRID), arrays["vectors"], 1)
        vectors = delayed(vectors, delay_terms(_GRID) @ arrays["delay_ms"])
        vectors /= np.linalg.norm(vectors, axis=-1, keepdims=True) + _SHORT_TEMPLATE
        self._table = vectors.reshape(len(_GRID), -1).astype(np.float32)
        self._known = _coverage(arrays["labels"], arrays["span_rad"])
        # Labels may cover only one half, such as the front. If the network often heard those sounds in the
        # other half, its probability there is moved to the mirror image, in the half that has labels.
        mixed_up = np.clip((arrays["mixed_up"][0] - _MIXED_UP_FROM) / _MIXED_UP_SPAN, 0, 1)
        self._mirrored = mixed_up * (1 - self._known) * self._known[_MIRROR]
        self._directions = _GRID @ arrays["turn"].T
        heard_rad = (_LATERALS_RAD * arrays["gain"][0]).clip(-math.pi / 2, math.pi / 2)
        self._heard_cells = _cells_of(_on_cones(heard_rad, _POLARS_RAD))
        self._heard_laterals_rad = heard_rad.ravel()
        azimuths, elevations = np.rint(_cells_of(self._directions)).astype(int)
        self._bins = azimuths % len(AZIMUTHS_RAD) * len(ELEVATIONS_RAD) + elevations

    @staticmethod
    def measure(window: ModelWindow) -> np.ndarray:
        return interaural_vectors(window.spectra, (0, window.limit_hz))

    def locate(self, estimate: Estimate, measured: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logs = np.log(np.vstack([estimate.bearings, estimate.bearings[:1]]) + 1e-6)
        prior = ndimage.map_coordinates(logs, self._heard_cells, order=1, mode="nearest")
        # Short vectors are blurred by echoes or noise, so they count far less.
        clear = measured * (np.linalg.norm(measured, axis=-1) ** 3 * EMPHASIS)[:, None]
        fits = self._table @ clear.ravel().astype(np.float32)
        # What is left of another source can fit better than this one does.
        far = np.abs(self._heard_laterals_rad - estimate.lateral_rad) > _MOST_CORRECTED_RAD
        fits[far & (prior < math.log(_RULED_OUT))] = fits.min()
        # The cosine is each grid point's share of the sphere.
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
    """How well labels cover each direction of the grid, from 0 to 1.

    `labels` are counted by their nearest bump, and `span_rad` bounds their lateral angles.
    """
    near = np.exp(_BUMP_SHARPNESS / 2 * (_GRID @ BUMP_CENTRES.T - 1)) @ labels
    beyond_rad = np.abs(_LATERALS_RAD.ravel() - _LATERALS_RAD.ravel().clip(*span_rad))
    return np.clip(4 * near - 0.2, 0, 1) * np.clip(2 - beyond_rad / _BEYOND_RAD, 0, 1)


def bases_of(directions: np.ndarray) -> np.ndarray:
    """Bumps on the sphere, and rings round the ears' axis, since a cone's directions sound much alike."""
    laterals = laterals_rad(directions)[:, None]
    rings = np.exp(-_BUMP_SHARPNESS / 2 * (laterals - _CONES_RAD) ** 2)
    bumps = np.exp(_BUMP_SHARPNESS * (directions @ BUMP_CENTRES.T - 1))
    return np.hstack([np.ones_like(laterals), laterals, rings, bumps]).astype(np.float32)


def delay_terms(directions: np.ndarray) -> np.ndarray:
    """Regressors for the delay: Woodworth's formula for a sphere, an offset, and five for a real head."""
    x, y, z = directions.T
    return np.column_stack([(y + laterals_rad(directions)) / 2, np.ones(len(y)), x, z, y**3, x * y, z * y])


def delayed(vectors: np.ndarray, delays_ms: np.ndarray) -> np.ndarray:
    """Vectors (n, BINS, 3) as if the left ear led by that much more."""
    phases = (1e-3 * math.tau * np.outer(delays_ms, BIN_CENTRES_HZ)).astype(np.float32)
    cos, sin, (real, imaginary, level) = np.cos(phases), np.sin(phases), np.moveaxis(vectors, -1, 0)
    return np.stack([real * cos - imaginary * sin, real * sin + imaginary * cos, level], axis=-1)


def _cells_of(directions: np.ndarray) -> np.ndarray:
    """Fractional indices into an estimate's bearings."""
    azimuths, elevations = angles_of(directions)
    rows = np.interp(elevations, ELEVATIONS_RAD, np.arange(len(ELEVATIONS_RAD)))
    return np.array([(azimuths - AZIMUTHS_RAD[0]) / math.tau * len(AZIMUTHS_RAD), rows])
