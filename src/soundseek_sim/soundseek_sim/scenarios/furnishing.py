"""Put furniture into any building, and leave every room as reachable as it was."""

import math

import numpy as np
from scipy import ndimage

from soundseek_sim import materials
from soundseek_sim.episodes import PASSAGE_M, largest_region, open_floor
from soundseek_sim.scenarios.scenario import Box
from soundseek_sim.scenes import Scene
from soundseek_sim.scenes.generator import FURNITURE, Piece

# Of a large building, only a square of twice this side is lived in.
_HALF_SIDE_M = 11.0
_AISLE_M = 0.9
_LOST_FLOOR_M2 = 0.25  # a nook that a piece may shut off
_PLACES_TRIED = 40
_TO_A_WALL_M = 3.0


class Furnisher:
    def __init__(self, rng: np.random.Generator, building: Scene) -> None:
        self.boxes: list[Box] = []
        self._rng, self._step_m = rng, building.grid.resolution_m
        floor = open_floor(building)
        centre = rng.choice(np.argwhere(floor))
        half = round(_HALF_SIDE_M / self._step_m)
        low = np.clip(centre - half, 0, np.maximum(np.subtract(floor.shape, 2 * half), 0))
        window = np.s_[low[0] : low[0] + 2 * half, low[1] : low[1] + 2 * half]
        self._top_m = building.top_m[window].copy()
        self._corner_m = building.grid.centres_of(*low) - self._step_m / 2
        self._passable = largest_region(floor[window])
        # Rooms that no robot can enter stay empty, and do not count.
        near = ndimage.distance_transform_edt(~self._passable) * self._step_m < _AISLE_M
        self._rooms = near & np.isfinite(self._top_m)

    def fill(self, share: float, least: int) -> None:
        """Add pieces until `share` of the floor is taken, the building's own furniture included."""
        for _ in range(least + int(self._rooms.sum() * self._step_m**2 / 4)):
            if len(self.boxes) >= least and (self._top_m[self._rooms] > 0).mean() >= share:
                return
            piece = FURNITURE[self._rng.integers(len(FURNITURE))]
            length_m, depth_m = self._rng.uniform(0.8, 1.2, 2) * piece[:2]
            self.add(piece._replace(length_m=length_m, depth_m=depth_m))

    def add(self, piece: Piece, person: bool = False) -> tuple[Box, float] | None:
        """The piece, if a place was found, and the direction in which its front faces."""
        cells = np.argwhere(self._passable)
        for centre in self._rng.choice(cells, _PLACES_TRIED):
            axis, way = int(self._rng.integers(2)), int(self._rng.choice([-1, 1]))
            size = np.roll(np.ceil(np.array([piece.depth_m, piece.length_m]) / self._step_m), axis).astype(
                int
            )
            low = centre - size // 2
            if not self._is_free(low, size) or (piece.by_a_wall and not self._slide(low, size, axis, way)):
                continue
            passable = self._passable & self._is_clear_of(low, size)
            joined = largest_region(passable)
            if (passable.sum() - joined.sum()) * self._step_m**2 > _LOST_FLOOR_M2 or not joined.any():
                continue
            self._passable = joined
            self._top_m[low[0] : low[0] + size[0], low[1] : low[1] + size[1]] = piece.top_m
            # A little inside its cells, so that the scene draws it on those and no others.
            y_m, x_m = (
                (self._corner_m[::-1] + np.array([low + 0.2, low + size - 0.2]) * self._step_m)
                .round(3)
                .T.tolist()
            )
            soft = piece.material is materials.UPHOLSTERY and not person
            self.boxes.append(Box(tuple(x_m), tuple(y_m), piece.top_m, person, soft))
            return self.boxes[-1], math.atan2(*np.roll([-way, 0], axis))
        return None

    def open_place_m(self) -> np.ndarray:
        """A random place on the floor that a robot can pass."""
        return (
            self._corner_m + (self._rng.choice(np.argwhere(self._passable))[::-1] + 0.5) * self._step_m
        ).round(2)

    def _is_free(self, low: np.ndarray, size: np.ndarray) -> bool:
        inside = (low >= 0).all() and (low + size <= self._top_m.shape).all()
        return bool(inside and not self._top_m[low[0] : low[0] + size[0], low[1] : low[1] + size[1]].any())

    def _slide(self, low: np.ndarray, size: np.ndarray, axis: int, way: int) -> bool:
        """Push a piece back as far as it goes, in place. Whether it then stands against something."""
        step = np.roll([way, 0], axis)
        for _ in range(round(_TO_A_WALL_M / self._step_m)):
            if not self._is_free(low + step, size):
                return True
            low += step
        return False

    def _is_clear_of(self, low: np.ndarray, size: np.ndarray) -> np.ndarray:
        """Which cells leave an aisle between a piece and whatever else is there."""
        rows, columns = (
            np.maximum(np.abs(np.arange(count) - start - (length - 1) / 2) - (length - 1) / 2, 0)
            for count, start, length in zip(self._top_m.shape, low, size, strict=True)
        )
        return rows[:, None] ** 2 + columns**2 >= ((_AISLE_M - PASSAGE_M / 2) / self._step_m) ** 2
