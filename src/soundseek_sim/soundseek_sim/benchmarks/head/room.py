"""A head on a neck in a room like Finger, Liu, Ruvolo and Movellan's: 8 x 8 m, with sources 2.5 m away."""

import math
from collections.abc import Sequence

import numpy as np
import shapely
from scipy.spatial.transform import Rotation

from soundseek.geometry import Pose, angles_of, unit_vectors
from soundseek.hearing.features import RATE_HZ
from soundseek_sim.acoustics import Source
from soundseek_sim.acoustics.builtin import TracedAcoustics
from soundseek_sim.acoustics.synthesis import synthesise
from soundseek_sim.benchmarks.hearing.clips import Response
from soundseek_sim.heads import Head
from soundseek_sim.scenes.plan import raise_plan

# Three azimuths at two heights 1 m apart, as azimuth and elevation.
LOUDSPEAKERS_DEG = [(azimuth, elevation) for azimuth in (5, 119, -131) for elevation in (-11.3, 11.3)]
_HEAD_M = np.array([3.8, 4.3, 1.3])
_DISTANCE_M = 2.5


class Place:
    """One source's place. Its `direction` is in the frame of the neck's base."""

    def __init__(self, azimuth_deg: float, elevation_deg: float) -> None:
        room = raise_plan("laboratory", shapely.box(0, 0, 8, 8), ceiling_m=3.0)
        self.direction = unit_vectors(math.radians(azimuth_deg), math.radians(elevation_deg))
        x_m, y_m, z_m = _HEAD_M + _DISTANCE_M * self.direction
        source = Source(x_m, y_m, z_m, math.radians(azimuth_deg + 180), 0.7)
        self._arrivals = TracedAcoustics(room, source, 0, _HEAD_M[2]).arrivals(_HEAD_M[None, :2])[0]

    def hear(
        self,
        rng: np.random.Generator,
        head: Head,
        turn: Rotation,
        sounds: Sequence[np.ndarray],
        snr_db: float = 30,
    ) -> np.ndarray:
        """A second of one of the sounds. The early arrivals turn with the head, and the tail only pans."""
        yaw_rad = float(angles_of(turn.apply([1, 0, 0]))[0])
        arrivals = self._arrivals.copy()
        untilt = Rotation.from_euler("z", yaw_rad) * turn.inv()
        arrivals["early_directions"] = untilt.apply(arrivals["early_directions"].astype(float))
        samples = synthesise(
            arrivals, Pose(_HEAD_M[0], _HEAD_M[1], yaw_rad), head, int(rng.integers(1 << 20))
        )
        return Response("", samples, RATE_HZ, 0, 0, 0).play(
            rng, sounds[int(rng.integers(len(sounds)))], snr_db
        )
