"""The built-in acoustics: trace once for a source, then look up any pose."""

import numpy as np

from soundseek.geometry import Pose
from soundseek_sim.acoustics.arrivals import ARRIVALS, EARLY_COUNT, SILENT_DB, to_db
from soundseek_sim.acoustics.first_arrival import FirstArrivals
from soundseek_sim.acoustics.gather import LEVEL_BANDS, Reverberation
from soundseek_sim.acoustics.mirrors import Mirrors
from soundseek_sim.acoustics.rays import DEFAULT_RAYS, trace_rays
from soundseek_sim.acoustics.source import Source
from soundseek_sim.acoustics.synthesis import synthesise
from soundseek_sim.heads import Head
from soundseek_sim.materials import OCTAVES_HZ
from soundseek_sim.scenes.scene import Scene

_HALF_SLAB_M = 0.6
# Gaussian noise that decays in about 0.1 s peaks at three deviations: 9 / 3200 of its energy in one sample.
_TAIL_PEAK_SHARE = 9 / 3200


class TracedAcoustics:
    def __init__(
        self, scene: Scene, source: Source, seed: int, ear_height_m: float, rays: int = DEFAULT_RAYS
    ) -> None:
        self.source = source
        self._air, self._ear_height_m, self._seed = scene.air, ear_height_m, seed
        heights_m = max(ear_height_m - _HALF_SLAB_M, 0), min(ear_height_m + _HALF_SLAB_M, scene.ceiling_m)
        self._first = FirstArrivals(scene, source)
        traced = trace_rays(scene, source, self._first.path_m, heights_m, rays, seed)
        self._mirrors = Mirrors(scene, source, traced.mirrors)
        self._reverberation = Reverberation(scene.air, traced.segments, heights_m, self._mirrors.keys)

    def response(self, pose: Pose, head: Head) -> np.ndarray:
        return synthesise(self.arrivals(pose.xy_m[None])[0], pose, head, self._seed)

    def levels_db(self, xy_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        points_m = self._at_ears(xy_m.reshape(-1, 2))
        cells = self._air.cells_of(points_m[:, :2])
        first = self._first.at(points_m)[2][:, :LEVEL_BANDS]
        reflected = self._reverberation.energy[cells]
        # A pulse's peak is its mean amplitude over frequency, so wide octaves count for more.
        first_peak = np.average(np.sqrt(first), axis=1, weights=OCTAVES_HZ[:LEVEL_BANDS]) ** 2
        peak = np.maximum.reduce(
            [first_peak, self._reverberation.loudest[cells], reflected * _TAIL_PEAK_SHARE]
        )
        return to_db(first.mean(axis=1) + reflected).reshape(xy_m.shape[:-1]), to_db(peak).reshape(
            xy_m.shape[:-1]
        )

    def path_m(self, xy_m: np.ndarray) -> np.ndarray:
        """The length along the floor of the sound's way to points (..., 2); infinite where there is none."""
        return self._first.path_m[self._air.cells_of(xy_m)]

    def arrivals(self, xy_m: np.ndarray) -> np.ndarray:
        """An ARRIVALS record for each of listeners (n, 2)."""
        points_m = self._at_ears(xy_m)
        first = self._first.at(points_m)
        point, *reflections = self._mirrors.at(points_m)
        order = np.lexsort([-reflections[2].sum(axis=1), point])
        rank = np.arange(len(order)) - np.searchsorted(point[order], point[order]) + 1
        order, rank = order[rank < EARLY_COUNT], rank[rank < EARLY_COUNT]

        records = np.zeros(len(xy_m), ARRIVALS)
        records["early_db"] = SILENT_DB
        for slots, (length_m, toward, energy) in (
            ((slice(None), 0), first),
            ((point[order], rank), [part[order] for part in reflections]),
        ):
            records["early_m"][slots], records["early_directions"][slots] = length_m, toward
            records["early_db"][slots] = to_db(energy)
        energy, records["tail_shares"] = self._reverberation.tails(
            np.ascontiguousarray(xy_m, float), first[0]
        )
        records["tail_db"] = to_db(energy)
        return records

    def _at_ears(self, xy_m: np.ndarray) -> np.ndarray:
        return np.column_stack([xy_m, np.full(len(xy_m), self._ear_height_m)])
