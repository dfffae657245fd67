"""What the paper compares its own method with. None of these can tell when it has arrived."""

import dataclasses
import math

import numpy as np

from soundseek.estimate import AZIMUTHS_RAD, ELEVATIONS_RAD, Estimate
from soundseek.hearing import level_db_of, nothing_heard
from soundseek.hearing.features import BIN_CENTRES_HZ, in_band, spectrogram
from soundseek.observation import Observation, PlacedEstimate
from soundseek.orders import Command, DriveState, GoTo, Turn
from soundseek.planning.driving import STEP_M, STEP_RAD
from soundseek.policies import Policy
from soundseek.policies.afp import AfpPolicy
from soundseek_sim.materials import SPEED_OF_SOUND_M_S

_WAYPOINT_M = 2.0  # as far as the field reaches
_HEAD_RADIUS_M = 0.0875
_BEAM_BAND_HZ = (100.0, 8000.0)


class RandomPolicy(Policy):
    """Forward, left or right, with equal odds."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        self._rng = np.random.default_rng(seed)

    def decide(self, observation: Observation) -> Command | None:
        if observation.drive is DriveState.BUSY:
            return None
        side = self._rng.integers(-1, 2)
        return Turn(side * STEP_RAD) if side else GoTo(*observation.pose.to_world((STEP_M, 0)))


class DirectionPolicy(AfpPolicy):
    """The paper's waypoint planner, with each waypoint along the bearing heard."""

    def peak_xy_m(self, placed: PlacedEstimate) -> np.ndarray:
        azimuth_rad = placed.estimate.azimuth_rad
        return _WAYPOINT_M * np.array([math.cos(azimuth_rad), math.sin(azimuth_rad)])


def beamform(window: np.ndarray, time_s: float) -> Estimate:
    """The bearing with the most steered power (SRP-PHAT), by Woodworth's delays round a sphere.

    Two microphones have the same delays ahead and behind, so the answer is always ahead.
    """
    left, right = spectrogram(window)
    cross = (left * right.conj()).sum(axis=0)
    inside = in_band(_BEAM_BAND_HZ)
    delays_s = _HEAD_RADIUS_M / SPEED_OF_SOUND_M_S * (AZIMUTHS_RAD + np.sin(AZIMUTHS_RAD))
    steering = np.exp(1j * (np.angle(cross[inside]) - math.tau * np.outer(delays_s, BIN_CENTRES_HZ[inside])))
    power = np.where(np.cos(AZIMUTHS_RAD) > -1e-9, steering.real.sum(axis=1), -np.inf)
    bearings = np.outer(power == power.max(), ELEVATIONS_RAD == 0).astype(float)
    blank = nothing_heard(time_s, level_db_of(window), _BEAM_BAND_HZ)
    return dataclasses.replace(blank, heard=True, bearings=bearings / bearings.sum())
