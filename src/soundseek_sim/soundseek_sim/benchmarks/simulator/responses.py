"""Like for like: one two-channel response at a new pose, and one step of an environment."""

import math
import time
from collections.abc import Callable

import numpy as np
import pyroomacoustics as pra
import shapely

from soundseek.geometry import Pose
from soundseek.hearing.features import RATE_HZ
from soundseek_sim.acoustics import EAR_HEIGHT_M, Source, trace
from soundseek_sim.acoustics.engine import RAYS
from soundseek_sim.heads import Head
from soundseek_sim.materials import OCTAVES_HZ, PANELLING, Finish, Material
from soundseek_sim.scenes.plan import DEFAULT_CEILING_M, raise_plan
from soundseek_sim.soundscape import WINDOW_SAMPLES, play_looped

# An L-shaped room, since pyroomacoustics cannot model doors.
_CORNERS_M = np.array([[0, 0], [8, 0], [8, 4], [4, 4], [4, 7], [0, 7]], float)
_SOURCE = Source(6.5, 2, 1.0)
_POSES = 20


def response_speeds(head: Head, sound: np.ndarray, rng: np.random.Generator) -> dict[str, dict[str, float]]:
    """For each simulator: milliseconds a response, and steps (response, audio and depth) a second."""
    scene = raise_plan("L", shapely.Polygon(_CORNERS_M), finish=Finish(PANELLING, PANELLING, (PANELLING,)))
    poses = [Pose(*row) for row in rng.uniform([0.5, 0.5, -math.pi], [3.5, 6.5, math.pi], (_POSES + 1, 3))]
    ours, engine = trace(scene, _SOURCE), trace(scene, _SOURCE, backend="soundspaces")
    simulators: dict[str, Callable[[Pose], np.ndarray]] = {
        "builtin": lambda pose: ours.response(pose, head),
        "soundspaces": lambda pose: engine.response(pose, head),
        "pyroomacoustics": lambda pose: _pyroomacoustics(pose, PANELLING, head.spacing_m),
    }
    speeds = {}
    for name, respond in simulators.items():
        respond(poses[0])
        start_s = time.process_time()
        responses = [respond(pose) for pose in poses[1:]]
        response_s = time.process_time() - start_s
        for pose, response in zip(poses[1:], responses, strict=True):
            play_looped(sound, response, 0, WINDOW_SAMPLES)
            scene.depth(pose)
        step_s = time.process_time() - start_s
        speeds[name] = {
            "response_ms": round(1000 * response_s / _POSES, 2),
            "steps_per_s": round(_POSES / step_s, 1),
        }
    return speeds


def _pyroomacoustics(pose: Pose, surface: Material, spacing_m: float) -> np.ndarray:
    """Images to the second order, as ours, and as many rays as the engine. Its microphones have no head."""
    bands = (
        {"coeffs": values[:7].tolist(), "center_freqs": OCTAVES_HZ[:7].tolist()} for values in surface[1:]
    )
    material = pra.Material(*bands)
    room = pra.Room.from_corners(
        _CORNERS_M.T, fs=RATE_HZ, max_order=2, materials=material, air_absorption=True
    )
    room.extrude(DEFAULT_CEILING_M, materials=material)
    room.set_ray_tracing(n_rays=RAYS, time_thres=1.0)
    room.add_source(_SOURCE.xyz_m)
    ears_m = pose.to_world([[0, spacing_m / 2], [0, -spacing_m / 2]])
    room.add_microphone_array(np.c_[ears_m, [EAR_HEIGHT_M] * 2].T)
    room.compute_rir()
    length = min(len(ear[0]) for ear in room.rir)
    return np.array([ear[0][:length] for ear in room.rir], np.float32)
