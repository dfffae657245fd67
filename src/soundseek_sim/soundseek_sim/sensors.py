"""A Stretch's depth camera and lidar, and what people and noise do to their readings."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from soundseek.geometry import Pose
from soundseek.messages.transforms import matrix_of
from soundseek.planning.floor import DRIVING_HEAD_RAD
from soundseek.vision.camera import DEFAULT_HEIGHT_M, Camera, DepthImage
from soundseek_sim.people import Person
from soundseek_sim.scenes.scene import camera_rays, lidar_rays

SCAN_ANGLES_RAD = np.radians(np.arange(-180, 180, 0.5))

# A D435's depth at a quarter of 424 x 240, on its side: 90 degrees tall and 59 wide.
_SHAPE, _FOCAL = (60, 106), 53.0
_ON_ITS_SIDE = np.array([[0, 0, 1, 0], [0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 0, 1]])
# A stereo camera's error grows with the square of the distance. Its makers state it at this one.
_STATED_AT_M = 2.0
_NOISE_SAMPLES = 1 << 16


def stretch_camera(pan_rad: float = DRIVING_HEAD_RAD[0], tilt_rad: float = DRIVING_HEAD_RAD[1]) -> Camera:
    """By default, with the head as it is while the robot drives."""
    intrinsics = np.array([[_FOCAL, 0, (_SHAPE[1] - 1) / 2], [0, _FOCAL, (_SHAPE[0] - 1) / 2], [0, 0, 1]])
    return Camera(
        _SHAPE, intrinsics, matrix_of((0, 0, DEFAULT_HEIGHT_M), (0, -tilt_rad, pan_rad)) @ _ON_ITS_SIDE
    )


class Sensors:
    """`depth_noise` is the depth's error at 2 m, as a share. The same share of pixels has no reading."""

    def __init__(self, depth_noise: float = 0.0, seed: int = 0) -> None:
        self._depth_noise = depth_noise
        self._rng = np.random.default_rng(seed)

    def depth(self, bare: DepthImage, pose: Pose, people: Sequence[Person]) -> DepthImage:
        """What the camera gives, from its exact image of the building alone."""
        depth_m, camera = bare.depth_m, bare.camera
        for person in people:
            body_m = person.ranges(*camera_rays(pose, camera)).reshape(camera.shape)
            depth_m = np.minimum(depth_m, body_m)
        if self._depth_noise:
            errors, holes = (self._drawn(table, camera.shape) for table in _noise_tables())
            depth_m = np.where((holes > self._depth_noise) & np.isfinite(depth_m), depth_m, np.float32(0))
            depth_m += errors * depth_m**2 * np.float32(self._depth_noise / _STATED_AT_M)
        return DepthImage(depth_m, camera)

    def scan(
        self, bare_m: np.ndarray, pose: Pose, angles_rad: np.ndarray, people: Sequence[Person]
    ) -> np.ndarray:
        for person in people:
            bare_m = np.minimum(bare_m, person.ranges(*lidar_rays(pose, angles_rad)))
        return bare_m

    def _drawn(self, table: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
        return np.resize(table[self._rng.integers(_NOISE_SAMPLES // 2) :][: shape[0] * shape[1]], shape)


@cache
def _noise_tables() -> tuple[np.ndarray, np.ndarray]:
    """Drawing new numbers for every image would cost a third as much as the image."""
    rng = np.random.default_rng(0)
    return rng.standard_normal(_NOISE_SAMPLES, np.float32), rng.random(_NOISE_SAMPLES, np.float32)
