"""Early specular reflections: rays find the source's images, and each listener checks them exactly."""

import numpy as np

from soundseek_sim.acoustics.first_arrival import free_field
from soundseek_sim.acoustics.rays import LIFT_M, PLANE_BASE
from soundseek_sim.acoustics.source import Source
from soundseek_sim.scenes.scene import Scene

_MOST_IMAGES = 128


class Mirrors:
    """The images that most rays came from. Other reflections stay in the tail."""

    def __init__(self, scene: Scene, source: Source, found: np.ndarray) -> None:
        self._scene, self._source = scene, source
        keys, counts = np.unique(found[found > 0], return_counts=True)
        self.keys = keys[np.sort(np.argsort(-counts, kind="stable")[:_MOST_IMAGES])]
        # The planes in the order that a listener's ray meets them; -1 where there is no second.
        self._planes = np.stack([self.keys % PLANE_BASE, self.keys // PLANE_BASE]) - 1
        self._specular = np.array([(1 - m.absorption) * (1 - m.scattering) for m in scene.materials])
        triangle_of = np.empty(scene.planes.max() + 1, int)
        triangle_of[scene.planes] = np.arange(len(scene.planes))
        self._images_m = np.tile(source.xyz_m, (len(self.keys), 1))
        for planes in self._planes[::-1]:
            triangles = triangle_of[planes]
            on_plane_m = scene.triangles_m[triangles, 0]
            mirrored_m = on_plane_m + _mirrored(self._images_m - on_plane_m, scene.normals[triangles])
            self._images_m = np.where(planes[:, None] < 0, self._images_m, mirrored_m)

    def at(self, points_m: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """For each reflection at one of points (n, 3): that point, its length, direction and energy."""
        scene = self._scene
        point, image = np.divmod(np.arange(len(points_m) * len(self.keys)), max(len(self.keys), 1))
        at_m = points_m[point]
        toward = self._images_m[image] - at_m
        length_m = np.maximum(np.linalg.norm(toward, axis=1), LIFT_M)
        toward /= length_m[:, None]
        heading, energy = toward.copy(), np.ones((len(point), self._specular.shape[1]))
        alive = np.arange(len(point))
        for planes in self._planes:
            bouncing = planes[image[alive]] >= 0
            rays = alive[bouncing]
            legs_m, hits = scene.cast(at_m[rays], heading[rays])
            valid = (hits >= 0) & (scene.planes[hits] == planes[image[rays]])
            rays, legs_m, hits = rays[valid], legs_m[valid], hits[valid]
            at_m[rays] += heading[rays] * (legs_m[:, None] - LIFT_M)
            heading[rays] = _mirrored(heading[rays], scene.normals[hits])
            energy[rays] *= self._specular[scene.surfaces[hits]]
            alive = np.concatenate([alive[~bouncing], rays])
        # A listener behind a mirror hits its plane too, but is then heading away from the source.
        facing = np.einsum("ij,ij->i", self._source.xyz_m - at_m[alive], heading[alive]) > 0
        alive = alive[facing & scene.in_sight(at_m[alive], self._source.xyz_m)]
        energy = energy[alive] * self._source.gains(-heading[alive]) * free_field(length_m[alive])
        return point[alive], length_m[alive], toward[alive], energy


def _mirrored(vectors: np.ndarray, normals: np.ndarray) -> np.ndarray:
    return vectors - 2 * np.einsum("ij,ij->i", vectors, normals)[:, None] * normals
