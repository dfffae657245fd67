"""Where a sound comes from, and how it spreads."""

import math
from typing import NamedTuple

import numpy as np

from soundseek.errors import InputError
from soundseek_sim.scenes.scene import Scene

# The share of a cardioid's cosine in each octave: talkers and loudspeakers beam only their highs.
_BEAMING = np.array([0.05, 0.1, 0.17, 0.25, 0.33, 0.4, 0.44, 0.46])
_OFF_A_SURFACE_M = 0.02
# Where to look for open air round a source: far enough to see out from under a scanned table.
_ROUND_M = np.concatenate([step * np.indices((7, 7)).reshape(2, -1).T - 3 * step for step in (0.05, 0.4)])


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
        cosine = directions[:, 0] * math.cos(self.yaw_rad) + directions[:, 1] * math.sin(self.yaw_rad)
        return (1 - share + share * cosine[:, None]) ** 2 / ((1 - share) ** 2 + share**2 / 3)


def in_the_open(scene: Scene, source: Source) -> Source:
    """The source, lifted off any surface that it lies on. One in a wall or outside would be silent."""
    xy_m, subject = source.xyz_m[:2], "the source at ({:g}, {:g}, {:g})".format(*source[:3])
    if not np.isfinite(source).all():
        raise InputError(subject, "its numbers must be finite")
    if not 0 <= source.z_m <= scene.ceiling_m + _OFF_A_SURFACE_M:
        raise InputError(subject, f"it is not between the floor and the ceiling, at {scene.ceiling_m:g} m")
    z_m = min(max(source.z_m, _OFF_A_SURFACE_M), scene.ceiling_m - _OFF_A_SURFACE_M)
    top_m = float(scene.top_m[scene.grid.cells_of(xy_m)])
    if abs(z_m - top_m) < _OFF_A_SURFACE_M:
        z_m = top_m + _OFF_A_SURFACE_M
    if top_m < z_m:
        return source._replace(z_m=z_m)
    # The floor's cells are too coarse to tell a source on a wall's face from one inside it. Rays can.
    cells = scene.grid.cells_of(xy_m + _ROUND_M)
    ways_m = scene.grid.centres_of(*cells)[scene.top_m[cells] < z_m] - xy_m
    for way_m in sorted(ways_m, key=np.linalg.norm):
        x_m, y_m = (xy_m + _OFF_A_SURFACE_M * way_m / np.linalg.norm(way_m)).tolist()
        if scene.in_sight((x_m, y_m, z_m), (*(xy_m + way_m), z_m)):
            return source._replace(x_m=x_m, y_m=y_m, z_m=z_m)
    if top_m < np.inf:
        raise InputError(subject, f"it is inside furniture of {scene.name}, whose top is at {top_m:.2f} m")
    raise InputError(subject, f"it is in a wall of {scene.name}, or outside it")
