"""Binaural responses of generated buildings, through which the label network's sounds are played."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import fft

from soundseek.geometry import Pose, angles_of, lateral_angle
from soundseek_sim.acoustics import EAR_HEIGHT_M, Source
from soundseek_sim.acoustics.builtin import TracedAcoustics
from soundseek_sim.acoustics.synthesis import synthesise
from soundseek_sim.heads import load_head
from soundseek_sim.heads.variation import random_head
from soundseek_sim.samples import standing_room
from soundseek_sim.scenes import generate_scene
from soundseek_sim.training.labels.signals import Rng
from soundseek_sim.training.noises import Noises

ECHO_SAMPLES, TRANSFORM_SAMPLES = 16000, 48000  # at Hearing's rate
_PLACES = 20
_DISTANCES_M, _DISTANCE_ODDS = [0.5, 1.2, 3.0, 7.0], [0.2, 1.5, 1.5, 0.2]
_UNSEEN_ODDS = 0.15  # of a place out of the source's sight, where one in sight has 1
_WETTER_DB = (-2.0, 3.5)  # the mean and the spread of a gain on the echoes, since real rooms vary more


class Place(NamedTuple):
    lateral_rad: float
    response: np.ndarray  # the two ears' spectra, of TRANSFORM_SAMPLES


class Room(NamedTuple):
    """Places that share a building and a head, and the noise that this head picks up."""

    places: list[Place]
    noises: Noises


def random_room(rng: Rng, head_files: Sequence[Path]) -> Room:
    chosen = rng.integers(len(head_files), size=2) if head_files else ()
    head = random_head(rng, [load_head(head_files[index]) for index in chosen])
    scene = generate_scene(int(rng.integers(1 << 32)), "train")
    points_m = standing_room(scene)
    x_m, y_m = rng.choice(points_m)
    source = Source(x_m, y_m, rng.uniform(0.5, 1.8))
    acoustics = TracedAcoustics(scene, source, int(rng.integers(1 << 20)), EAR_HEIGHT_M)
    seen = scene.in_sight(np.c_[points_m, np.full(len(points_m), EAR_HEIGHT_M)], source.xyz_m)
    odds = np.interp(acoustics.path_m(points_m), _DISTANCES_M, _DISTANCE_ODDS, right=0)
    odds *= np.where(seen, 1, _UNSEEN_ODDS)
    places = []
    # One source is traced and heard from many points, which is far cheaper than the other way round.
    for arrivals in acoustics.arrivals(rng.choice(points_m, _PLACES, p=odds / odds.sum())):
        wetter_db, yaw_rad = rng.normal(*_WETTER_DB), rng.uniform(-math.pi, math.pi)
        arrivals["tail_db"] += wetter_db
        arrivals["early_db"][1:] += wetter_db
        response = synthesise(arrivals, Pose(0, 0, yaw_rad), head, int(rng.integers(1 << 20)))
        azimuth_rad, elevation_rad = angles_of(arrivals["early_directions"][0].astype(float))
        lateral_rad = float(lateral_angle(azimuth_rad - yaw_rad, elevation_rad))
        places.append(Place(lateral_rad, fft.rfft(response[:, :ECHO_SAMPLES], TRANSFORM_SAMPLES)))
    return Room(places, Noises(rng, head, ()))
