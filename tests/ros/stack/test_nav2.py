"""The Nav2 back end, against a server with Nav2's action layouts and its habits."""

import math

import pytest
from nav_msgs.msg import OccupancyGrid
from sensor_msgs.msg import LaserScan

from soundseek_msgs.action import Seek
from soundseek_ros.convert import map_of
from soundseek_ros.node import LATCHED

Result = Seek.Result


def test_it_waits_for_a_map_and_follows_it_as_it_grows(stack):
    world = stack.use("nav2_jazzy", mapped=False).world
    goal = stack.send(("go", 1.3, 0))
    stack.run_for(1.0)
    assert goal.feedback.phase == "starting" and "goal" not in stack.nav2_events
    world.publish_map(right_m=1.0)
    stack.get_moving()
    world.publish_map()
    result = stack.result_of(goal)
    assert result.ending == Result.ARRIVED and "map (320, 320)" in result.message
    assert "preempted" in stack.nav2_events and "off the map" not in stack.nav2_events
    assert world.pose.x_m > 1.0


@pytest.mark.parametrize(
    ("behaviour", "ending"),
    [
        ("reject", Result.FAULT),
        ("abort", Result.UNREACHABLE),
        ("succeed_early", Result.UNREACHABLE),
    ],
)
def test_a_goal_that_nav2_does_not_reach_is_no_arrival(stack, behaviour, ending):
    stack.use("nav2_jazzy").nav2_behaves(behaviour)
    assert stack.result_of(stack.send(("go", 0.9, 0))).ending == ending
    assert stack.world.pose.x_m < 0.1


@pytest.mark.parametrize(("behaviour", "x_m"), [("succeed_once", 0.6), ("recover", 0.6), ("drive", -0.6)])
def test_a_reachable_goal_is_reached_whatever_nav2_says_on_the_way(stack, behaviour, x_m):
    stack.use("nav2_jazzy").nav2_behaves(behaviour)
    assert stack.result_of(stack.send(("go", x_m, 0))).ending == Result.ARRIVED
    assert abs(stack.world.pose.x_m - x_m) < 0.3


def test_a_turn_reaches_the_wheels_and_stops_at_its_angle(stack):
    world = stack.use("nav2_jazzy").world
    assert stack.result_of(stack.send(("turn", -1.0))).ending == Result.ARRIVED
    stack.run_until(lambda: world.velocity == (0, 0))
    assert world.pose.yaw_rad == pytest.approx(-1.0, abs=0.06)


def test_an_inactive_nav2_gets_no_goal_until_it_is_active(stack):
    stack.use("nav2_jazzy").nav2_behaves("inactive")
    stack.run_until(lambda: "not active" in stack.status.reason)
    goal = stack.send(("turn", 0.2))
    stack.run_for(1.0)
    assert "goal" not in stack.nav2_events and not stack.world.commands
    stack.nav2_behaves("drive")
    assert stack.result_of(goal).ending == Result.ARRIVED


def test_somebody_elses_goal_ends_the_seek(stack):
    stack.use("nav2_jazzy")
    goal = stack.send(("go", 3, 0))
    stack.get_moving()
    stack.nav2_behaves("foreign_goal")
    result = stack.result_of(goal, 3)
    assert result.ending == Result.FAULT and "somebody else" in result.message


@pytest.mark.parametrize("backend", ["nav2_jazzy", "nav2_humble"])
def test_a_seek_succeeds_though_its_first_goal_is_preempted(stack, backend):
    world = stack.use(backend).world
    result = stack.result_of(stack.send(("turn", 0.3), ("go", 3, 1), ("swerve", 0.7, 0.2, 0.1)))
    assert result.ending == Result.ARRIVED and result.stopped_at.header.frame_id == "map"
    assert math.dist(world.pose.xy_m, (0.7, 0.2)) < 0.3
    assert "preempted" in stack.nav2_events


def test_walls_seen_from_a_wrong_initial_pose_are_forgotten(stack):
    world, maps = stack.use("nav2_jazzy").world, []
    stack.node.create_subscription(OccupancyGrid, "map", maps.append, LATCHED)
    wall_m = world.map_from_odom.to_world((0, -4))
    stack.run_until(lambda: maps and len(map_of(maps[-1]).obstacles_near(wall_m, 0.2)))
    # That wall then lies behind the true one, where no ray clears it.
    world.map_from_odom = world.map_from_odom._replace(y_m=world.map_from_odom.y_m + 1)
    stack.backend = None
    stack.run_until(lambda: not len(map_of(maps[-1]).obstacles_near(wall_m, 0.2)), 5)


def test_until_there_is_a_pose_the_scan_is_shown_at_the_maps_origin(stack):
    world, scans = stack.use("nav2_jazzy").world, []
    stack.node.create_subscription(LaserScan, "unplaced_scan", scans.append, 10)
    world.silent.add("slam")
    world.barrier_x_m = 2.0
    stack.backend = None  # the bridge will remember the barrier
    stack.run_until(lambda: scans)
    assert scans[0].header.frame_id == "map"
    assert (math.cos(scans[0].angle_min), scans[0].ranges[0]) == pytest.approx((1, 2))
    world.silent.clear()
    stack.run_until(lambda: not scans[-1].ranges)
