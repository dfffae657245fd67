"""Build an occupancy map from depth images, lidar scans and bumps.

Each cell keeps a word of bits: one for each 0.1 m of height, and one for each other kind of evidence. A ray
clears only its own bit, so a lidar that passes under a table does not erase what the camera saw of it.

Odometry drifts, so walls seen long ago come to stand in doorways. A lidar's ray therefore also clears
what the camera saw standing in its way, once the robot has driven on: soon if it was tall, else much later.
"""

import math

import numba
import numpy as np
from scipy import ndimage

from soundseek.geometry import Grid, Pose, wrap_angle
from soundseek.planning.occupancy import (
    FLAT,
    FREE,
    LOW,
    OCCUPIED,
    RESOLUTION_M,
    UNKNOWN,
    OccupancyMap,
    grid_round,
)
from soundseek.vision.camera import DepthImage

DEPTH_RANGE_M = 8.0
SCAN_RANGE_M = 12.0
FLOOR_M = 0.1  # depth within this of the floor is the floor; lower is a drop

_LAYER_M = 0.1
_LAYERS = 15  # up to the top of a Stretch
_HIGH_LAYER = 11  # from here up, an obstacle stands between a sound and the ears
_HIGH = (1 << _LAYERS) - (1 << _HIGH_LAYER)
_OVER_A_BODY = (1 << _LAYERS) - (1 << 4)  # somebody who lies on the floor is under 0.4 m high
_SCAN_LAYER = _LAYERS
_BUMP = 1 << 16
_OBSTACLE = (1 << 17) - 1
_SEEN = 1 << 17
_SEEN_OVER = 1 << 18
_FAR_HIGH = 1 << 19  # something tall was seen here from too far off to say just where
# A stereo camera's error grows with the square of the distance. Beyond this, a lidar places walls better.
_TRUSTED_DEPTH_M = 3.0
_TALL_STALE_M, _LOW_STALE_M = 1.0, 6.0  # of driving
_TURN_M_RAD = 1.0  # a turn makes odometry drift too
_LEAST_STEP_M = 0.1  # a smaller change of pose may be a localiser's jitter
_RAISED = (1 << _LAYERS) - 2  # all layers but the lowest, which holds the drops
_AT_LIDAR_HEIGHT = 0b110  # from 0.1 to 0.3 m. A lidar cannot tell that a table's top has gone
# The end of a ray that grazes a wall runs through the wall's own cells, and must not clear them.
_CLEARED_PART = 0.8
# A lidar's ray clears all but its last few cells, as far as the rays beside it reach too.
_SHORT_OF_HIT_M, _RAYS_BESIDE = 0.1, 2
_GROWTH_M = 4.0
_DEPTH_COLUMNS = 128


