"""A building from a scan or a model. Its lowest storey is used."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import trimesh
from numpy.typing import ArrayLike
from scipy import ndimage

from soundseek.errors import InputError
from soundseek.support.files import within_limit
from soundseek_sim.materials import LIVED_IN, UPHOLSTERY, WOODEN_FURNITURE
from soundseek_sim.scenes.air import TALL_M
from soundseek_sim.scenes.plan import MIN_FLOOR_M2, slab
from soundseek_sim.scenes.scene import RESOLUTION_M, Scene, grid_round

MAX_MB, MAX_TRIANGLES = 2048, 10_000_000
_METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
# Turns, not mirrors, that bring each axis up.
_TURNS: dict[str, ArrayLike] = {
    "x": [[0, 1, 0], [0, 0, 1], [1, 0, 0]],
    "y": [[1, 0, 0], [0, 0, -1], [0, 1, 0]],
    "z": np.eye(3).tolist(),
}
_CEILINGS_M = (TALL_M + 0.05, 20.0)
_BUMP_M, _ROBOT_TOP_M = 0.1, 1.5
_POINTS_PER_M2 = 600
_BEHIND_HOLES_M = 0.08


def load_mesh(path: Path, units: str = "m", up: str = "auto") -> Scene:
    if units not in _METRES or up not in ("auto", *_TURNS):
        raise InputError(path, f"units must be one of {', '.join(_METRES)}, and up one of auto, x, y, z")
    triangles_m = _read(path) * _METRES[units]
    if up == "auto":
        # Floors and ceilings are a building's largest faces, across its shortest side.
        scores = np.abs(_facing_m2(triangles_m)).sum(axis=0) / (np.ptp(triangles_m, axis=(0, 1)) + 1e-9)
        up = "xyz"[scores.argmax()]
    triangles_m = triangles_m @ np.transpose(_TURNS[up])
    grid = grid_round(str(path), triangles_m.min(axis=(0, 1))[:2], triangles_m.max(axis=(0, 1))[:2])
    facing_m2 = _facing_m2(triangles_m)
    areas_m2 = np.linalg.norm(facing_m2, axis=1)
    level = np.abs(facing_m2[:, 2]) > 0.8 * areas_m2
    floor_m, ceiling_m = _storey(path, triangles_m[..., 2], areas_m2 * level)
    triangles_m[..., 2] -= floor_m

    # A scan names no materials, so each face gets one by its height and slope.
    lowest_m, highest_m = triangles_m[..., 2].min(axis=1), triangles_m[..., 2].max(axis=1)
    patches = np.floor(triangles_m[..., :2].mean(axis=1) / 2.5).astype(int) @ [1, 3] % len(LIVED_IN.walls)
    heights = [highest_m < _BUMP_M, highest_m < 0.65, lowest_m < TALL_M, level]
    kinds = np.select([level & height for height in heights], range(4), 4 + patches)
    materials = LIVED_IN.floor, UPHOLSTERY, WOODEN_FURNITURE, LIVED_IN.ceiling, *LIVED_IN.walls
    kept = (areas_m2 > 0) & (lowest_m < ceiling_m + _BEHIND_HOLES_M)
    parts = [(triangles_m[kept & (kinds == kind)], material) for kind, material in enumerate(materials)]
    scanned = Scene.from_parts(str(path), parts, grid, np.zeros(grid.shape), ceiling_m)
    parts += [
        (slab(grid, -_BEHIND_HOLES_M), materials[0]),
        (slab(grid, ceiling_m + _BEHIND_HOLES_M), materials[3]),
    ]
    return replace(Scene.from_parts(str(path), parts, grid, scanned.top_m, ceiling_m), top_m=_tops(scanned))


def _read(path: Path) -> np.ndarray:
    within_limit(path, MAX_MB)
    try:
        mesh = trimesh.load_mesh(path, process=False, skip_materials=True)
        triangles = np.array(mesh.triangles)
    except Exception as error:  # each of trimesh's readers fails in its own way
        raise InputError(path, f"cannot read it as a mesh ({error})") from error
    triangles = triangles[np.isfinite(triangles).all(axis=(1, 2))]
    if not 0 < len(triangles) <= MAX_TRIANGLES:
        raise InputError(path, f"it has {len(triangles):,} triangles, and needs from 1 to {MAX_TRIANGLES:,}")
    return triangles


def _facing_m2(triangles_m: np.ndarray) -> np.ndarray:
    """Each triangle's normal times its area."""
    return np.cross(triangles_m[:, 1] - triangles_m[:, 0], triangles_m[:, 2] - triangles_m[:, 0]) / 2


