"""The first sound to reach a point: straight, round corners, or over furniture.

Every cell keeps the last corner on its shortest any-angle path from the source. Each bend costs the screening
that Maekawa measured, 10 log10(3 + 40 detour / wavelength).
"""

import math

import numpy as np
from numba import njit

from soundseek_sim.acoustics.source import Source
from soundseek_sim.materials import AIR_DB_PER_M, OCTAVES_HZ, SPEED_OF_SOUND_M_S
from soundseek_sim.scenes.scene import Scene

# Corners nearer than this are the two sides of one wall's end, and count as one bend.
_ONE_BEND_M = 0.5
_NEAREST_M = 0.1
_MOST_BENDS = 6
_SCREENING_A_METRE = 40 * OCTAVES_HZ / SPEED_OF_SOUND_M_S


class FirstArrivals:
    def __init__(self, scene: Scene, source: Source) -> None:
        self._scene, self._source = scene, source
        self._root = int(scene.air.cells_of(source.xyz_m[:2]))
        cells, self._corners = _spread(scene.air.clearance, self._root)
        #: From the source to each cell of the scene's air, flat; infinite where no path leads.
        self.path_m = cells * np.float32(scene.air.grid.resolution_m)

    def at(self, points_m: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For points (n, 3): the path's length, its direction on arrival, and its energy in octaves."""
        air, source_m = self._scene.air, self._source.xyz_m
        cells = air.cells_of(points_m[:, :2])
        seen = self._scene.in_sight(points_m, source_m)
        cell_m = air.grid.resolution_m
        corner_m = np.array([air.grid.origin_x_m, air.grid.origin_y_m, 0.0])
        length_m, toward, sent, detours_m = _follow(
            points_m - corner_m,
            source_m - corner_m,
            cells,
            seen,
            self._root,
            self._corners,
            self.path_m,
            air.top_m,
            cell_m,
        )
        length_m = np.maximum(length_m, _NEAREST_M)
        screening = 1 + detours_m[..., None] * _SCREENING_A_METRE
        screening[:, 0] += 2 * ~seen[:, None]
        energy = (
            free_field(length_m) / screening.prod(axis=1) * (seen | np.isfinite(self.path_m[cells]))[:, None]
        )
        if self._source.directivity:
            energy *= self._source.gains(_unit(sent))
        return length_m, _unit(toward), energy


def free_field(length_m: np.ndarray) -> np.ndarray:
    """The energy in octaves after spreading through air, relative to that at 1 m."""
    return 10 ** (-AIR_DB_PER_M * length_m[:, None] / 10) / length_m[:, None] ** 2


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.sqrt((vectors**2).sum(axis=1, keepdims=True)), 1e-9)


@njit(cache=True, fastmath=True)
def _clear(clearance: np.ndarray, x: int, y: int, to_x: int, to_y: int, length: float) -> bool:
    step_x, step_y = (to_x - x) / length, (to_y - y) / length
    done = 0.0
    while done < length:
        room = clearance[int(y + 0.5 + step_y * done), int(x + 0.5 + step_x * done)]
        if room == 0:
            return False
        done += max(room - 1.4, 0.6)
    return True


@njit(cache=True)
def _spread(clearance: np.ndarray, root: int) -> tuple[np.ndarray, np.ndarray]:
    width, size = clearance.shape[1], clearance.size
    path, corners = np.full(size, np.inf, np.float32), np.full(size, root, np.int32)
    queue, queued = np.empty(size, np.int32), np.zeros(size, np.bool_)
    path[root], queue[0], head, tail = 0, root, 0, 1
    while head < tail:
        cell = queue[head % size]
        head += 1
        queued[cell] = False
        corner = corners[cell]
        corner_x, corner_y = corner % width, corner // width
        for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1)):
            x, y, beside = cell % width + dx, cell // width + dy, cell + dx + dy * width
            if clearance[y, x] == 0:
                continue
            length = math.sqrt((x - corner_x) ** 2 + (y - corner_y) ** 2)
            # The margin stops ever smaller gains from sweeping the building again.
            if path[corner] + length > path[beside] - 0.3:
                continue
            if _clear(clearance, x, y, corner_x, corner_y, length):
                path[beside], corners[beside] = path[corner] + length, corner
            elif path[cell] + 1 < path[beside] - 0.3:
                path[beside], corners[beside] = path[cell] + 1, cell
            else:
                continue
            if not queued[beside]:
                queue[tail % size], queued[beside] = beside, True
                tail += 1
    return path, corners


@njit(cache=True)
def _follow(
    points_m: np.ndarray,
    source_m: np.ndarray,
    cells: np.ndarray,
    seen: np.ndarray,
    root: int,
    corners: np.ndarray,
    path_m: np.ndarray,
    top_m: np.ndarray,
    cell_m: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Walk back from each point: the length, the last and the first leg, and the detour at each bend."""
    count, width = len(cells), top_m.shape[1]
    length_m, toward, sent = np.zeros(count), np.zeros((count, 3)), np.zeros((count, 3))
    detours_m = np.zeros((count, _MOST_BENDS))
    for i in range(count):
        x, y, z = points_m[i, 0], points_m[i, 1], points_m[i, 2]
        dx, dy, dz = source_m[0] - x, source_m[1] - y, source_m[2] - z
        corner = root if seen[i] else corners[cells[i]]
        flat_m = math.hypot(dx, dy)
        sent[i, 0], sent[i, 1], sent[i, 2] = -dx, -dy, -dz
        toward[i, 0], toward[i, 1], toward[i, 2] = dx, dy, dz
        length_m[i] = math.hypot(flat_m, dz)
        if corner == root:
            for step in range(0 if seen[i] else int(flat_m / cell_m)):
                part = step * cell_m / flat_m
                row = min(max(int((y + part * dy) / cell_m), 0), top_m.shape[0] - 1)
                top = top_m[row, min(max(int((x + part * dx) / cell_m), 0), width - 1)]
                if z + part * dz < top < np.inf:
                    over_m = math.hypot(part * flat_m, top - z) + math.hypot(
                        (1 - part) * flat_m, top - z - dz
                    )
                    if over_m - length_m[i] > detours_m[i, 0]:
                        detours_m[i, 0], toward[i, 2] = over_m - length_m[i], (top - z) / max(part, 0.01)
            length_m[i] += detours_m[i, 0]
            continue
        dx, dy = (corner % width + 0.5) * cell_m - x, (corner // width + 0.5) * cell_m - y
        leg_m = math.hypot(dx, dy)
        left_m = path_m[corner] + leg_m
        toward[i, 0], toward[i, 1], toward[i, 2] = dx, dy, dz * leg_m / left_m
        length_m[i], sent[i, 2] = math.hypot(left_m, dz), 0
        bend = 0
        while corner != root:
            before = last = corner
            while before != root and path_m[corner] - path_m[before] < _ONE_BEND_M:
                last, before = before, corners[before]
            before_x, before_y = (before % width + 0.5) * cell_m, (before // width + 0.5) * cell_m
            detour_m = left_m - path_m[before] - math.hypot(x - before_x, y - before_y)
            detours_m[i, min(bend, _MOST_BENDS - 1)] += max(detour_m, 0)
            x, y, left_m = (last % width + 0.5) * cell_m, (last // width + 0.5) * cell_m, path_m[last]
            sent[i, 0], sent[i, 1] = x - before_x, y - before_y
            corner, bend = before, bend + 1
    return length_m, toward, sent, detours_m
