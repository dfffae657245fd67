"""Random homes, offices and halls, with doors and furniture."""

import re
from itertools import combinations
from typing import NamedTuple

import numpy as np
import shapely
from scipy.cluster.hierarchy import DisjointSet

from soundseek.errors import InputError
from soundseek_sim import materials as m
from soundseek_sim.scenes.plan import Block, raise_plan
from soundseek_sim.scenes.scene import Scene

SPLITS = ("train", "validation", "test")
KINDS = ("home", "office", "hall")
GENERATED_NAME = re.compile(
    rf"(?P<split>{'|'.join(SPLITS)})-(?P<kind>{'|'.join(KINDS)})-(?P<seed>\d{{1,20}})"
)
_HALF_WALL_M = 0.06
_DOOR_HEIGHT_M = 2.1
_AISLE_M = 0.9
_MIN_ROOM_M = 2.5

Room = np.ndarray  # [[x low, y low], [x high, y high]], to the middle of its walls


class Piece(NamedTuple):
    length_m: float
    depth_m: float
    top_m: float
    material: m.Material
    by_a_wall: bool = True


FURNITURE = (
    Piece(2.0, 0.9, 0.8, m.UPHOLSTERY),
    Piece(1.5, 2.0, 0.55, m.UPHOLSTERY),
    Piece(1.2, 0.5, 2.0, m.WOODEN_FURNITURE),
    Piece(1.5, 0.7, 0.75, m.WOODEN_FURNITURE),
    Piece(1.4, 0.8, 0.75, m.WOODEN_FURNITURE, by_a_wall=False),
    Piece(0.7, 0.7, 0.9, m.UPHOLSTERY, by_a_wall=False),
)


def generate_scene(seed: int, split: str = "test", kind: str | None = None, scale: float = 1.0) -> Scene:
    """A building that only this seed and split give. `scale` multiplies its floor area."""
    for what, value, known in (("split", split, SPLITS), ("kind", kind or "home", KINDS)):
        if value not in known:
            raise InputError(value, f"no such {what}; choose from {', '.join(known)}")
    rng = np.random.default_rng([SPLITS.index(split), seed])
    kind = kind or str(rng.choice(KINDS, p=[0.6, 0.25, 0.15]))
    rooms = {"home": _home, "office": _office, "hall": _hall}[kind](rng, scale**0.5)
    ceiling_m = rng.uniform(2.8, 5.5) if kind == "hall" else rng.uniform(2.4, 3.1)
    finish = _finish(rng, kind)
    doors = _doors(rng, rooms, corridor=kind == "office")
    insides = [shapely.box(*room[0] + _HALF_WALL_M, *room[1] - _HALF_WALL_M) for room in rooms]
    blocks = [Block(door, ceiling_m, finish.walls[0], _DOOR_HEIGHT_M) for door in doors]
    doorways, pieces_per_m2 = shapely.union_all(doors), rng.uniform(0.05, 0.4)
    for inside in insides:
        blocks += _furnish(rng, inside, doorways, pieces_per_m2)
    floor = shapely.union_all(insides + doors, grid_size=0.001).simplify(0.002)
    return raise_plan(f"{split}-{kind}-{seed}", floor, blocks, finish, ceiling_m, seed)


def _home(rng: np.random.Generator, stretch: float) -> list[Room]:
    size_m = np.array([rng.uniform(9, 16), rng.uniform(7, 12)]) * stretch
    rooms = _divide(rng, np.array([[0, 0], size_m]), rng.uniform(4.8, 7))
    # Without its last room, which is at a corner, the house is an L.
    return rooms[:-1] if len(rooms) > 5 and rng.random() < 0.4 else rooms


def _office(rng: np.random.Generator, stretch: float) -> list[Room]:
    length_m, width_m = rng.uniform(12, 24) * stretch, rng.uniform(1.5, 2.6)
    south_m, north_m = rng.uniform(3, 5.5, 2) * stretch
    wings = [[0, -south_m], [length_m, 0]], [[0, width_m], [length_m, width_m + north_m]]
    corridor = np.array([[0, 0], [length_m, width_m]])
    return [corridor, *(room for wing in wings for room in _divide(rng, np.array(wing), rng.uniform(5.5, 8)))]


