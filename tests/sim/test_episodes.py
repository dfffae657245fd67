import math

import numpy as np
import pytest
import shapely

from soundseek.errors import InputError
from soundseek.geometry import Pose
from soundseek.hearing.features import RATE_HZ
from soundseek_sim.base import Base
from soundseek_sim.episodes import distance_m, sample_episode
from soundseek_sim.heads import parametric_head
from soundseek_sim.robot import SimulatedRobot
from soundseek_sim.scenes.plan import raise_plan
from soundseek_sim.soundscape import Soundscape


def test_distance_is_straight_in_the_open(corner):
    assert distance_m(corner, (3, 0.5), (3.7, 1.2)) == pytest.approx(0.7 * math.sqrt(2), abs=0.05)


def test_distance_goes_round_a_corner_at_the_robots_radius(corner):
    radius_m, to_corner_m = 0.2, math.hypot(5, 1)
    bend_rad = math.pi / 2 - 2 * math.atan2(1, 5) + 2 * math.asin(radius_m / to_corner_m)
    taut_m = 2 * math.sqrt(to_corner_m**2 - radius_m**2) + radius_m * bend_rad
    assert distance_m(corner, (7, 1), (1, 7)) == pytest.approx(taut_m, rel=0.015)


@pytest.mark.parametrize("seed", range(6))
def test_a_hidden_start_is_behind_a_wall_and_in_range(corner, seed):
    episode = sample_episode(corner, seed, hidden=True)
    line = shapely.LineString([episode.start[:2], episode.source[:2]])
    assert episode.hidden
    assert line.intersects(shapely.box(2, 2, 8, 8))
    assert 3 <= episode.shortest_m <= 20
    assert episode == sample_episode(corner, seed, hidden=True)


def test_a_cupboard_is_too_small_for_an_episode():
    with pytest.raises(InputError, match="cupboard: it has no two places 3 m apart"):
        sample_episode(raise_plan("cupboard", shapely.box(0, 0, 2, 2)), 0, hidden=False)


def test_the_base_stops_at_a_wall_and_can_leave_it(corner):
    base = Base(corner, Pose(5, 1, math.pi / 2))
    assert [base.move(0.25, 0) for _ in range(5)] == [True, True, True, False, False]
    assert base.pose.y_m == pytest.approx(2 - 0.22, abs=0.04)
    assert (base.collisions, base.path_m) == (1, pytest.approx(base.pose.y_m - 1))
    assert base.move(-0.25, 0)


def test_odometry_drifts_by_its_share(corner):
    base = Base(corner, Pose(1, 1), drift=0.02)
    for _ in range(500):
        base.move(0.01, 0)
    assert base.pose == pytest.approx((6, 1, 0))
    assert abs(base.odometry.x_m - 6) == pytest.approx(0.1, abs=0.02)
    assert abs(base.odometry.yaw_rad) == pytest.approx(0.05, abs=0.01)


def test_the_robot_gathers_speed_as_a_stretch_does(corner):
    robot = SimulatedRobot(corner, Soundscape(parametric_head(), []), Pose(1, 1))
    robot.command(5.0, 0.0)
    blocks = [robot.advance(RATE_HZ // 10) for _ in range(30)]
    ramp_s = 0.26 / 0.12
    assert robot.pose.x_m - 1 == pytest.approx(0.26 * (3 - ramp_s / 2), abs=0.02)
    assert (robot.time_s, np.hstack(blocks).shape) == (3, (2, 3 * RATE_HZ))
