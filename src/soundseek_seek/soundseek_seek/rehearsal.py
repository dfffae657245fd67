"""A policy's first decisions compile its code. During a seek, that pause would pass for a lost node."""

import numpy as np

from soundseek.estimate import AZIMUTHS_RAD, DISTANCES_M, ELEVATIONS_RAD, FIELD_POINTS_M, Estimate
from soundseek.geometry import Pose
from soundseek.observation import Observation, PlacedEstimate
from soundseek.orders import DriveState
from soundseek.planning.occupancy import OccupancyMap
from soundseek.policies import Policy


def rehearse(policy: Policy) -> None:
    """Let a policy that will be thrown away decide on a sound from ahead."""
    bearings = np.exp(5 * np.cos(AZIMUTHS_RAD)[:, None] * np.cos(ELEVATIONS_RAD))
    distances = np.full(len(DISTANCES_M), 1 / len(DISTANCES_M))
    pose = Pose(0.0, 0.0)
    for time_s in range(1, 5):
        estimate = Estimate(
            time_s, True, -30.0, FIELD_POINTS_M[..., 0], bearings / bearings.sum(), distances, (0, 16_000)
        )
        placed = PlacedEstimate(estimate, pose)
        policy.decide(Observation(time_s, pose, OccupancyMap.empty(), DriveState.DONE, placed))
