"""How a pair of ears sits and how wide it is, from the lateral angles that the network hears."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from soundseek.calibration.base import Example, laterals_rad, robust_weights
from soundseek.errors import RefusedFit

_USUAL_MISS_RAD = math.radians(3)
_MOST_TURN_RAD, _MOST_MISS_RAD = math.radians(60), math.radians(15)
# What the labels leave open, such as the roll when all sounds are level, stays as it was.
_STIFFNESS = 0.1


class Mount(NamedTuple):
    turn: np.ndarray  # 3 x 3, from the ears' own frame to the labels'
    gain: float  # the lateral angle heard, over the true one
    trust: np.ndarray  # in each label, from 0 to 1


def fit_mount(examples: Sequence[Example]) -> Mount:
    heard_rad = laterals_rad(np.array([example.estimate.direction for example in examples]))
    directions = np.array([example.direction for example in examples])

    def turn(values: np.ndarray) -> np.ndarray:
        return Rotation.from_rotvec([values[0], 0, values[1]]).as_matrix()

    def misses(values: np.ndarray) -> np.ndarray:
        return np.r_[
            (1 + values[2]) * laterals_rad(directions @ turn(values)) - heard_rad, _STIFFNESS * values
        ]

    starts = ([0, yaw_rad, 0] for yaw_rad in np.radians(np.arange(-180, 180, 5)))
    start = min(
        starts,
        key=lambda values: np.log1p((misses(np.array(values)) / _USUAL_MISS_RAD) ** 2).sum() + abs(values[1]),
    )
    bounds = [-4, -4, -0.5], [4, 4, 0.5]
    values = least_squares(misses, start, bounds=bounds, loss="cauchy", f_scale=_USUAL_MISS_RAD).x
    if turn(values)[1, 1] < math.cos(_MOST_TURN_RAD) or np.median(np.abs(misses(values))) > _MOST_MISS_RAD:
        raise RefusedFit(
            "the labels do not fit the sounds. Azimuth must be in degrees, 0 ahead and positive to the left, "
            "and the first channel must be the left ear",
        )
    return Mount(turn(values), float(1 + values[2]), robust_weights(misses(values)[:-3], _USUAL_MISS_RAD))
