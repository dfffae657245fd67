"""The floor that the camera has just seen. A drop is missing from it, even one that gives no depth."""

from collections import deque

import numpy as np
from scipy import ndimage

from soundseek.geometry import Pose
from soundseek.planning import CELL_SLACK_M, free_run_m
from soundseek.planning.mapping import FLOOR_M
from soundseek.planning.occupancy import RESOLUTION_M, grid_round
from soundseek.vision.camera import Camera, DepthImage

# The pan and tilt of a Stretch's head. Its camera then sees from the base's rim up to the horizon.
DRIVING_HEAD_RAD = (0.0, -0.7)

_REACH_M = 1.5
_KEPT_IMAGES = 25  # five seconds, which is too short for odometry to drift
_SHORT_OF_EDGE_M = 0.1
_FARTHEST_CHECKED_M = 1.0


class SeenFloor:
    def __init__(self, radius_m: float) -> None:
        self._radius_m = radius_m
        self._images: deque[np.ndarray] = deque(maxlen=_KEPT_IMAGES)
        self._view: tuple[Pose, Camera] | None = None
        self._unseen_m = np.zeros((0, 2))

    def add(self, pose: Pose, depth: DepthImage) -> None:
        """Add an image whose camera is mounted on `pose`."""
        points_m = depth.points_m()
        # What stands on the floor counts too: the map keeps the base off that.
        points_m = pose.to_world(points_m.compress(points_m[:, 2] > -FLOOR_M, axis=0)[:, :2])
        grid = grid_round(pose.xy_m, _REACH_M + self._radius_m, RESOLUTION_M)
        seen = np.zeros(grid.shape, bool)
        seen[grid.cells_of(points_m)] = True
        # Points off the grid have landed on its rim.
        rows, columns = np.nonzero(seen[1:-1, 1:-1])
        self._images.append(grid.centres_of(rows + 1, columns + 1))
        seen[grid.cells_of(np.concatenate(self._images))] = True
        # A speck with no depth is too small for a wheel. Closing also leaves the rim unseen.
        seen = ndimage.binary_closing(seen, np.ones((3, 3), bool))
        self._view, self._unseen_m = (pose, depth.camera), grid.centres_of(*np.nonzero(~seen))

    def run_m(self, base: Pose) -> float:
        """How far the base may go straight ahead."""
        if self._view is None or np.abs(base.xy_m - self._view[0].xy_m).max() > _REACH_M:
            return 0.0
        unseen_m = base.to_local(self._unseen_m)
        # No camera sees the floor that the base itself stands on.
        unseen_m = unseen_m[unseen_m[:, 0] > self._radius_m]
        run_m = free_run_m(unseen_m, np.zeros(1), self._radius_m + CELL_SLACK_M)[0]
        return max(0.0, float(run_m) - _SHORT_OF_EDGE_M)

    def in_view(self, base: Pose) -> bool:
        """Whether the newest image, taken with the base at `base`, covers the strip that it would enter."""
        if self._view is None:
            return False
        pose, camera = self._view
        radius_m = self._radius_m
        corners_m = [(x_m, y_m) for x_m in (radius_m, _FARTHEST_CHECKED_M) for y_m in (-radius_m, radius_m)]
        on_floor_m = np.column_stack([pose.to_local(base.to_world(corners_m)), np.zeros(4), np.ones(4)])
        columns, rows, depths_m = camera.intrinsics @ np.linalg.solve(camera.mount, on_floor_m.T)[:3]
        pixels, sizes = np.stack([rows, columns]), np.array(camera.shape)[:, None] * depths_m
        return bool(((pixels > 0) & (pixels < sizes)).all())
