"""Heads that nobody measured, so that a model meets more of them than there are files."""

import math
from collections.abc import Sequence

import numpy as np

from soundseek_sim.heads.head import (
    DIRECTIONS,
    FREQUENCIES_HZ,
    MIRRORED,
    Head,
    delayed,
    diffuse_power,
    tabled_head,
)
from soundseek_sim.heads.parametric import parametric_head
from soundseek_sim.sounds import random_colour

_MEDIAN_PLANE = np.abs(DIRECTIONS[:, 1]) < 0.2
# The share of random heads of each kind. The shipped weights were trained with these.
_MEASURED_SHARE = 0.8
_SYMMETRIC_SHARE = 0.45  # of the measured ones
_LOW_DELAY_ONLY_SHARE = 0.05


def random_head(rng: np.random.Generator, measured: Sequence[Head]) -> Head:
    """One of the parametric family, or a blend of measured heads, on microphones of its own."""
    if measured and rng.random() < _MEASURED_SHARE:
        first, second = (measured[index] for index in rng.integers(len(measured), size=2))
        aligned, delays_s = _blend(first, second, rng.choice([0, rng.uniform(0, 0.5)]))
        # The measured heads are mostly people, who are asymmetric. Artificial heads are nearly symmetric.
        if rng.random() < _SYMMETRIC_SHARE:
            mirror = Head("mirror", aligned[MIRRORED, ::-1], delays_s[MIRRORED, ::-1])
            aligned, delays_s = _symmetric(Head("blend", aligned, delays_s), mirror, int(rng.integers(2)))
        size = float(np.clip(rng.normal(1.02, 0.04), 0.88, 1.12))
        aligned, delays_s = _stretched(aligned, size * rng.uniform(0.92, 1.08)), delays_s * size
        # A subject who sat askew would teach a wrong straight ahead.
        delays_s = delays_s - delays_s[_MEDIAN_PLANE].mean(axis=0)
        # Equalise for diffuse sound, by a random amount.
        aligned = aligned / (diffuse_power(aligned) + 1e-3).astype(np.float32) ** np.float32(
            rng.uniform(0.1, 0.5)
        )
        spacing_m = 0.17 * size
    else:
        head = _random_parametric(rng)
        aligned, delays_s, spacing_m = head.aligned, head.delays_s, head.spacing_m
    if rng.random() < _LOW_DELAY_ONLY_SHARE:
        # Renderers on spherical harmonics keep the delay only at low frequencies.
        knee_hz = rng.uniform(700, 1500)
        lag = np.exp(-1j * math.tau * np.minimum(FREQUENCIES_HZ, knee_hz) * delays_s[..., None])
        aligned, delays_s = np.abs(aligned) * lag, delays_s * 0
    common = random_colour(rng, FREQUENCIES_HZ, 2)
    microphones = np.stack([common * random_colour(rng, FREQUENCIES_HZ, 0.6) for _ in range(2)])
    return tabled_head("random", aligned * delayed(microphones, rng.normal(0, 3e-6, 2)), delays_s, spacing_m)


def _random_parametric(rng: np.random.Generator) -> Head:
    kind = rng.choice(["whole", "discs", "printed"], p=[0.55, 0.3, 0.15])
    spacing_m = rng.uniform(0.12, 0.16) if kind == "printed" else rng.uniform(0.16, 0.19)
    return parametric_head(
        spacing_m,
        shadow_m=rng.uniform(0.05, 0.09) if kind == "discs" else None,
        ear_azimuth_rad=math.radians(rng.uniform(88, 102)),
        pinna_db=rng.uniform(2.5, 6),
        notch_hz=rng.uniform(6500, 9500),
    )


def _blend(first: Head, second: Head, share: float) -> tuple[np.ndarray, np.ndarray]:
    gain = ((np.abs(second.aligned) + 1e-4) / (np.abs(first.aligned) + 1e-4)) ** np.float32(share)
    return first.aligned * gain, first.delays_s + share * (second.delays_s - first.delays_s)


def _symmetric(head: Head, mirror: Head, ear: int) -> tuple[np.ndarray, np.ndarray]:
    """A head with one ear of its own, and the mirror image of that ear."""
    own = np.arange(2) == ear
    return np.where(own[:, None], head.aligned, mirror.aligned), np.where(own, head.delays_s, mirror.delays_s)


def _stretched(aligned: np.ndarray, size: float) -> np.ndarray:
    """The spectra of ears that are `size` times as large."""
    below, part = np.divmod(np.minimum(np.arange(len(FREQUENCIES_HZ)) * size, len(FREQUENCIES_HZ) - 9), 1)
    below, part = below.astype(int), part.astype(np.float32)
    return aligned[..., below] * (1 - part) + aligned[..., below + 1] * part
