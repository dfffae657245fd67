"""Count traced rays: over the whole floor for the field, and round one listener for the reverberant tail."""

import math

import numpy as np
from numba import njit

from soundseek_sim.acoustics.arrivals import CAP_SECTORS, LEVEL_SECTORS, SECTORS, TAIL_EDGES, TAIL_STEP_S
from soundseek_sim.acoustics.rays import DX, DY, DZ, ENERGY, LENGTH_M, MIRROR, SPECULAR, TRAVELLED_M, X, Y
from soundseek_sim.materials import OCTAVES_HZ, SPEED_OF_SOUND_M_S
from soundseek_sim.scenes.air import Air

# A level is the mean of the octaves from 125 Hz to 8 kHz.
LEVEL_BANDS = 7
_BANDS = len(OCTAVES_HZ)
_SMOOTHING_PASSES = 16
_SPAN_OF_STEP = np.repeat(np.arange(len(TAIL_EDGES) - 1), np.diff(TAIL_EDGES))
_STEP_M = TAIL_STEP_S * SPEED_OF_SOUND_M_S


class Reverberation:
    """The reflected sound between two heights."""

    def __init__(
        self, air: Air, segments: np.ndarray, heights_m: tuple[float, float], exact: np.ndarray
    ) -> None:
        """`exact` lists the mirrors that are rendered one by one, and so are no part of the tail."""
        self._air, self._segments = air, segments
        cell_m = air.grid.resolution_m
        energy, loudest, self._legs, self._levels = _splat(
            segments, np.array(air.grid[:2]), cell_m, *air.grid.shape
        )
        volume_m3 = (heights_m[1] - np.clip(air.top_m, *heights_m)) * cell_m**2 * (air.clearance > 0)
        sums = np.stack([energy, volume_m3]).astype(np.float32)
        energy, volume_m3 = _smooth(sums, (air.clearance > 0).astype(np.float32), _SMOOTHING_PASSES)
        #: Flat over the air's cells: all reflected energy, and that of the strongest specular reflection.
        self.energy, self.loudest = (energy / np.maximum(volume_m3, 1e-6)).ravel(), loudest.ravel()
        early = np.flatnonzero(segments[:, MIRROR])
        self._in_tail = np.ones(len(segments), bool)
        self._in_tail[early] = ~np.isin(segments[early, MIRROR], exact)

    def tails(self, xy_m: np.ndarray, first_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For listeners (n, 2), each span's energy by octave, and its shares by sector."""
        air = self._air
        cells = air.cells_of(xy_m)
        # Listen no wider than the nearest wall, or the next room's rays would count.
        radii_m = np.clip((air.clearance.ravel()[cells] - 0.5) * air.grid.resolution_m, 0.1, 0.45)
        energy, sectors, totals = _listen(
            self._segments, self._legs, self._levels, self._in_tail, xy_m, radii_m, first_m
        )
        # The smoothed field counted more rays, so it sets the level.
        energy *= (self.energy[cells] / np.maximum(totals, 1e-30))[:, None, None]
        return energy, sectors / np.maximum(sectors.sum(axis=2, keepdims=True), 1e-30)


@njit(cache=True, fastmath=True)
def _splat(
    segments: np.ndarray, origin_m: np.ndarray, cell_m: float, rows: int, columns: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    energy, loudest = np.zeros((rows, columns)), np.zeros((rows, columns), np.float32)
    legs, levels = np.empty((5, len(segments)), np.float32), np.zeros(len(segments))
    for i in range(len(segments)):
        x, y, dx, dy, length_m = (
            segments[i, X],
            segments[i, Y],
            segments[i, DX],
            segments[i, DY],
            segments[i, LENGTH_M],
        )
        flat = math.sqrt(dx * dx + dy * dy) + 1e-9
        legs[0, i], legs[1, i], legs[2, i], legs[3, i], legs[4, i] = (
            x,
            y,
            dx / flat,
            dy / flat,
            length_m * flat,
        )
        for band in range(LEVEL_BANDS):
            levels[i] += segments[i, ENERGY + band] / LEVEL_BANDS
        specular = segments[i, SPECULAR]
        steps = int(length_m * flat / cell_m / (1 if specular else 2)) + 1
        step_m = length_m / steps
        share, jitter = levels[i] * step_m, i * 0.618034 % 1
        x, y, dx, dy = (x - origin_m[0]) / cell_m, (y - origin_m[1]) / cell_m, dx / cell_m, dy / cell_m
        for step in range(steps):
            along_m = (step + jitter) * step_m
            row, column = int(y + along_m * dy), int(x + along_m * dx)
            if 0 <= row < rows and 0 <= column < columns:
                energy[row, column] += share
                if specular:
                    front = specular / (segments[i, TRAVELLED_M] + along_m) ** 2
                    loudest[row, column] = max(loudest[row, column], front)
    return energy, loudest, legs, levels


@njit(cache=True, fastmath=True)
def _smooth(layers: np.ndarray, is_open: np.ndarray, passes: int) -> np.ndarray:
    """Blur without crossing a wall. The first pass only empties the walls."""
    spare = np.zeros_like(layers)
    for index in range(passes):
        beside = np.float32(0.2 if index else 0)
        for layer in range(len(layers)):
            for row in range(1, layers.shape[1] - 1):
                below, here, above = layers[layer, row - 1], layers[layer, row], layers[layer, row + 1]
                out, mask = spare[layer, row], is_open[row]
                for x in range(len(here) - 2):
                    around = below[x + 1] + above[x + 1] + here[x] + here[x + 2]
                    out[x + 1] = mask[x + 1] * (np.float32(0.2) * here[x + 1] + beside * around)
        layers, spare = spare, layers
    return layers


@njit(cache=True, fastmath=True)
def _listen(
    segments: np.ndarray,
    legs: np.ndarray,
    levels: np.ndarray,
    in_tail: np.ndarray,
    xy_m: np.ndarray,
    radii_m: np.ndarray,
    first_m: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    spans = len(TAIL_EDGES) - 1
    energy, sectors = np.zeros((len(xy_m), spans, _BANDS)), np.zeros((len(xy_m), spans, SECTORS))
    totals, chords_m = np.zeros(len(xy_m)), np.empty(len(levels), np.float32)
    xs, ys, dxs, dys, lengths_m = legs[0], legs[1], legs[2], legs[3], legs[4]
    zero = np.float32(0)
    for n in range(len(xy_m)):
        x, y, radius2 = np.float32(xy_m[n, 0]), np.float32(xy_m[n, 1]), np.float32(radii_m[n] ** 2)
        for i in range(len(chords_m)):  # no branch, so that it vectorises
            along = (x - xs[i]) * dxs[i] + (y - ys[i]) * dys[i]
            aside = (x - xs[i]) * dys[i] - (y - ys[i]) * dxs[i]
            half = np.sqrt(max(radius2 - aside * aside, zero))
            chords_m[i] = min(along + half, lengths_m[i]) - max(along - half, zero)
        for i in range(len(chords_m)):
            if chords_m[i] <= 1e-5:
                continue
            slope = segments[i, LENGTH_M] / lengths_m[i]
            inside_m = chords_m[i] * slope
            totals[n] += inside_m * levels[i]
            along = min(max((x - xs[i]) * dxs[i] + (y - ys[i]) * dys[i], zero), lengths_m[i])
            step = max(int((segments[i, TRAVELLED_M] + along * slope - first_m[n]) / _STEP_M - 0.5), 0)
            if not in_tail[i] or step >= len(_SPAN_OF_STEP):
                continue
            span = _SPAN_OF_STEP[step]
            for band in range(_BANDS):
                energy[n, span, band] += inside_m * segments[i, ENERGY + band]
            turn = (math.atan2(-dys[i], -dxs[i]) / math.pi + 1) * 0.49999
            if abs(segments[i, DZ]) < 0.5:
                sector = int(turn * LEVEL_SECTORS)
            else:
                sector = LEVEL_SECTORS + int(turn * CAP_SECTORS) + (CAP_SECTORS if segments[i, DZ] > 0 else 0)
            sectors[n, span, sector] += inside_m * levels[i]
    return energy, sectors, totals
