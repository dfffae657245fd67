import math

import numpy as np
import pytest

from soundseek.geometry import Pose
from soundseek.messages.transforms import matrix_of
from soundseek.orders import DriveState, GoTo
from soundseek.planning.driving import VelocityDriver
from soundseek.planning.floor import DRIVING_HEAD_RAD, SeenFloor
from soundseek.planning.occupancy import OccupancyMap
from soundseek.vision.camera import Camera, DepthImage

RADIUS_M = 0.22


def d435(pan_rad, tilt_rad):
    """On its side, 87 degrees tall and 58 wide, where a Stretch has it."""
    on_its_side = np.array([[0, 0, 1, 0], [0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 0, 1]])
    mount = matrix_of((0.04, 0, 1.3), (0, -tilt_rad, pan_rad)) @ on_its_side
    return Camera((60, 106), np.array([[55.8, 0, 52.5], [0, 54.1, 29.5], [0, 0, 1]]), mount)


DOWN = d435(*DRIVING_HEAD_RAD)


def picture(pose, camera=DOWN, missing=lambda x_m, y_m: x_m > math.inf, lower_m=None):
    """A floor. Where it is `missing`, there is no depth, or another floor `lower_m` down."""
    rays = camera.rays()
    depth_m = np.where(rays[..., 2] < -0.1, -1.3 / rays[..., 2], 0)
    x_m, y_m = np.moveaxis(pose.to_world(rays[..., :2] * depth_m[..., None] + (0.04, 0)), -1, 0)
    beyond_m = 0 if lower_m is None else depth_m * (1.3 + lower_m) / 1.3
    return DepthImage(np.where(missing(x_m, y_m), beyond_m, depth_m), camera)


def seen(pose, *arguments, **options):
    floor = SeenFloor(RADIUS_M)
    floor.add(pose, picture(pose, *arguments, **options))
    return floor


def test_only_a_head_that_looks_down_and_ahead_lets_the_base_go():
    pose = Pose(3, -2, 1.0)
    assert seen(pose).in_view(pose) and seen(pose).run_m(pose) > 1.0
    for camera in (d435(0, 0), d435(-1.57, -0.7)):
        assert not seen(pose, camera).in_view(pose) and seen(pose, camera).run_m(pose) == 0
    assert SeenFloor(RADIUS_M).run_m(pose) == seen(pose).run_m(Pose(3, -2, 4.0)) == 0


def test_specks_with_no_depth_are_no_drop():
    specks = np.random.default_rng(0).random(DOWN.shape) < 0.2
    assert seen(Pose(0, 0), missing=lambda *_: specks).run_m(Pose(0, 0)) > 0.7


@pytest.mark.parametrize("lower_m", [None, 0.17])
@pytest.mark.parametrize(
    ("edge_m", "width_m", "heading_rad"), [(0.8, 9, 0), (0.35, 9, 0), (0.8, 0.25, 0), (0.5, 9, 1.2)]
)
def test_the_base_stops_short_of_a_drop_that_no_map_has(lower_m, edge_m, width_m, heading_rad):
    pose, floor, driver = Pose(0, 0, heading_rad), SeenFloor(RADIUS_M), VelocityDriver()
    driver.start(GoTo(*pose.to_world((4, 0))), pose)
    while driver.state is DriveState.BUSY:
        gap = picture(pose, missing=lambda x_m, _: (edge_m < x_m) & (x_m < edge_m + width_m), lower_m=lower_m)
        floor.add(pose, gap)
        speed, rate = driver.velocity(pose, OccupancyMap.empty(), 0.2, floor.run_m(pose))
        pose = Pose(*pose.to_world((0.2 * speed, 0)), pose.yaw_rad + 0.2 * rate)
    assert driver.state is DriveState.BLOCKED
    assert edge_m - 0.25 < pose.x_m + RADIUS_M < edge_m
