"""How one source sounds throughout a building."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from soundseek.errors import InputError
from soundseek.geometry import Pose
from soundseek.vision.camera import DEFAULT_HEIGHT_M
from soundseek_sim.acoustics.builtin import TracedAcoustics
from soundseek_sim.acoustics.source import Source, in_the_open
from soundseek_sim.acoustics.synthesis import Parts
from soundseek_sim.heads import Head
from soundseek_sim.scenes.scene import Scene

__all__ = ["Acoustics", "Parts", "Source", "trace"]

EAR_HEIGHT_M = DEFAULT_HEIGHT_M


class Acoustics(Protocol):
    """Responses and levels are relative to the free field 1 m from the source."""

    source: Source

    def response(self, pose: Pose, head: Head) -> np.ndarray:
        """The impulse responses of the left and right ear, as (2, n) at RATE_HZ."""

    def follow(self, head: Head) -> Callable[[Pose], Parts]:
        """A function that gives the response at each pose along one head's way."""

    def levels_db(self, xy_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """At points (..., 2): the response's energy, and its peak amplitude, which is the paper's label."""


def trace(
    scene: Scene, source: Source, seed: int = 0, backend: str = "builtin", ear_height_m: float = EAR_HEIGHT_M
) -> Acoustics:
    source = in_the_open(scene, source)
    if backend == "builtin":
        return TracedAcoustics(scene, source, seed, ear_height_m)
    if backend == "soundspaces":
        from soundseek_sim.acoustics.engine import EngineAcoustics

        return EngineAcoustics(scene, source, ear_height_m)
    raise InputError(backend, "no such acoustics; choose builtin or soundspaces")
