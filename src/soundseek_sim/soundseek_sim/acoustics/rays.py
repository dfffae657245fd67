"""Follow rays of energy from a source until they fade, and keep what passes at the height of the ears."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from soundseek.geometry import unit_vectors
from soundseek_sim.acoustics.arrivals import TAIL_EDGES, TAIL_STEP_S
from soundseek_sim.acoustics.source import Source
from soundseek_sim.materials import AIR_DB_PER_M, OCTAVES_HZ, SPEED_OF_SOUND_M_S
from soundseek_sim.scenes.scene import Scene

DEFAULT_RAYS = 7000
MIRROR_ORDER = 2
LIFT_M = 1e-3  # off a surface, so that a ray does not hit it again
_LONGEST_M = TAIL_EDGES[-1] * TAIL_STEP_S * SPEED_OF_SOUND_M_S
_ESCAPE_M = 30.0
_FADED = 1e-5
_MOST_BOUNCES = 200
_FARTHEST_ZONE = 30

# The columns of a ray. MIRROR names the planes of an early reflection that never scattered, and is else 0.
# SPECULAR is the energy of such a wave front, however late, were it 1 m from its image.
X, Y, Z, DX, DY, DZ, TRAVELLED_M, MIRROR, SPECULAR, LENGTH_M, ENERGY = range(11)
_COLUMNS = ENERGY + len(OCTAVES_HZ)


class Rays(NamedTuple):
    segments: np.ndarray  # a ray's columns, for each reflected leg's part between the two heights
    mirrors: np.ndarray  # the MIRROR of every early reflection, whatever its height


def trace_rays(
    scene: Scene, source: Source, path_m: np.ndarray, heights_m: tuple[float, float], count: int, seed: int
) -> Rays:
    rng = np.random.default_rng(seed)
    order = np.arange(count) + 0.5
    directions = unit_vectors(
        order * math.pi * (3 - 5**0.5) + rng.random() * math.tau, np.arcsin(1 - 2 * order / count)
    )
    rays = np.zeros((count, _COLUMNS))
    rays[:, X:DX], rays[:, DX:TRAVELLED_M] = source.xyz_m, directions
    rays[:, ENERGY:] = source.gains(directions) * 4 * math.pi / count
    rays[:, SPECULAR] = source.gains(directions).mean(axis=1)

    reflecting = np.array([1 - material.absorption for material in scene.materials])
    scattering = np.array([material.scattering for material in scene.materials])
    air = scene.air
    zones = np.minimum(path_m[air.nearest], _FARTHEST_ZONE).astype(np.uint8)
    origin_m = np.array(air.grid[:2])
    segments, mirrors = [np.zeros((0, _COLUMNS))], [np.zeros(0)]
    for bounce in range(_MOST_BOUNCES):
        lengths_m, hits = scene.cast(rays[:, X:DX], rays[:, DX:TRAVELLED_M])
        if bounce:
            segments.append(_between(rays, lengths_m, *heights_m))
        chance = rng.random((len(rays), 3))
        rays = _reflect(
            rays,
            lengths_m,
            hits,
            scene.normals,
            scene.planes,
            scene.surfaces,
            reflecting,
            scattering,
            chance,
            bounce,
        )
        if bounce < MIRROR_ORDER:
            mirrors.append(rays[:, MIRROR].copy())
        else:
            # Late sound is smooth, and needs fewer rays.
            wanted = count * (0.12 + 0.88 * 0.93**bounce)
            rays = _balance(rays, zones, origin_m, air.grid.resolution_m, wanted, rng.random())
        if not len(rays):
            break
    return Rays(np.concatenate(segments), np.concatenate(mirrors).astype(np.int64))


@njit(cache=True, fastmath=True)
def _between(rays: np.ndarray, lengths_m: np.ndarray, low_m: float, high_m: float) -> np.ndarray:
    segments, count = np.empty(rays.shape), 0
    for i in range(len(rays)):
        rise = rays[i, DZ] if rays[i, DZ] != 0 else 1e-9
        a, b = (low_m - rays[i, Z]) / rise, (high_m - rays[i, Z]) / rise
        start, end = max(min(a, b), 0.0), min(max(a, b), lengths_m[i] if lengths_m[i] < 1e6 else _ESCAPE_M)
        if end > start:
            for column in range(_COLUMNS):
                segments[count, column] = rays[i, column]
            for axis in range(3):
                segments[count, X + axis] += start * rays[i, DX + axis]
            segments[count, TRAVELLED_M] += start
            segments[count, LENGTH_M] = end - start
            count += 1
    return segments[:count]


@njit(cache=True, fastmath=True)
def _reflect(
    rays: np.ndarray,
    lengths_m: np.ndarray,
    hits: np.ndarray,
    normals: np.ndarray,
    planes: np.ndarray,
    surfaces: np.ndarray,
    reflecting: np.ndarray,
    scattering: np.ndarray,
    chance: np.ndarray,
    bounce: int,
) -> np.ndarray:
    """Move each ray to its hit and turn it, in place. Those that left or are too late drop out."""
    count = 0
    for i in range(len(rays)):
        hit, length_m = hits[i], lengths_m[i]
        if hit < 0 or rays[i, TRAVELLED_M] + length_m > _LONGEST_M:
            continue
        surface = surfaces[hit]
        odds = scattering[surface, 3]
        scatters = chance[i, 0] < odds
        early = bounce < MIRROR_ORDER and rays[i, SPECULAR] > 0
        for band in range(_COLUMNS - ENERGY):
            loss = AIR_DB_PER_M[band] * 0.2303 * length_m
            gain = reflecting[surface, band] / (1 + loss * (1 + loss * (0.5 + loss / 6)))  # exp(-loss)
            if early:  # one choice serves all bands, so weigh each by its own odds
                gain *= (
                    scattering[surface, band] / odds
                    if scatters
                    else (1 - scattering[surface, band]) / (1 - odds)
                )
            rays[count, ENERGY + band] = rays[i, ENERGY + band] * gain
        rays[count, MIRROR] = mirror_of(rays[i, MIRROR], planes[hit]) if early and not scatters else 0
        rays[count, SPECULAR] = 0 if scatters else rays[i, SPECULAR] * reflecting[surface, 3] * (1 - odds)
        rays[count, TRAVELLED_M] = rays[i, TRAVELLED_M] + length_m

        nx, ny, nz = normals[hit, 0], normals[hit, 1], normals[hit, 2]
        dx, dy, dz = rays[i, DX], rays[i, DY], rays[i, DZ]
        along = dx * nx + dy * ny + dz * nz
        if along > 0:
            nx, ny, nz, along = -nx, -ny, -nz, -along
        back_m = max(length_m - LIFT_M, 0.0)
        rays[count, X] = rays[i, X] + back_m * dx + 0.1 * LIFT_M * nx
        rays[count, Y] = rays[i, Y] + back_m * dy + 0.1 * LIFT_M * ny
        rays[count, Z] = rays[i, Z] + back_m * dz + 0.1 * LIFT_M * nz
        if scatters:  # the normal plus a point on the unit sphere follows Lambert's law
            up, angle = 2 * chance[i, 1] - 1, 2 * math.pi * chance[i, 2]
            flat = math.sqrt(1 - up * up)
            dx, dy, dz = nx + flat * math.cos(angle), ny + flat * math.sin(angle), nz + up
        else:
            dx, dy, dz = dx - 2 * along * nx, dy - 2 * along * ny, dz - 2 * along * nz
        norm = math.sqrt(dx * dx + dy * dy + dz * dz) + 1e-12
        rays[count, DX], rays[count, DY], rays[count, DZ] = dx / norm, dy / norm, dz / norm
        count += 1
    return rays[:count]


PLANE_BASE = 1 << 24


@njit(cache=True)
def mirror_of(earlier: float, plane: int) -> float:
    return earlier * PLANE_BASE + plane + 1


@njit(cache=True, fastmath=True)
def _balance(
    rays: np.ndarray, zones: np.ndarray, origin_m: np.ndarray, cell_m: float, wanted: float, offset: float
) -> np.ndarray:
    """Split rays where sound is faint and thin them where it is loud, without bias, to reach far rooms."""
    energy, zone, totals = np.zeros(len(rays)), np.empty(len(rays), np.int64), np.zeros(_FARTHEST_ZONE + 1)
    for i in range(len(rays)):
        column = int((rays[i, X] + 0.2 * rays[i, DX] - origin_m[0]) / cell_m)
        row = int((rays[i, Y] + 0.2 * rays[i, DY] - origin_m[1]) / cell_m)
        zone[i] = zones[min(max(row, 0), zones.shape[0] - 1), min(max(column, 0), zones.shape[1] - 1)]
        for band in range(6):
            energy[i] += rays[i, ENERGY + band] / 6
        totals[zone[i]] += energy[i]
    # Rays cross several zones in one leg, so blend each zone with those near it.
    favour, total, everywhere = np.zeros(len(totals)), 0.0, 0.0
    for a in range(len(totals)):
        blended = 1e-30
        for b in range(max(a - 1, 0), min(a + 2, len(totals))):
            blended += totals[b]
        favour[a] = blended**-0.75
        total += favour[a] * totals[a]
        everywhere += totals[a]
    if everywhere < 4 * math.pi * _FADED:
        return rays[:0]
    kept, count = np.empty((int(wanted) + 2, _COLUMNS)), 0
    for i in range(len(rays)):
        copies = min(wanted * energy[i] * favour[zone[i]] / total, 6.0)
        offset += copies
        while offset >= 1:
            for column in range(_COLUMNS):
                kept[count, column] = rays[i, column] if column < ENERGY else rays[i, column] / copies
            offset -= 1
            count += 1
    return kept[:count]
