"""The built-in acoustics: trace once for a source, then look up any pose."""

import math
from collections.abc import Callable

import numpy as np

from soundseek.geometry import Pose, wrap_angle
from soundseek_sim.acoustics.arrivals import ARRIVALS, EARLY_COUNT, SILENT_DB, to_db
from soundseek_sim.acoustics.first_arrival import FirstArrivals
from soundseek_sim.acoustics.gather import LEVEL_BANDS, Reverberation
from soundseek_sim.acoustics.mirrors import Mirrors
from soundseek_sim.acoustics.rays import DEFAULT_RAYS, trace_rays
from soundseek_sim.acoustics.source import Source
from soundseek_sim.acoustics.synthesis import Early, Parts, late, pulses, synthesise
from soundseek_sim.heads import Head
from soundseek_sim.materials import OCTAVES_HZ
from soundseek_sim.scenes.scene import Scene

_HALF_SLAB_M = 0.6
# Gaussian noise that decays in about 0.1 s peaks at three deviations: 9 / 3200 of its energy in one sample.
_TAIL_PEAK_SHARE = 9 / 3200
# A moving head keeps its reflections for this far, and its tail for this much of a turn. Both are within
# what the rays resolve: they are counted up to 0.45 m from the head, in sectors of 30 degrees.
_KEPT_M, _KEPT_RAD = 0.35, math.radians(25)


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

    def follow(self, head: Head) -> Callable[[Pose], Parts]:
        return _Follower(self, head, self._seed)

    def first_arrival(self, xy_m: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """At listeners (n, 2): the first sound's path length, its direction, and its energy in octaves."""
        return self._first.at(self._at_ears(xy_m))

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


class _Follower:
    """The response along a head's way. The first arrival is exact at every pose.

    Finding the reflections and making the tail cost the most, so they are kept for a short way, over which
    each reflection still comes from its own image of the source. A head that stands hears all exactly.
    """

    def __init__(self, acoustics: TracedAcoustics, head: Head, seed: int) -> None:
        self._acoustics, self._head, self._seed = acoustics, head, seed
        self._pose = self._found_at = self._tail_at = Pose(math.inf, math.inf)
        self._parts: Parts

    def __call__(self, pose: Pose) -> Parts:
        standing, self._pose = pose == self._pose, pose
        if standing and pose == self._tail_at and pose[:2] == self._found_at[:2]:
            return self._parts
        moved_m = math.dist(pose[:2], self._found_at[:2])
        stale = moved_m > (0 if standing else _KEPT_M)
        if stale:
            self._arrivals = self._acoustics.arrivals(pose.xy_m[None])[0]
            self._early, self._found_at = Early.of(self._arrivals), pose
        if stale or standing or abs(wrap_angle(pose.yaw_rad - self._tail_at.yaw_rad)) > _KEPT_RAD:
            self._tail, self._tail_at = late(self._arrivals, pose, self._head, self._seed), pose
        early = self._early if stale or not moved_m else self._early_at(pose)
        self._parts = Parts(pulses(early, pose, self._head), self._tail)
        return self._parts

    def _early_at(self, pose: Pose) -> Early:
        kept = self._early
        images_m = kept.directions * kept.lengths_m[:, None]
        images_m[:, :2] -= pose.xy_m - self._found_at.xy_m
        lengths_m = np.sqrt((images_m**2).sum(axis=1))
        gains = kept.gains * (kept.lengths_m / lengths_m).astype(np.float32)[:, None]
        lengths_m[:1], images_m[:1], energy = self._acoustics.first_arrival(pose.xy_m[None])
        gains[:1] = np.sqrt(energy)
        return Early(lengths_m, images_m, gains)
