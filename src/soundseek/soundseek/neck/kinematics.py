"""Pan turns left, then tilt looks up, then roll lowers the right ear. The axes meet between the ears."""

import itertools
import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from soundseek.geometry import angles_of

JOINTS = ("neck_pan", "neck_tilt", "neck_roll")
LINKS = ("neck_base", "neck_pan_link", "neck_tilt_link", "pinna_head")
LIMITS_RAD = np.array([2.44, 0.78, 0.52])  # to either side


def rotation_of(joints_rad: ArrayLike) -> Rotation:
    """From the head's frame to the neck's base, for joints (..., 3)."""
    return Rotation.from_euler("ZYX", np.multiply(joints_rad, [1, -1, 1]))


def facing(direction: np.ndarray, limits_rad: np.ndarray = LIMITS_RAD) -> np.ndarray:
    """The joints that look along a vector in the base's frame with level ears, or as near as they can."""
    return np.clip([*map(float, angles_of(direction)), 0.0], -limits_rad, limits_rad)


def sweep(limits_rad: np.ndarray = LIMITS_RAD) -> np.ndarray:
    """The paper's 125 poses: each joint's range in five steps."""
    return np.array(list(itertools.product(np.linspace(-1, 1, 5), repeat=3))) * limits_rad


def paper_angles(directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The paper's alpha, from the left ear's axis, and beta, from straight up, for unit vectors (..., 3)."""
    return np.arccos(directions[..., 1].clip(-1, 1)), np.arccos(directions[..., 2].clip(-1, 1))


def from_paper_angles(alpha_rad: float, beta_rad: float, ahead: bool = True) -> np.ndarray:
    """Both are direction cosines, which leave front and back open. Where they clash, alpha is kept."""
    y = math.cos(alpha_rad)
    reach = math.sqrt(1 - y * y)
    z = min(max(math.cos(beta_rad), -reach), reach)
    return np.array([math.sqrt(max(1 - y * y - z * z, 0)) * (1 if ahead else -1), y, z])
