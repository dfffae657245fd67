"""Where a sound comes from, and how it spreads."""

from typing import NamedTuple

import numpy as np

from soundseek.geometry import unit_vectors

# The share of a cardioid's cosine in each octave: talkers and loudspeakers beam only their highs.
_BEAMING = np.array([0.05, 0.1, 0.17, 0.25, 0.33, 0.4, 0.44, 0.46])


class Source(NamedTuple):
    x_m: float
    y_m: float
    z_m: float
    yaw_rad: float = 0.0
    directivity: float = 0.0  # 0 is the same all round; 1 is 6 dB down behind at 1 kHz and 18 dB at 8 kHz

    @property
    def xyz_m(self) -> np.ndarray:
        return np.array(self[:3], float)

    def gains(self, directions: np.ndarray) -> np.ndarray:
        """The energy sent along unit vectors (n, 3), as (n, octaves). Its mean over the sphere is 1."""
        share = self.directivity * _BEAMING
        cosine = directions @ unit_vectors(self.yaw_rad, 0)
        return (1 - share + share * cosine[:, None]) ** 2 / ((1 - share) ** 2 + share**2 / 3)
