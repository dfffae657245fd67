"""A camera that floats, in a world of boxes whose depth is worked out here."""

import numpy as np
import pytest

from soundseek.geometry import Pose
from soundseek.planning.mapping import Mapper
from soundseek.planning.occupancy import FREE, OBSTACLE_FROM
from soundseek.vision.camera import Camera, DepthImage
from soundseek.vision.floor import FloorFinder

LIFTS_M = [0.0, 0.05, 0.12, 0.2, 0.27]
# Boxes, as (x from, x to, y from, y to, z from, z to).
FLOOR = (-9, 9, -9, 9, -9, 0)
FAR_WALL = (6, 7, -9, 9, -9, 3)


def view(boxes, lift_m, x_m=0.0, shape=(128, 128)):
    """Looking along x, with a camera that is said to be 1.25 m high."""
    rows, columns = np.indices(shape) - (np.array(shape)[:, None, None] - 1) / 2
    rays = np.stack([np.ones(shape), -columns / (shape[1] / 2), -rows / (shape[1] / 2)], axis=-1)
    sides = (np.reshape(boxes, (-1, 3, 2)) - np.c_[[x_m, 0, 1.25 + lift_m]]) / rays[:, :, None, :, None]
    enter, leave = sides.min(axis=-1).max(axis=-1), sides.max(axis=-1).min(axis=-1)
    depth_m = np.where((enter < leave) & (enter > 0), enter, 10).min(axis=-1)
    return DepthImage(depth_m.astype(np.float32), Camera.level(shape))


def mapped(boxes, lifts_m):
    """The map after a step of 0.25 m with each lift, from x = 0."""
    finder, mapper = FloorFinder(), Mapper()
    for step, lift_m in enumerate(lifts_m):
        mapper.add_depth(Pose(step / 4, 0), finder.place(view(boxes, lift_m, step / 4)))
    return mapper.map


def obstacles_m(floor_map):
    return floor_map.obstacles_near(np.zeros(2), 5.5)


def found_m(*images):
    finder = FloorFinder()
    return [finder.place(image).camera.mount[2, 3] - 1.25 for image in images]


@pytest.mark.parametrize("lifts_m", [*([lift_m] for lift_m in LIFTS_M), [0, 0.2, 0.03, 0.27, 0.12, 0]])
def test_the_floor_is_free(lifts_m):
    floor_map = mapped([FLOOR, FAR_WALL], lifts_m)
    assert len(obstacles_m(floor_map)) == 0
    assert floor_map.cells[floor_map.grid.cells_of((2.5, 0))] == FREE


@pytest.mark.parametrize("lift_m", LIFTS_M)
@pytest.mark.parametrize("height_m", [0.15, 0.45])
def test_a_low_box_is_an_obstacle_and_the_floor_round_it_is_not(lift_m, height_m):
    found = obstacles_m(mapped([FLOOR, FAR_WALL, (1.3, 2, -0.4, 0.4, 0, height_m)], [lift_m]))
    assert len(found) > 30
    assert (np.abs(found - (1.65, 0)) < (0.41, 0.46)).all()


@pytest.mark.parametrize("lift_m", LIFTS_M)
@pytest.mark.parametrize("other_m", [-1.0, -0.15, 0.15])
def test_a_drop_or_a_platform_that_fills_most_of_the_view_is_an_obstacle(lift_m, other_m):
    boxes = [(-9, 2.5, -9, 9, -9, 0), (2.5, 9, -9, 9, -9, other_m), FAR_WALL]
    floor_map = mapped(boxes, [lift_m] * 4)
    assert obstacles_m(floor_map)[:, 0].min() == pytest.approx(2.5, abs=0.08)
    assert (floor_map.cells[floor_map.grid.cells_of([(x, 0) for x in (2.52, 2.57)])] >= OBSTACLE_FROM).any()


def test_a_platform_at_the_robots_feet_does_not_replace_a_floor_that_still_shows():
    boxes = [FLOOR, FAR_WALL, (2, 3.2, -1.2, 1.2, 0, 0.15)]
    assert found_m(*(view(boxes, 0.2, x_m) for x_m in (0, 1))) == pytest.approx([0.2, 0.2], abs=0.005)


@pytest.mark.parametrize("lift_m", LIFTS_M)
def test_the_height_is_kept_where_no_floor_shows(lift_m):
    hall = view([FLOOR, FAR_WALL], lift_m)
    stairwell = view([(-9, 0.5, -9, 9, -9, 0), (0.5, 9, -9, 9, -9, -1), (3, 4, -9, 9, -9, 3)], lift_m)
    bed = view([FLOOR, (0.3, 5, -5, 5, 0, 0.5)], lift_m)
    wall = view([FLOOR, FAR_WALL], lift_m, x_m=5.5)
    blanks = [DepthImage(np.full((128, 128), value, "f4"), hall.camera) for value in (0, np.nan, np.inf)]
    assert found_m(hall, stairwell, bed, wall, *blanks) == pytest.approx([lift_m] * 7, abs=0.005)


def test_the_foot_of_a_wall_is_not_a_drop():
    finder, mapper = FloorFinder(), Mapper()
    finder.place(view([FLOOR, FAR_WALL], 0.0))
    mapper.add_depth(Pose(0, 0), finder.place(view([FLOOR, (1.45, 2, -9, 9, 0, 3)], 0.2)))
    assert obstacles_m(mapper.map)[:, 0].min() > 1.4


@pytest.mark.parametrize("shape", [(64, 64), (128, 128), (240, 320)])
def test_noise_holes_and_other_sizes(shape):
    rng = np.random.default_rng(0)
    clean = [view([FLOOR, FAR_WALL], lift_m, shape=shape) for lift_m in LIFTS_M]
    spoilt = rng.normal(1, 0.01, (len(clean), *shape)) * (rng.random((len(clean), *shape)) > 0.2)
    images = [DepthImage(one.depth_m * gains, one.camera) for one, gains in zip(clean, spoilt, strict=True)]
    assert found_m(*images) == pytest.approx(LIFTS_M, abs=0.05)