def _hall(rng: np.random.Generator, stretch: float) -> list[Room]:
    length_m, width_m = rng.uniform(8, 22) * stretch, rng.uniform(6, 14) * stretch
    wing = np.array([[0, -rng.uniform(3, 5)], [length_m, 0]])
    return [np.array([[0, 0], [length_m, width_m]]), *_divide(rng, wing, 7)]


def _divide(rng: np.random.Generator, room: Room, longest_m: float) -> list[Room]:
    size_m = room[1] - room[0]
    axis = size_m.argmax()
    if size_m[axis] <= max(longest_m, 2 * _MIN_ROOM_M):
        return [room]
    first, second = room.copy(), room.copy()
    first[1, axis] = second[0, axis] = rng.uniform(room[0, axis] + _MIN_ROOM_M, room[1, axis] - _MIN_ROOM_M)
    return _divide(rng, first, longest_m) + _divide(rng, second, longest_m)


def _doors(rng: np.random.Generator, rooms: list[Room], corridor: bool) -> list[shapely.Polygon]:
    """Enough doors to join all the rooms, and a few that make loops."""
    walls = []
    for a, b in combinations(range(len(rooms)), 2):
        low, high = np.maximum(rooms[a][0], rooms[b][0]), np.minimum(rooms[a][1], rooms[b][1])
        if (high - low).min() == 0 and (high - low).max() >= 1.24:
            walls.append((rng.random() - (corridor and a == 0), a, b, low, high))
    joined = DisjointSet(range(len(rooms)))
    doors = []
    for _, a, b, low, high in sorted(walls, key=lambda wall: wall[0]):
        if joined.merge(a, b) or rng.random() < 0.15:
            along = (high - low).argmax()
            widest_m = high[along] - low[along] - 0.3
            width_m = min(widest_m, rng.uniform(0.85, 1.1) if rng.random() < 0.8 else rng.uniform(1.4, 3))
            start, size = low - _HALF_WALL_M - 0.002, np.full(2, 2 * _HALF_WALL_M + 0.004)
            start[along], size[along] = low[along] + 0.15 + rng.random() * (widest_m - width_m), width_m
            doors.append(shapely.box(*start, *start + size))
    return doors


def _furnish(
    rng: np.random.Generator, inside: shapely.Polygon, doorways: shapely.Geometry, pieces_per_m2: float
) -> list[Block]:
    """Furniture that leaves an aisle to every door, and round every piece."""
    low, high = np.reshape(inside.bounds, (2, 2))
    blocks: list[Block] = []
    taken = [doorways]
    for _ in range(rng.poisson(1.5 * pieces_per_m2 * inside.area)):
        piece = FURNITURE[rng.integers(len(FURNITURE))]
        across = rng.integers(2)
        size = np.roll([piece.depth_m, piece.length_m], across) * rng.uniform(0.8, 1.2, 2)
        margin_m = 0.01 if piece.by_a_wall else _AISLE_M
        slack = high - low - size - 2 * margin_m
        if slack.min() < (_AISLE_M if piece.by_a_wall else 0):
            continue
        place = rng.random(2)
        if piece.by_a_wall:
            place[across] = round(place[across])
        start = low + margin_m + place * slack
        outline = shapely.box(*start, *start + size)
        if shapely.distance(outline, taken).min() >= _AISLE_M:
            blocks.append(Block(outline, piece.top_m, piece.material))
            taken.append(outline)
    return blocks


def _finish(rng: np.random.Generator, kind: str) -> m.Finish:
    floors = m.LINOLEUM, m.BOARDS, m.THIN_CARPET, m.DEEP_CARPET
    tiled = rng.random() < (0.15 if kind == "home" else 0.6)
    wall = (m.PLASTER, m.PLASTERBOARD, m.PLASTERBOARD, m.PANELLING)[rng.integers(4)]
    walls = (wall,) * 5 + (m.GLASS,) + (m.CURTAIN,) * int(rng.integers(1, 6))
    return m.Finish(floors[rng.integers(4)], m.CEILING_TILE if tiled else m.BOARD_CEILING, walls)
