import math

import numpy as np
import pytest

from soundseek.errors import InputError
from soundseek.messages.sensors import decode_depth, level_scan, small_depth
from soundseek.messages.transforms import matrix_of
from soundseek.vision.camera import Camera, DepthImage


@pytest.mark.parametrize(
    ("encoding", "kind", "scale"), [("16UC1", "<u2", 1000), ("16UC1", ">u2", 1000), ("32FC1", "<f4", 1)]
)
def test_depth_is_read_in_either_unit_and_byte_order_past_its_padding(encoding, kind, scale):
    padded = (np.array([[1.5, 2.0, 9], [0.25, 0.0, 9]]) * scale).astype(kind)
    pixels, unit_m = decode_depth(
        padded.view(np.uint8).ravel(), (2, 2), padded.strides[0], encoding, kind[0] == ">"
    )
    np.testing.assert_allclose(pixels * unit_m, [[1.5, 2.0], [0.25, 0.0]])


@pytest.mark.parametrize(("encoding", "size", "cause"), [("rgb8", 8, "rgb8"), ("16UC1", 7, "7 bytes")])
def test_an_image_that_is_no_depth_is_refused(encoding, size, cause):
    with pytest.raises(InputError, match=cause):
        decode_depth(np.zeros(size), (2, 2), 4, encoding, False)


def test_a_smaller_image_sees_the_same_points_less_the_robots_own():
    camera = Camera.level((480, 848))
    depth_m = np.random.default_rng(0).uniform(1, 4, camera.shape).astype(np.float32)
    expected_m = DepthImage(depth_m, camera).points_m(stride=4)
    depth_m[0, 0] = 0.1
    np.testing.assert_allclose(small_depth(depth_m, 1.0, camera, 0.22).points_m(), expected_m[1:], atol=1e-4)


def test_a_scan_is_turned_as_its_lidar_is_mounted():
    ranges_m = [0.05, 1, 20, math.inf]
    backward, flipped = matrix_of((0, 0, 0), (0, 0, math.pi)), matrix_of((0, 0, 0), (math.pi, 0, 0))
    angles_rad, kept_m = level_scan(np.full(4, 0.5), ranges_m, (0.15, 12), backward)
    assert angles_rad[0] == pytest.approx(0.5 - math.pi)
    np.testing.assert_array_equal(kept_m, [math.nan, 1, math.nan, math.inf])
    assert level_scan(np.full(4, 0.5), ranges_m, (0.15, 12), flipped)[0][0] == pytest.approx(-0.5)
