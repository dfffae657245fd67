"""The SoundSpaces 2.0 engine behind the same interface, as an independent judge.

It is licensed for non-commercial use, so no shipped weight or constant comes from it.
"""

import json
import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np  # before the engine, which otherwise puts its own C++ runtime in everyone's way
import rlr_audio_propagation as rlr
import shapely
import sofar
import soxr
from scipy import fft

from soundseek.errors import InputError
from soundseek.geometry import Pose, angles_of
from soundseek.hearing.features import RATE_HZ
from soundseek_sim.acoustics.arrivals import to_db
from soundseek_sim.acoustics.gather import LEVEL_BANDS
from soundseek_sim.acoustics.source import Source
from soundseek_sim.acoustics.synthesis import LATENCY_SAMPLES, Parts
from soundseek_sim.heads import Head
from soundseek_sim.heads.head import DIRECTIONS, delayed
from soundseek_sim.materials import AIR_DB_PER_M, OCTAVES_HZ, SPEED_OF_SOUND_M_S, Finish, material
from soundseek_sim.scenes.plan import raise_plan
from soundseek_sim.scenes.scene import Scene

# As in SoundSpaces' own navigation task.
RAYS, RAY_DEPTH = 500, 200
# The engine has y up and -z ahead.
_TO_ENGINE = np.array([[0, 0, -1], [-1, 0, 0], [0, 1, 0]], float)


class EngineAcoustics:
    def __init__(self, scene: Scene, source: Source, ear_height_m: float, rate_hz: int = RATE_HZ) -> None:
        if source.directivity:
            raise InputError("soundspaces", "its sources have no directivity")
        self.source = source
        self._scene, self._ear_height_m, self._rate_hz = scene, ear_height_m, rate_hz
        self._listeners: dict[Head | None, _Listener] = {}

    def response(self, pose: Pose, head: Head | None) -> np.ndarray:
        """With no head, the one channel of a bare microphone."""
        if head not in self._listeners:
            self._listeners[head] = _Listener(self._scene, self.source, head, self._rate_hz)
        return self._listeners[head].hear(pose, self._ear_height_m) / _gain_at_1_m(head, self._rate_hz)

    def follow(self, head: Head) -> Callable[[Pose], Parts]:
        no_tail = np.zeros((2, 1), np.float32)
        return lru_cache(1)(lambda pose: Parts(self.response(pose, head), no_tail))

    def levels_db(self, xy_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        responses = (self.response(Pose(*xy), None)[0] for xy in xy_m.reshape(-1, 2))
        energy_db, peak_db = self.levels_of(responses).reshape(2, *xy_m.shape[:-1])
        return energy_db, peak_db

    def levels_of(self, responses: Iterable[np.ndarray]) -> np.ndarray:
        """Both labels for a bare microphone's responses, as (2, n)."""
        return to_db(
            np.transpose([(_level(one, self._rate_hz), np.abs(one).max() ** 2) for one in responses])
        )


class _Listener:
    def __init__(self, scene: Scene, source: Source, head: Head | None, rate_hz: int) -> None:
        config = rlr.Config()
        config.sample_rate, config.max_ir_length, config.temporal_coherence = rate_hz, 1.0, False
        config.indirect_ray_count, config.indirect_ray_depth, config.thread_count = RAYS, RAY_DEPTH, 1
        with _hushed():
            self._context = context = rlr.Context(config)
        layouts = rlr.ChannelLayoutType
        context.add_listener(
            rlr.ChannelLayout(layouts.Binaural, 2) if head else rlr.ChannelLayout(layouts.Mono, 1)
        )
        context.add_source()
        context.set_source_position(0, (source.xyz_m @ _TO_ENGINE).tolist())
        with TemporaryDirectory() as folder:
            materials = Path(folder, "materials.json")
            materials.write_text(_material_database(scene))
            context.set_material_database_json(str(materials))
            if head:
                sofa = Path(folder, "head.sofa")
                sofa.write_bytes(_as_sofa(head, rate_hz))
                context.set_listener_hrtf(0, str(sofa))
        vertices_m, corners = np.unique(scene.triangles_m.reshape(-1, 3), axis=0, return_inverse=True)
        context.add_object()
        context.add_mesh_vertices((vertices_m @ _TO_ENGINE).ravel().tolist())
        for index in np.unique(scene.surfaces):
            context.add_mesh_indices(
                corners.reshape(-1, 3)[scene.surfaces == index].ravel().tolist(), 3, f"m{index}m"
            )
        context.finalize_object_mesh(0)

    def hear(self, pose: Pose, height_m: float) -> np.ndarray:
        half_rad = pose.yaw_rad / 2
        self._context.set_listener_position(0, (np.r_[pose.xy_m, height_m] @ _TO_ENGINE).tolist())
        self._context.set_listener_orientation_quaternion(0, [math.cos(half_rad), 0, math.sin(half_rad), 0])
        self._context.simulate()
        return np.pad(
            np.array(self._context.get_listener_source_audio(0, 0), np.float32, ndmin=2), [(0, 0), (0, 1)]
        )


@contextmanager
def _hushed() -> Iterator[None]:
    """The engine greets on standard output, where only results may go."""
    sys.stdout.flush()
    saved = os.dup(1)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 1)
        yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)


