"""Labels with no ground truth: the head turns by known angles beside one steady source."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from soundseek.calibration.base import USUAL_MISS_RAD, Example
from soundseek.errors import RefusedFit
from soundseek.geometry import angles_of, laterals_rad, unit_vectors

_LEAST_SPREAD_RAD = math.radians(15)
# The network's elevations are several times worse than its lateral angles.
_ELEVATION_WEIGHT = 0.1


def label_by_turns(examples: Sequence[Example], turns: Rotation) -> list[Example]:
    """`turns` lead from each example's head to one fixed frame. The source lies where they all agree."""
    heard = np.array([example.estimate.direction for example in examples])
    if np.linalg.norm(turns.apply([0, 1, 0]).mean(axis=0)) > math.cos(_LEAST_SPREAD_RAD):
        raise RefusedFit("the head hardly turns. Turn it through 90 degrees or more beside one source")

    # The unknowns in `source` are its azimuth, its elevation, and the ears' gain on the lateral angle.
    def labels(source: np.ndarray) -> np.ndarray:
        return turns.inv().apply(unit_vectors(source[0], source[1]))

    def misses(source: np.ndarray) -> np.ndarray:
        true = labels(source)
        lateral = source[2] * laterals_rad(true) - laterals_rad(heard)
        return np.r_[lateral, _ELEVATION_WEIGHT * (true[:, 2] - heard[:, 2]), source[2] - 1]

    starts = (
        np.array([azimuth, elevation, 1])
        for azimuth, elevation in zip(*angles_of(turns.apply(heard)[:: 1 + len(heard) // 50]), strict=True)
    )
    start = min(starts, key=lambda source: np.abs(misses(source)).mean())
    source = least_squares(misses, start, loss="cauchy", f_scale=USUAL_MISS_RAD).x
    return [
        example._replace(direction=label) for example, label in zip(examples, labels(source), strict=True)
    ]