class Mapper:
    """A map that grows with what the robot sees. `map` is changed in place until it has to grow."""

    def __init__(self) -> None:
        self.map = OccupancyMap.empty()
        self._bits = np.zeros((0, 0), np.int32)
        # What `_driven_m` was when the camera last hit each cell.
        self._seen_at_m = np.zeros((0, 0), np.float32)
        self._driven_m = 0.0
        self._scanned_from: Pose | None = None

    def add_depth(self, pose: Pose, depth: DepthImage) -> None:
        """Add an image taken with the base at `pose`."""
        eye_m = depth.camera.mount[:3, 3]
        points_m = depth.points_m(max(1, min(depth.camera.shape) // _DEPTH_COLUMNS))
        ends_m, layers, hit = _ray_ends(points_m, *map(float, eye_m))
        cleared = np.full(len(hit), _CLEARED_PART)
        # Every fifth ray is enough to clear; an odd stride visits every column.
        self._add_rays(pose, eye_m[:2], eye_m[2] / _LAYER_M, ends_m, layers, hit, cleared, _LAYERS, 5)

    def add_scan(self, pose: Pose, angles_rad: np.ndarray, ranges_m: np.ndarray) -> None:
        """Add a scan taken with the lidar at `pose`. By REP 117, +inf is clear and NaN is no reading."""
        last = self._scanned_from = self._scanned_from or pose
        step_m = math.dist(pose[:2], last[:2]) + _TURN_M_RAD * abs(wrap_angle(pose.yaw_rad - last.yaw_rad))
        if step_m > _LEAST_STEP_M:
            self._driven_m, self._scanned_from = self._driven_m + step_m, pose
        valid = ranges_m > 0
        angles_rad, ranges_m = angles_rad[valid], ranges_m[valid]
        ends_m = np.stack([np.cos(angles_rad), np.sin(angles_rad)], axis=-1)
        ends_m *= np.minimum(ranges_m + 0.01, SCAN_RANGE_M)[:, None]
        layers = np.full(len(ends_m), _SCAN_LAYER + 0.5)
        hit = ranges_m < SCAN_RANGE_M
        sure_m = (
            ndimage.minimum_filter1d(ranges_m.clip(max=SCAN_RANGE_M), 2 * _RAYS_BESIDE + 1) - _SHORT_OF_HIT_M
        )
        cleared = np.maximum(sure_m / ranges_m, _CLEARED_PART)
        self._add_rays(pose, np.zeros(2), _SCAN_LAYER + 0.5, ends_m, layers, hit, cleared, _SCAN_LAYER + 1, 1)

    def add_bump(self, pose: Pose, radius_m: float) -> None:
        """Mark what stopped a base of `radius_m` that tried to drive ahead."""
        points_m = pose.to_world([(radius_m + 0.03, side_m) for side_m in (-0.05, 0, 0.05)])
        self._cover(points_m)
        self._bits[self.map.grid.cells_of(points_m)] |= _BUMP | _SEEN_OVER
        self._publish(points_m)

    def _add_rays(
        self,
        pose: Pose,
        start_m: np.ndarray,
        start_layer: float,
        ends_m: np.ndarray,
        end_layers: np.ndarray,
        hit: np.ndarray,
        cleared: np.ndarray,
        top_layer: int,
        stride: int,
    ) -> None:
        points_m = pose.to_world(np.vstack([start_m, ends_m]))
        xs_m, ys_m = points_m.T
        corners_m = np.array([[xs_m.min(), ys_m.min()], [xs_m.max(), ys_m.max()]])
        self._cover(corners_m)
        points = np.empty((len(points_m), 3))
        points[:, 0], points[:, 1] = self.map.grid.to_cell_units(points_m).T
        points[0, 2], points[1:, 2] = start_layer, end_layers
        trusted = np.inf if self._scanned_from is None else _TRUSTED_DEPTH_M / RESOLUTION_M
        parts = np.where(hit, cleared, 1.0)
        _clear(self._bits, self._seen_at_m, self._driven_m, points[0], points[1:], parts, top_layer, stride)
        _mark(self._bits, self._seen_at_m, self._driven_m, points[0], points[1:][hit], trusted)
        self._publish(corners_m)

    def _publish(self, points_m: np.ndarray) -> None:
        rows, columns = self.map.grid.cells_of(points_m)
        window = np.s_[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
        bits, cells = self._bits[window], self.map.cells[window]
        cells[bits != 0] = FREE
        obstacles = bits & _OBSTACLE != 0
        words = bits[obstacles]
        is_flat = (words & _AT_LIDAR_HEIGHT != 0) & (words & _OVER_A_BODY == 0)
        is_low = words & (_HIGH | _FAR_HIGH | _SEEN_OVER) == _SEEN_OVER
        cells[obstacles] = np.where(is_low, np.where(is_flat, FLAT, LOW), OCCUPIED)

    def _cover(self, points_m: np.ndarray) -> None:
        old = self.map.grid
        units = old.to_cell_units(points_m)
        if (units >= 1).all() and (units < np.subtract(old.shape[::-1], 1)).all():
            return
        grid = grid_round(points_m, _GROWTH_M, RESOLUTION_M)
        if self._bits.size:
            grid = grid_round(np.vstack([_corners_m(old), _corners_m(grid)]), 0, RESOLUTION_M)
        bits, cells = np.zeros(grid.shape, np.int32), np.full(grid.shape, UNKNOWN, np.int8)
        row, column = grid.cells_of(old.centres_of(0, 0))
        window = np.s_[row : row + old.shape[0], column : column + old.shape[1]]
        bits[window], cells[window] = self._bits, self.map.cells
        seen_at_m = np.zeros(grid.shape, np.float32)
        seen_at_m[window] = self._seen_at_m
        self._bits, self._seen_at_m, self.map = bits, seen_at_m, OccupancyMap(grid, cells)


def _corners_m(grid: Grid) -> np.ndarray:
    return grid.centres_of([0, grid.shape[0] - 1], [0, grid.shape[1] - 1])


@numba.njit(cache=True)
def _ray_ends(
    points_m: np.ndarray, eye_x_m: float, eye_y_m: float, eye_z_m: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where the ray to each point ends: its place on the floor, its layer, and whether at an obstacle."""
    ends_m, layers, hit = (
        np.empty((len(points_m), 2)),
        np.empty(len(points_m)),
        np.empty(len(points_m), np.bool_),
    )
    for ray in range(len(points_m)):
        dx, dy, dz = points_m[ray, 0] - eye_x_m, points_m[ray, 1] - eye_y_m, points_m[ray, 2] - eye_z_m
        # Where a ray goes below the floor, the obstacle is the floor that is missing.
        drop = dz + eye_z_m < -FLOOR_M
        if drop:
            part = -eye_z_m / dz
            dx, dy, dz = dx * part, dy * part, dz * part
        reach_m = max(math.sqrt(dx * dx + dy * dy), 1e-3)
        part = min(reach_m + 0.01, DEPTH_RANGE_M) / reach_m
        ends_m[ray, 0], ends_m[ray, 1] = eye_x_m + dx * part, eye_y_m + dy * part
        layers[ray] = max((eye_z_m + dz * part) / _LAYER_M, 0)
        hit[ray] = (drop or dz + eye_z_m > FLOOR_M) and reach_m < DEPTH_RANGE_M and layers[ray] < _LAYERS
    return ends_m, layers, hit


@numba.njit(cache=True)
def _clear(
    bits: np.ndarray,
    seen_at_m: np.ndarray,
    driven_m: float,
    start: np.ndarray,
    ends: np.ndarray,
    cleared: np.ndarray,
    top_layer: int,
    stride: int,
) -> None:
    """Clear this part of each ray. Points are a column, a row and a layer."""
    for ray in range(0, len(ends), stride):
        dx, dy, dz = ends[ray, 0] - start[0], ends[ray, 1] - start[1], ends[ray, 2] - start[2]
        steps = int(math.hypot(dx, dy)) + 1
        for step in range(steps):
            part = step / steps
            row, column = int(start[1] + part * dy), int(start[0] + part * dx)
            layer = int(start[2] + part * dz)
            if layer >= top_layer:
                if dz >= 0:
                    break
                continue
            word = bits[row, column] | _SEEN
            if part < cleared[ray]:
                word &= ~(1 << layer)
                if layer < _LAYERS:
                    word |= _SEEN_OVER
                    if step * RESOLUTION_M < _TRUSTED_DEPTH_M:
                        word &= ~_FAR_HIGH
                elif word & _AT_LIDAR_HEIGHT:
                    stale_m = _TALL_STALE_M if word & _HIGH else _LOW_STALE_M
                    if driven_m - seen_at_m[row, column] > stale_m:
                        word &= ~_RAISED
            bits[row, column] = word


@numba.njit(cache=True)
def _mark(
    bits: np.ndarray,
    seen_at_m: np.ndarray,
    driven_m: float,
    start: np.ndarray,
    ends: np.ndarray,
    trusted: float,
) -> None:
    """Mark the ends of rays that hit something. A camera's count as obstacles only within `trusted` cells."""
    for ray in range(len(ends)):
        row, column, layer = int(ends[ray, 1]), int(ends[ray, 0]), int(ends[ray, 2])
        if layer == _SCAN_LAYER:
            bits[row, column] |= _SEEN | 1 << layer
        elif (ends[ray, 0] - start[0]) ** 2 + (ends[ray, 1] - start[1]) ** 2 <= trusted**2:
            bits[row, column] |= _SEEN | 1 << layer
            seen_at_m[row, column] = driven_m
        elif layer >= _HIGH_LAYER:
            bits[row, column] |= _FAR_HIGH
