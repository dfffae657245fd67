"""Poses and grids on the floor, by REP 103: x ahead, y left, z up, angles counter-clockwise."""

import math
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

Angle = TypeVar("Angle", float, np.ndarray)
# Front and back are scored within 70 degrees of the median plane. The margin keeps a source at exactly 70 in.
FRONT_BACK_WITHIN_RAD = math.radians(70.01)


def wrap_angle(angle_rad: Angle) -> Angle:
    """The same direction, from -pi up to pi."""
    return (angle_rad + math.pi) % math.tau - math.pi


def unit_vectors(azimuth_rad: ArrayLike, elevation_rad: ArrayLike) -> np.ndarray:
    """Directions as (..., 3)."""
    azimuth, elevation = np.broadcast_arrays(azimuth_rad, elevation_rad)
    flat = np.cos(elevation)
    return np.stack([flat * np.cos(azimuth), flat * np.sin(azimuth), np.sin(elevation)], axis=-1)


def angles_of(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The azimuth and elevation of (..., 3) vectors of any length."""
    x, y, z = vectors[..., 0], vectors[..., 1], vectors[..., 2]
    return np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))


def lateral_angle(azimuth_rad: ArrayLike, elevation_rad: ArrayLike) -> np.ndarray:
    """The angle from the median plane, left positive: what the delay between the ears tells."""
    return np.arcsin(np.sin(azimuth_rad) * np.cos(elevation_rad))


def laterals_rad(directions: np.ndarray) -> np.ndarray:
    """The lateral angles of unit vectors (..., 3)."""
    return np.arcsin(directions[..., 1].clip(-1, 1))


def angle_between_deg(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The angle between unit vectors (..., 3)."""
    return np.arccos((first * second).sum(axis=-1).clip(-1, 1)) * (180 / math.pi)


class Pose(NamedTuple):
    x_m: float
    y_m: float
    yaw_rad: float = 0.0

    @property
    def xy_m(self) -> np.ndarray:
        return np.array([self.x_m, self.y_m])

    def to_world(self, local_xy_m: ArrayLike) -> np.ndarray:
        """Points (..., 2) in this pose's frame, as the world sees them."""
        world_m = np.asarray(local_xy_m) @ self._rotation().T
        # Column by column, here and below: numpy is several times slower along rows of two.
        world_m[..., 0] += self.x_m
        world_m[..., 1] += self.y_m
        return world_m

    def to_local(self, world_xy_m: ArrayLike) -> np.ndarray:
        """Points (..., 2) in the world, as this pose sees them."""
        world_m = np.asarray(world_xy_m, float)
        return _paired(world_m[..., 0] - self.x_m, world_m[..., 1] - self.y_m) @ self._rotation()

    def _rotation(self) -> np.ndarray:
        cos, sin = math.cos(self.yaw_rad), math.sin(self.yaw_rad)
        return np.array([[cos, -sin], [sin, cos]])


class Grid(NamedTuple):
    """Where an array's cells lie. As in ROS, rows go up y, columns go up x, and the origin is a corner."""

    origin_x_m: float
    origin_y_m: float
    resolution_m: float
    shape: tuple[int, int]

    def cells_of(self, xy_m: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The rows and columns of points (..., 2). A point off the grid gets the nearest cell."""
        columns, rows = self._units(xy_m)
        return (
            np.minimum(np.maximum(rows.astype(np.intp), 0), self.shape[0] - 1),
            np.minimum(np.maximum(columns.astype(np.intp), 0), self.shape[1] - 1),
        )

    def to_cell_units(self, xy_m: ArrayLike) -> np.ndarray:
        """Points (..., 2) as x and y in cells from the origin."""
        return _paired(*self._units(xy_m))

    def _units(self, xy_m: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        points_m, step_m = np.asarray(xy_m, float), self.resolution_m
        return (points_m[..., 0] - self.origin_x_m) / step_m, (points_m[..., 1] - self.origin_y_m) / step_m

    def centres_of(self, rows: ArrayLike, columns: ArrayLike) -> np.ndarray:
        """The centres of cells, as (..., 2)."""
        return _paired(
            np.add(columns, 0.5) * self.resolution_m + self.origin_x_m,
            np.add(rows, 0.5) * self.resolution_m + self.origin_y_m,
        )

    @property
    def extent_m(self) -> tuple[float, float, float, float]:
        """Left, right, bottom and top, as matplotlib's `imshow` takes them."""
        height_m, width_m = (cells * self.resolution_m for cells in self.shape)
        return self.origin_x_m, self.origin_x_m + width_m, self.origin_y_m, self.origin_y_m + height_m


def _paired(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    points = np.empty((*np.broadcast(x, y).shape, 2))
    points[..., 0], points[..., 1] = x, y
    return points