def _storey(path: Path, corners_m: np.ndarray, level_m2: np.ndarray) -> tuple[float, float]:
    """The height of the lowest large level surface, and how far the next one is above it."""
    heights_m = corners_m.mean(axis=1)
    steps = ((heights_m - heights_m.min()) / RESOLUTION_M).astype(int).clip(max=10000)
    areas_m2 = np.convolve(np.bincount(steps, level_m2, minlength=3), np.ones(3), "same")
    large = np.flatnonzero(areas_m2 >= 0.3 * areas_m2.max())

    def height_m(step: int) -> float:
        near = (steps >= step - 1) & (steps <= step + 2)
        return float(np.average(heights_m[near], weights=level_m2[near] + 1e-12))

    above = large[large > large[0] + _CEILINGS_M[0] / RESOLUTION_M]
    floor_m = height_m(large[0])
    ceiling_m = (height_m(above[0]) if len(above) else corners_m.max()) - floor_m
    if not _CEILINGS_M[0] <= ceiling_m <= _CEILINGS_M[1] or areas_m2.max() < MIN_FLOOR_M2:
        found = f"{areas_m2.max():.3g} square metres of floor and a ceiling {ceiling_m:.3g} m above it"
        raise InputError(path, f"it has {found}. Check --mesh-units and --mesh-up")
    return floor_m, float(ceiling_m)


def _tops(scene: Scene) -> np.ndarray:
    """What stands on each cell: level faces by looking down, and upright ones by points on them."""
    grid = scene.grid
    xy_m = grid.centres_of(*np.indices(grid.shape)).reshape(-1, 2)
    drops_m, _ = scene.cast(
        np.c_[xy_m, np.full(len(xy_m), _ROBOT_TOP_M)], np.tile([0, 0, -1.0], (len(xy_m), 1))
    )
    seen_m = (_ROBOT_TOP_M - drops_m).reshape(grid.shape)
    top_m = np.where(seen_m > _BUMP_M, seen_m, 0).astype(np.float32)

    upright = scene.triangles_m[np.abs(scene.normals[:, 2]) < 0.8]
    rng = np.random.default_rng(0)
    counts = rng.poisson(np.linalg.norm(_facing_m2(upright), axis=1) * _POINTS_PER_M2)
    highest_m, blocks = top_m.copy(), top_m > 0
    for triangles in np.array_split(np.repeat(np.arange(len(upright)), counts), 1 + counts.sum() // 10**6):
        points_m = np.einsum("nc,ncx->nx", rng.dirichlet(np.ones(3), len(triangles)), upright[triangles])
        cells, z_m = grid.cells_of(points_m[:, :2]), points_m[:, 2]
        np.maximum.at(highest_m, cells, z_m * (z_m < TALL_M + 0.3))
        np.logical_or.at(blocks, cells, (z_m > _BUMP_M) & (z_m < _ROBOT_TOP_M))
    top_m = np.where(blocks, np.where(highest_m > TALL_M, np.inf, highest_m), 0).astype(np.float32)

    # A hole in the floor is a gap in the scan where scanned surfaces lie all round it, and else the outside.
    known = blocks | (seen_m > -_BUMP_M)
    floor = ndimage.binary_fill_holes(known | ndimage.binary_closing(known, iterations=3)) & ~blocks
    regions, count = ndimage.label(floor)
    if not count:
        raise InputError(scene.name, "it has no open floor. Check --mesh-up")
    indoors = regions == 1 + np.bincount(regions.ravel())[1:].argmax()
    top_m[~indoors & ~blocks] = np.inf
    return top_m
