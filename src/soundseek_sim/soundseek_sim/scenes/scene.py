"""A building: its surfaces, for rays of sound and light, and its floor, for a robot."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene
from numpy.typing import ArrayLike
from scipy import ndimage

from soundseek.errors import InputError
from soundseek.geometry import Grid, Pose, unit_vectors
from soundseek.vision.camera import Camera, DepthImage
from soundseek_sim.materials import Material
from soundseek_sim.scenes.air import Air

RESOLUTION_M = 0.05
MAX_SIDE_M = 300.0
LIDAR_HEIGHT_M = 0.17
# Beyond this, single precision cannot keep a ray off the surface that it left.
_FARTHEST_ORIGIN_M = 1000.0
_NO_HIT_M = 1e30
_CAMERA = Camera.level()


@dataclass(frozen=True, eq=False)
class Scene:
    name: str
    triangles_m: np.ndarray  # (n, 3 corners, xyz), with the floor at z = 0
    surfaces: np.ndarray  # each triangle's index into materials
    materials: tuple[Material, ...]
    grid: Grid
    top_m: np.ndarray  # the height of what stands on each cell: 0 is bare floor, infinity a wall or outside
    ceiling_m: float

    @classmethod
    def from_parts(
        cls,
        name: str,
        parts: list[tuple[np.ndarray, Material]],
        grid: Grid,
        top_m: np.ndarray,
        ceiling_m: float,
    ) -> "Scene":
        """From groups of triangles, each of one material."""
        materials = {material.name: material for _, material in parts}
        triangles = [part.reshape(-1, 3, 3) for part, _ in parts]
        indices = [list(materials).index(material.name) for _, material in parts]
        surfaces = np.repeat(indices, list(map(len, triangles)))
        triangles_m = np.concatenate(triangles).astype(np.float32)
        return cls(name, triangles_m, surfaces, tuple(materials.values()), grid, top_m, ceiling_m)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        # A worker process rebuilds the cached parts, since Embree's cannot be sent.
        return Scene, tuple(getattr(self, field.name) for field in fields(self))

    @cached_property
    def free(self) -> np.ndarray:
        return self.top_m == 0

    @cached_property
    def clearance_m(self) -> np.ndarray:
        """From each cell's centre to the nearest obstacle's."""
        return (ndimage.distance_transform_edt(self.free) * self.grid.resolution_m).astype(np.float32)

    @cached_property
    def air(self) -> Air:
        return Air.over(self.grid, self.top_m)

    @cached_property
    def normals(self) -> np.ndarray:
        a, b, c = self.triangles_m.astype(np.float64).transpose(1, 0, 2)
        normals = np.cross(b - a, c - a)
        return (normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-20)).astype(
            np.float32
        )

    @cached_property
    def planes(self) -> np.ndarray:
        """A number for each triangle, which those in one plane share."""
        normals = self.normals * np.sign(self.normals @ [0.83, 0.47, 0.29])[:, None]
        offsets_m = np.einsum("ij,ij->i", normals, self.triangles_m[:, 0])
        keys = np.round(np.column_stack([normals, offsets_m]) * 997).astype(np.int64)
        return np.unique(keys, axis=0, return_inverse=True)[1].ravel()

    def cast(self, origins_m: np.ndarray, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each ray, the distance to its first hit and that triangle, or a huge distance and -1."""
        hits = self._embree.run(*_rays(origins_m, directions), output=True)
        return hits["tfar"], hits["primID"]

    def in_sight(self, a_m: ArrayLike, b_m: ArrayLike) -> np.ndarray:
        """Whether nothing lies between points (..., 3)."""
        a, b = np.broadcast_arrays(a_m, b_m)
        return (self._ranges(a.reshape(-1, 3), (b - a).reshape(-1, 3)) >= 1).reshape(a.shape[:-1])[()]

    def depth(self, pose: Pose, camera: Camera = _CAMERA) -> DepthImage:
        return DepthImage(self._ranges(*camera_rays(pose, camera)).reshape(camera.shape), camera)

    def scan(self, pose: Pose, angles_rad: np.ndarray, height_m: float = LIDAR_HEIGHT_M) -> np.ndarray:
        """A lidar's ranges in metres, infinite where nothing is hit."""
        return self._ranges(*lidar_rays(pose, angles_rad, height_m))

    def _ranges(self, origins_m: np.ndarray, directions: np.ndarray) -> np.ndarray:
        ranges = self._embree.run(*_rays(origins_m, directions), query="DISTANCE")
        ranges[ranges > _NO_HIT_M] = np.inf
        return ranges

    @cached_property
    def _embree(self) -> EmbreeScene:
        embree = EmbreeScene()
        TriangleMesh(embree, self.triangles_m)
        return embree


def camera_rays(pose: Pose, camera: Camera) -> tuple[np.ndarray, np.ndarray]:
    """In the world: where a camera is, and the step (n, 3) that a metre of each pixel's depth makes."""
    turn = np.eye(3, dtype=np.float32)
    turn[:2, :2] = Pose(0, 0, pose.yaw_rad).to_world(np.eye(2))
    origin_m = np.append(pose.to_world(camera.mount[:2, 3]), camera.mount[2, 3])
    return origin_m, camera.rays().reshape(-1, 3) @ turn


def lidar_rays(
    pose: Pose, angles_rad: np.ndarray, height_m: float = LIDAR_HEIGHT_M
) -> tuple[np.ndarray, np.ndarray]:
    return np.append(pose.xy_m, height_m), unit_vectors(angles_rad + pose.yaw_rad, 0)


def _rays(origins_m: np.ndarray, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    origins = np.empty(directions.shape, np.float32)
    for axis in range(3):  # several times quicker than broadcasting rows of three
        origins[:, axis] = origins_m[..., axis]
    return origins, np.ascontiguousarray(directions, np.float32)


def check_side(name: str, side_m: float) -> None:
    if not side_m <= MAX_SIDE_M:
        raise InputError(
            name, f"it is {side_m:.0f} m across; the limit is {MAX_SIDE_M:.0f} m. Check its units"
        )


def grid_round(name: str, low_m: ArrayLike, high_m: ArrayLike) -> Grid:
    """A scene's grid for these bounds, with a margin of outside all round."""
    size_m = np.subtract(high_m, low_m)
    if not np.abs(low_m).max() <= _FARTHEST_ORIGIN_M:
        raise InputError(
            name, f"it lies over {_FARTHEST_ORIGIN_M:.0f} m from its origin. Move the origin to it"
        )
    check_side(name, size_m.max())
    columns, rows = (np.ceil(size_m / RESOLUTION_M / 2).astype(int) + 4) * 2
    x_m, y_m = np.asarray(low_m) - 4.5 * RESOLUTION_M
    return Grid(float(x_m), float(y_m), RESOLUTION_M, (int(rows), int(columns)))
