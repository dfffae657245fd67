"""How a pair of ears sits and how wide it is, from the lateral angles that the network hears."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from soundseek.calibration.base import USUAL_MISS_RAD, Example, robust_weights
from soundseek.errors import RefusedFit
from soundseek.geometry import laterals_rad

_MOST_TURN_RAD, _MOST_MISS_RAD = math.radians(60), math.radians(15)
# The fit's unknowns are the roll, the yaw, and the gain less 1. These are their priors' deviations, so that
# what the labels leave open stays near 0.
_PRIOR_SPREADS = np.array([0.05, 1.5, 0.15])
# The network's errors repeat, so more windows than this add no certainty.
_INDEPENDENT_WINDOWS = 40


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
        return (1 + values[2]) * laterals_rad(directions @ turn(values)) - heard_rad

    def costs(values: np.ndarray) -> np.ndarray:
        """Their squares are Cauchy's loss for the labels, and a normal prior."""
        scaled = misses(values) / USUAL_MISS_RAD
        robust = np.sign(scaled) * np.sqrt(np.log1p(scaled**2) * min(_INDEPENDENT_WINDOWS / len(scaled), 1))
        return np.r_[robust, values / _PRIOR_SPREADS]

    starts = (np.array([0, yaw_rad, 0]) for yaw_rad in np.radians(np.arange(-180, 180, 5)))
    values = least_squares(costs, min(starts, key=lambda values: np.square(costs(values)).sum())).x
    if turn(values)[1, 1] < math.cos(_MOST_TURN_RAD) or np.median(np.abs(misses(values))) > _MOST_MISS_RAD:
        raise RefusedFit(
            "the labels do not fit the sounds. Azimuth must be in degrees, 0 ahead and positive to the left, "
            "and the first channel must be the left ear",
        )
    return Mount(turn(values), float(1 + values[2]), robust_weights(misses(values), USUAL_MISS_RAD))
