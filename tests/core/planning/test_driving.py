import math

import numpy as np
import pytest

from soundseek.geometry import Pose
from soundseek.orders import DriveState, GoTo, Listen, Turn
from soundseek.planning import ROBOT_RADIUS_M
from soundseek.planning.driving import Action, StepDriver, VelocityDriver
from soundseek.planning.mapping import Mapper

DT_S = 0.05


def roll(driver, pose, floor, seconds):
    """Drive ideal wheels until they stand with nothing to do. Returns the poses and the velocities."""
    poses, velocities = [pose], [(0.0, 0.0)]
    for _ in range(round(seconds / DT_S)):
        speed, rate = driver.velocity(poses[-1], floor, DT_S)
        velocities.append((speed, rate))
        poses.append(Pose(*poses[-1].to_world((speed * DT_S, 0)), poses[-1].yaw_rad + rate * DT_S))
        if driver.state is not DriveState.BUSY and (speed, rate) == (0, 0):
            break
    return np.array(poses), np.array(velocities)


def started(driver, command, pose):
    driver.start(command, pose)
    return driver


def test_velocities_take_a_stretch_through_a_door_within_its_limits(two_rooms):
    pose = Pose(3.5, 3, math.pi)
    driver = started(VelocityDriver(), GoTo(6.5, 3), pose)
    poses, velocities = roll(driver, pose, two_rooms.map, 45)
    assert driver.state is DriveState.DONE
    assert math.dist(poses[-1, :2], (6.5, 3)) < 0.15
    assert two_rooms.clearance_m(poses[:, :2]).min() > ROBOT_RADIUS_M
    assert velocities[:, 0].max() == pytest.approx(0.26)
    assert np.abs(np.diff(velocities[:, 0])).max() <= 0.12 * DT_S + 1e-9


def test_it_brakes_for_a_wall_that_appears(world):
    pose = Pose(1, 3)
    driver = started(VelocityDriver(), GoTo(8, 3), pose)
    pose = Pose(*roll(driver, pose, world().map, 4)[0][-1])
    shut = world((pose.x_m + 0.6, pose.x_m + 0.7, 0, 6))
    poses, _ = roll(driver, pose, shut.map, 30)
    assert driver.state is DriveState.BLOCKED
    assert shut.clearance_m(poses[:, :2]).min() > ROBOT_RADIUS_M


@pytest.mark.parametrize("angle_rad", [0.5, -4.0, 9.0])
def test_a_turn_is_relative_and_may_pass_half_a_circle(world, angle_rad):
    pose = Pose(1, 3, 3.0)
    driver = started(VelocityDriver(), Turn(angle_rad), pose)
    poses, _ = roll(driver, pose, world().map, 30)
    assert driver.state is DriveState.DONE
    np.testing.assert_allclose(poses[-1], (1, 3, 3.0 + angle_rad), atol=0.06)


def test_listen_brings_the_base_to_rest(world):
    pose = Pose(1, 3)
    driver = started(VelocityDriver(), GoTo(8, 3), pose)
    pose = Pose(*roll(driver, pose, world().map, 4)[0][-1])
    poses, _ = roll(started(driver, Listen(), pose), pose, world().map, 10)
    assert poses[-1, 0] - pose.x_m == pytest.approx(0.26**2 / 2 / 0.12, abs=0.02)


def test_wheels_that_do_not_move_block_the_goal(world):
    pose, floor = Pose(1, 3), world().map
    driver = started(VelocityDriver(), GoTo(3, 3), pose)
    for _ in range(34):
        velocity = driver.velocity(pose, floor, 0.5)
    assert (driver.state, velocity) == (DriveState.BLOCKED, (0, 0))


def test_a_goal_too_far_to_plan_for_is_refused(world):
    driver = started(VelocityDriver(), GoTo(1e6, 3), Pose(1, 3))
    assert driver.velocity(Pose(1, 3), world().map, DT_S) == (0, 0)
    assert driver.state is DriveState.BLOCKED


@pytest.mark.parametrize("seed", range(4))
def test_steps_find_the_door_with_no_map(two_rooms, seed):
    rng = np.random.default_rng(seed)
    pose = Pose(*rng.uniform((1, 1, -3), (4, 5, 3)))
    goal = GoTo(*rng.uniform((6, 1), (9, 5)))
    driver, mapper = started(StepDriver(), goal, pose), Mapper()
    for _ in range(150):
        mapper.add_scan(pose, *two_rooms.scan(pose))
        action = driver.action(pose, mapper.map)
        turn_rad = math.radians({Action.LEFT: 10, Action.RIGHT: -10}.get(action, 0))
        pose = Pose(*pose.to_world((0.25 * (action is Action.FORWARD), 0)), pose.yaw_rad + turn_rad)
        assert two_rooms.clearance_m(pose.xy_m) > ROBOT_RADIUS_M
        if action is Action.WAIT:
            break
    assert driver.state is DriveState.DONE
    assert math.dist(pose.xy_m, goal.xy_m) < 0.25
