import math

import numpy as np
import pytest

from soundseek.messages.transforms import TransformError, TransformTree, floor_pose, matrix_of


def link(x_m, y_m, yaw_rad):
    return x_m, y_m, 0, 0, 0, math.sin(yaw_rad / 2), math.cos(yaw_rad / 2)


@pytest.fixture
def tree():
    tree = TransformTree()
    tree.add("map", "odom", 3.0, link(10, 0, math.pi / 2))
    tree.add("odom", "base", 1.0, link(0, 0, 3.0))
    tree.add("odom", "base", 2.0, link(2, 0, -3.0))
    tree.add("base", "ears", 0.0, link(0.5, 0, 0), static=True)
    tree.add("base", "laser", 0.0, link(0, 1, math.pi), static=True)
    return tree


def test_a_chain_is_interpolated_the_short_way_round(tree):
    assert floor_pose(tree.lookup("map", "ears", 1.5)) == pytest.approx((10, 0.5, -math.pi / 2))
    assert tree.lookup("laser", "ears", 0)[:2, 3] == pytest.approx((-0.5, 1))
    assert list(tree.moving_links("map", "ears").items()) == [("base", 2.0), ("odom", 3.0)]


@pytest.mark.parametrize("set_back_to_s", [1.0, -60.0])
def test_what_tells_nothing_new_is_dropped_unless_the_clock_was_set_back(tree, set_back_to_s):
    assert not tree.add("odom", "base", 1.8, link(7, 0, 0))
    assert not tree.add("odom", "base", 2.0, link(7, 0, 0))
    assert not tree.add("odom", "base", 3.0, link(math.nan, 0, 0))
    assert not tree.add("odom", "base", 3.0, (0,) * 7)
    assert floor_pose(tree.lookup("odom", "base", 9)).x_m == 2
    assert tree.add("odom", "base", set_back_to_s, link(7, 0, 0))
    assert floor_pose(tree.lookup("odom", "base", 9)).x_m == 7


def test_unjoined_frames_and_loops_are_errors(tree):
    with pytest.raises(TransformError, match="map and camera"):
        tree.lookup("map", "camera", 0)
    tree.add("ears", "map", 0.0, link(0, 0, 0))
    with pytest.raises(TransformError, match="loop"):
        tree.lookup("map", "ears", 0)


def test_roll_pitch_and_yaw_are_urdfs():
    # The usual origin of an optical frame: z forward, x right, y down.
    rotation = matrix_of((0, 0, 0), (-math.pi / 2, 0, -math.pi / 2))[:3, :3]
    np.testing.assert_allclose(rotation, [[0, 0, 1], [-1, 0, 0], [0, -1, 0]], atol=1e-12)
