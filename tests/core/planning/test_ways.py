import math

import numpy as np
import pytest

from soundseek.planning.occupancy import FLAT, OCCUPIED
from soundseek.planning.paths import length_m, plan
from soundseek.planning.ways import Ways

START_M, GOAL_M = np.array([2.0, 1.5]), np.array([8.0, 1.5])


def cost_m(ways, xy_m):
    return ways.cost_m[ways.grid.cells_of(xy_m)]


def test_with_no_berth_a_way_through_a_door_is_the_shortest(two_rooms):
    by_the_door_m = 2 * math.dist(START_M, (5, 4.2 + 0.25))
    assert cost_m(Ways(two_rooms.map, START_M, 0), GOAL_M) == pytest.approx(by_the_door_m, rel=0.06)


@pytest.mark.parametrize("width_m", [0.35, 0.45, 0.5, 0.55, 0.6, 0.65])
def test_it_passes_just_the_doors_that_the_driver_does(world, width_m):
    rooms = world((5, 5.1, 0, 3), (5, 5.1, 3 + width_m, 6))
    driven = math.dist(plan(rooms.map, START_M, GOAL_M)[-1], GOAL_M) < 0.1
    assert math.isfinite(cost_m(Ways(rooms.map, START_M, 0.7), GOAL_M)) == driven


def test_waypoints_give_a_berth_to_what_could_be_a_person(world):
    rooms, points_m = world((4.8, 5.2, 1.3, 1.7)), [START_M]
    while math.dist(points_m[-1], GOAL_M) > 0.15:
        points_m.append(Ways(rooms.map, points_m[-1], 0.7).waypoint_m(GOAL_M))
    driven_m = np.concatenate(np.linspace(points_m[:-1], points_m[1:], 30))
    assert rooms.clearance_m(driven_m).min() > 0.55
    assert length_m(np.array(points_m)) < 6.8


def with_a_body(rooms, xy_m, value):
    """Somebody lies along x with the value FLAT, and otherwise stands."""
    x_m, y_m = np.moveaxis(rooms.map.grid.centres_of(*np.indices(rooms.map.grid.shape)) - xy_m, -1, 0)
    rooms.map.cells[(abs(x_m) < 0.85) & (abs(y_m) < 0.22) if value == FLAT else np.hypot(x_m, y_m) < 0.22] = (
        value
    )
    return rooms.map


@pytest.mark.parametrize(
    ("xy_m", "value"), [((5.9, 4.6), OCCUPIED), ((6.2, 3.9), FLAT)], ids=["stands", "lies"]
)
def test_no_way_leads_past_somebody_at_the_only_door(two_rooms, xy_m, value):
    floor = with_a_body(two_rooms, xy_m, value)
    assert math.isfinite(cost_m(Ways(floor, START_M, 0), GOAL_M))
    assert math.isinf(cost_m(Ways(floor, START_M, 1.2), GOAL_M))


def test_the_smear_that_a_walker_leaves_gets_a_berth_once_they_sound_near(world):
    floor, beside_m = world((3.2, 3.6, 1.0, 2.2)).map, (2.75, 1.5)
    assert math.isfinite(cost_m(Ways(floor, START_M, 0.7), beside_m))
    assert math.isinf(cost_m(Ways(floor, START_M, 0.7, caller_near=True), beside_m))


def test_the_wall_between_two_doors_is_nobody(world):
    rooms = world((5, 5.25, 0, 2), (5, 5.2, 2.8, 3.3), (5, 5.25, 4.1, 6))
    assert math.isfinite(cost_m(Ways(rooms.map, START_M, 0.7), GOAL_M))


def test_a_robot_that_is_too_near_somebody_can_leave_but_not_come_nearer(world):
    ways = Ways(with_a_body(world(), (2.7, 1.5), OCCUPIED), START_M, 0.7)
    assert math.isfinite(cost_m(ways, GOAL_M)) and math.isinf(cost_m(ways, (2.2, 1.5)))
