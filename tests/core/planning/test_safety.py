import math

import numpy as np

from soundseek.geometry import Grid, Pose
from soundseek.planning.driving import STRETCH
from soundseek.planning.occupancy import OCCUPIED, OccupancyMap
from soundseek.planning.safety import body_problems, unmapped_obstacle_ahead

STOWED = {"arm": (0.0, 0.05)}


def wall_at(x_m):
    cells = np.zeros((80, 80), np.int8)
    cells[:, round((x_m + 2) / 0.05)] = OCCUPIED
    return OccupancyMap(Grid(-2, -2, 0.05, cells.shape), cells)


def test_a_joint_that_is_missing_or_unreadable_is_not_stowed():
    assert not body_problems(False, True, {"arm": 0.01}, STOWED)
    for joints in ({}, {"arm": math.nan}, {"arm": 0.06}):
        (problem,) = body_problems(False, True, joints, STOWED)
        assert "arm" in problem.reason and problem.needs_person


def test_only_what_the_planner_does_not_know_calls_for_braking():
    seen, blank = wall_at(0.65), OccupancyMap.empty()
    assert unmapped_obstacle_ahead(seen, blank, Pose(0, 0), 0.26, STRETCH)
    assert not unmapped_obstacle_ahead(seen, blank, Pose(0, 0), 0.05, STRETCH)
    assert not unmapped_obstacle_ahead(seen, blank, Pose(0, 0, math.pi / 2), 0.26, STRETCH)
    assert not unmapped_obstacle_ahead(seen, wall_at(0.75), Pose(0, 0), 0.26, STRETCH)