def _material_database(scene: Scene) -> str:
    def curve(values: np.ndarray) -> list[float]:
        return np.column_stack([OCTAVES_HZ, values]).ravel().tolist()

    shared = {
        "transmission": curve(0 * OCTAVES_HZ),
        "damping": curve(AIR_DB_PER_M),
        "speed": SPEED_OF_SOUND_M_S,
        "density": 1.2,
    }
    entries = [
        {
            "name": m.name,
            "labels": [f"m{index}m"],
            "absorption": curve(m.absorption),
            "scattering": curve(m.scattering),
        }
        for index, m in enumerate(scene.materials)
    ]
    return json.dumps({"materials": [entry | shared for entry in entries]})


@lru_cache(4)
def _as_sofa(head: Head, rate_hz: int = RATE_HZ) -> bytes:
    """The engine ignores a SOFA file's delays, so they go into the responses."""
    # Directions that crowd at the poles would outweigh the rest in the engine's fit.
    azimuths, elevations = angles_of(DIRECTIONS)
    kept = np.arange(len(DIRECTIONS)) % 72 % np.minimum(np.rint(1 / (np.cos(elevations) + 1e-9)), 72) == 0
    sofa = sofar.Sofa("SimpleFreeFieldHRIR")
    responses = fft.irfft(delayed(head.aligned[kept], head.delays_s[kept] + LATENCY_SAMPLES / RATE_HZ))
    # The engine crashes on a head whose rate is not its own.
    columns = soxr.resample(responses.reshape(-1, responses.shape[2]).T, RATE_HZ, rate_hz)
    sofa.Data_IR, sofa.Data_SamplingRate = columns.T.reshape(len(responses), 2, -1), rate_hz
    sofa.SourcePosition = np.c_[
        np.degrees(azimuths[kept]) % 360, np.degrees(elevations[kept]), np.ones(kept.sum())
    ]
    with TemporaryDirectory() as folder:
        sofar.write_sofa(str(Path(folder, "head.sofa")), sofa, compression=0)
        return Path(folder, "head.sofa").read_bytes()


@lru_cache(8)
def _gain_at_1_m(head: Head | None, rate_hz: int) -> np.float32:
    """The engine's own unit, from a room that reflects nothing."""
    foam = material("foam", [1.0], [0.0])
    scene = raise_plan("anechoic", shapely.box(-3, -3, 3, 3), finish=Finish(foam, foam, (foam,)))
    listener = _Listener(scene, Source(1, 0, 1.3), head, rate_hz)
    ears = [ear for turn in range(4) for ear in listener.hear(Pose(0, 0, turn * math.pi / 2), 1.3)]
    return np.float32(math.sqrt(np.mean([_level(ear, rate_hz) for ear in ears])))


def _level(response: np.ndarray, rate_hz: int) -> float:
    """The energy as the built-in label defines it: the mean of the octaves."""
    size = fft.next_fast_len(max(len(response), rate_hz // 4), real=True)
    power = np.abs(fft.rfft(response, size)) ** 2
    edges = (np.outer(OCTAVES_HZ[:LEVEL_BANDS], [2**-0.5, 2**0.5]) * size / rate_hz).astype(int)
    return float(np.mean([power[low:high].mean() for low, high in edges]))
