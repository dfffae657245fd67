"""A family of heads that needs no file: a rigid sphere behind each ear, and a pinna on it."""

import math

import numpy as np
from scipy.special import eval_legendre, spherical_jn, spherical_yn

from soundseek.geometry import unit_vectors
from soundseek_sim.heads.head import DIRECTIONS, FREQUENCIES_HZ, MIRRORED, Head, delayed, tabled_head
from soundseek_sim.materials import SPEED_OF_SOUND_M_S


def parametric_head(
    spacing_m: float = 0.175,
    shadow_m: float | None = None,
    ear_azimuth_rad: float = math.radians(96),
    pinna_db: float = 4.0,
    notch_hz: float = 7800.0,
) -> Head:
    """By default, an adult's head.

    `shadow_m` is the diameter of the body behind each ear: the spacing for a whole head, and about 0.07 for
    the discs of a 3Dio. `pinna_db` is how much the pinna favours highs from ahead, and `notch_hz` is its
    notch for a level source, which rises with elevation.
    """
    radius_m = (shadow_m or spacing_m) / 2
    cosines = np.clip(DIRECTIONS @ unit_vectors(ear_azimuth_rad, 0), -1, 1)
    creep_s = (
        radius_m / SPEED_OF_SOUND_M_S * np.where(cosines > 0, -cosines, np.arccos(cosines) - math.pi / 2)
    )
    left = delayed(_sphere(radius_m, cosines), -creep_s) * _pinna(pinna_db, notch_hz)
    delays_s = creep_s - (spacing_m / 2 - radius_m) * DIRECTIONS[:, 1] / SPEED_OF_SOUND_M_S
    both = [np.stack([ear, ear[MIRRORED]], axis=1) for ear in (left, delays_s)]
    return tabled_head(f"parametric-{spacing_m:.3f}", both[0], both[1], spacing_m)


def _sphere(radius_m: float, cosines: np.ndarray) -> np.ndarray:
    """Rayleigh's series for the pressure on a rigid sphere in a plane wave."""
    size = math.tau * np.maximum(FREQUENCIES_HZ, 20) * radius_m / SPEED_OF_SOUND_M_S
    orders = np.arange(int(size[-1]) + 12)
    order = orders[:, None]
    slope = spherical_jn(order, size, derivative=True) - 1j * spherical_yn(order, size, derivative=True)
    return eval_legendre(orders, cosines[:, None]) @ (1j ** (order - 1) * (2 * order + 1) / (slope * size**2))


def _pinna(pinna_db: float, notch_hz: float) -> np.ndarray:
    """The left pinna's gains. The flap shades what is behind it, and the concha's echo cuts a notch."""
    ahead, _, up = DIRECTIONS.T[..., None]
    octaves = np.log2(np.maximum(FREQUENCIES_HZ, 1) / notch_hz)
    facing = DIRECTIONS @ unit_vectors(math.radians(40), 0.2)
    shade_db = pinna_db * facing[:, None] * np.interp(octaves, [-2.2, -0.8, 0, 0.8], [0, 1.2, 0.7, 1.4])
    centre = 0.45 * up + 0.1 * (1 - ahead)
    notch_db = 3 * pinna_db * np.clip(1 - up, 0, 1) * np.exp(-(((octaves - centre) / 0.14) ** 2))
    return 10 ** ((shade_db - notch_db) / 20)
