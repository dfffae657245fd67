"""Raise a floor plan into a scene."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from PIL import Image, ImageDraw

from soundseek.errors import InputError
from soundseek.geometry import Grid
from soundseek_sim.materials import LIVED_IN, Finish, Material
from soundseek_sim.scenes.scene import Scene, grid_round

DEFAULT_CEILING_M = 2.6
MIN_FLOOR_M2 = 1.0
_WALL_STRETCH_M = 2.5


class Block(NamedTuple):
    """A piece of furniture, or the lintel over a door."""

    outline: shapely.Polygon
    top_m: float
    material: Material
    bottom_m: float = 0.0


def raise_plan(
    name: str,
    floor: shapely.Geometry,
    blocks: Sequence[Block] = (),
    finish: Finish = LIVED_IN,
    ceiling_m: float = DEFAULT_CEILING_M,
    seed: int = 0,
) -> Scene:
    """The building whose walls bound the polygons of `floor`. The seed spreads materials over its walls."""
    if not floor.area >= MIN_FLOOR_M2:
        raise InputError(name, f"it has under {MIN_FLOOR_M2:g} square metre of floor. Check its units")
    grid = grid_round(name, floor.bounds[:2], floor.bounds[2:])
    parts = [(slab(grid, 0), finish.floor), (slab(grid, ceiling_m), finish.ceiling)]
    walls = _sides(shapely.segmentize(floor, _WALL_STRETCH_M), 0, ceiling_m)
    choices = np.random.default_rng(seed).integers(len(finish.walls), size=len(walls))
    parts += [(walls[choices == index], material) for index, material in enumerate(finish.walls)]
    return Scene.from_parts(name, parts + _faces(blocks), grid, _tops(grid, floor, blocks), ceiling_m)


def with_blocks(scene: Scene, blocks: Sequence[Block]) -> Scene:
    """The same building, with more furniture."""
    if not blocks:
        return scene
    parts = [(scene.triangles_m[scene.surfaces == index], own) for index, own in enumerate(scene.materials)]
    image = Image.new("F", scene.grid.shape[::-1], 0.0)
    _draw_tops(ImageDraw.Draw(image), scene.grid, blocks)
    top_m = np.maximum(scene.top_m, np.array(image))
    return Scene.from_parts(scene.name, parts + _faces(blocks), scene.grid, top_m, scene.ceiling_m)


def slab(grid: Grid, z_m: float) -> np.ndarray:
    """Two level triangles that cover the grid."""
    left, right, bottom, top = grid.extent_m
    return _at_height(_cover(shapely.box(left, bottom, right, top)), z_m)


def _faces(blocks: Sequence[Block]) -> list[tuple[np.ndarray, Material]]:
    parts = []
    for block in blocks:
        lid = _at_height(_cover(block.outline), block.bottom_m or block.top_m)
        parts += [(_sides(block.outline, block.bottom_m, block.top_m), block.material), (lid, block.material)]
    return parts


def _rings(shape: shapely.Geometry) -> list[np.ndarray]:
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(shape))]


def _cover(outline: shapely.Polygon) -> np.ndarray:
    return shapely.get_coordinates(shapely.constrained_delaunay_triangles(outline)).reshape(-1, 4, 2)[:, :3]


def _at_height(xy_m: np.ndarray, z_m: float) -> np.ndarray:
    return np.concatenate([xy_m, np.full((*xy_m.shape[:-1], 1), z_m)], axis=-1)


def _sides(shape: shapely.Geometry, bottom_m: float, top_m: float) -> np.ndarray:
    """Two upright triangles for each edge, as (edges, 2, 3, 3)."""
    edges = np.concatenate([np.stack([ring[:-1], ring[1:]], axis=1) for ring in _rings(shape)])
    corners = np.concatenate([_at_height(edges, bottom_m), _at_height(edges, top_m)], axis=1)
    return corners[:, [[0, 1, 3], [0, 3, 2]]]


def _tops(grid: Grid, floor: shapely.Geometry, blocks: Sequence[Block]) -> np.ndarray:
    image = Image.new("F", grid.shape[::-1], np.inf)
    pen = ImageDraw.Draw(image)
    for polygon in shapely.get_parts(floor):
        for index, ring in enumerate(_rings(polygon)):
            pen.polygon(_pixels(grid, ring), fill=np.inf if index else 0.0)
    _draw_tops(pen, grid, blocks)
    # Drawn last, so that no wall is too thin to show.
    for ring in _rings(floor):
        pen.line(_pixels(grid, ring), fill=np.inf)
    return np.array(image)


def _draw_tops(pen: ImageDraw.ImageDraw, grid: Grid, blocks: Sequence[Block]) -> None:
    for block in sorted(blocks, key=lambda block: block.top_m):
        if not block.bottom_m:
            pen.polygon(_pixels(grid, _rings(block.outline)[0]), fill=block.top_m)


def _pixels(grid: Grid, ring: np.ndarray) -> list[float]:
    return np.floor(grid.to_cell_units(ring)).ravel().tolist()
