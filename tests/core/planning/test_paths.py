import math

import numpy as np
import pytest

from soundseek.planning import ROBOT_RADIUS_M, free_run_m, nearest_free
from soundseek.planning.occupancy import OccupancyMap
from soundseek.planning.paths import length_m, plan


def test_unknown_floor_is_crossed_in_a_straight_line():
    path_m = plan(OccupancyMap.empty(), np.array([1.0, 1.0]), np.array([5.0, 5.0]))
    assert length_m(path_m) == pytest.approx(4 * math.sqrt(2), rel=0.03)


def test_a_path_takes_the_door_even_far_off_the_line(two_rooms):
    path_m = plan(two_rooms.map, np.array([4.0, 0.5]), np.array([6.0, 0.5]))
    assert path_m[-1].tolist() == [6, 0.5]
    assert two_rooms.clearance_m(path_m).min() > ROBOT_RADIUS_M
    assert length_m(path_m) == pytest.approx(2 * math.hypot(1, 4.1), rel=0.1)


def test_a_gap_narrower_than_the_robot_is_no_way(world):
    rooms = world((5, 5.1, 0, 3), (5, 5.1, 3.4, 6))
    assert plan(rooms.map, np.array([2.0, 3.2]), np.array([8.0, 3.2]))[:, 0].max() < 5


def test_a_robot_against_a_wall_can_leave(two_rooms):
    assert plan(two_rooms.map, np.array([0.15, 3.0]), np.array([3.0, 3.0]))[-1].tolist() == [3, 3]


def test_a_blocked_goal_moves_to_the_nearest_side(world):
    table = world((3, 5, 2, 4))
    np.testing.assert_allclose(nearest_free(table.map, np.array([3.3, 3.0])), (2.77, 3), atol=0.06)
    assert nearest_free(table.map, np.array([1.0, 3.0])).tolist() == [1, 3]


def test_free_run_is_where_the_disc_touches():
    runs_m = free_run_m(np.array([[2.0, 0.3]]), np.radians([0, 90, 180]), 0.5)
    assert runs_m.tolist() == [pytest.approx(1.6), np.inf, np.inf]
