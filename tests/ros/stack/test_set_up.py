"""The robot as a first run finds it: its head, its driver and its clock."""

import math

import pytest
from std_msgs.msg import Bool, String

from soundseek_msgs.action import Seek
from soundseek_msgs.msg import BaseStatus
from soundseek_ros.node import LATCHED

Result = Seek.Result


@pytest.mark.parametrize("step_s", [3600, -3600, -5])
def test_a_step_of_the_clock_neither_ends_a_seek_nor_prolongs_it(stack, step_s):
    stack.use("cmd_vel")
    goal = stack.send(("go", 3, 0), time_limit_s=4.0)
    stack.get_moving()
    stepped_s = stack.world.time_s
    stack.step_clock(step_s)
    # The rig's ears give only noise.
    assert stack.result_of(goal, 5).ending in (Result.TIMED_OUT, Result.NOTHING_HEARD)
    assert stack.world.time_s - stepped_s > 2
    stack.step_clock(0.0)
    stack.run_for(2.0)


@pytest.mark.parametrize(
    ("backend", "drop_m"), [("cmd_vel", 0.17), ("nav2_jazzy", math.inf), ("stretch_body", 0.5)]
)
def test_a_drop_too_near_for_a_level_camera_stops_the_base(stack, backend, drop_m):
    world = stack.use_near_a_drop(backend, 0.8, drop_m).world
    world.topics.mode = "navigation"  # as the launch file starts the driver
    goal = stack.send(("go", 0.95, 0))
    stack.get_moving()
    stack.run_until(lambda: world.velocity[0] == 0 or world.pose.x_m + 0.22 > 0.8)
    stack.run_for(2.0)
    assert 0.3 < world.pose.x_m < 0.8 - 0.22
    goal.cancel()
    stack.result_of(goal)


def test_a_fixed_camera_that_misses_the_near_floor_is_named(stack):
    world = stack.world
    stack.use("cmd_vel", fresh=True, driver="none")
    down_rad = world.topics.head_rad
    world.aim_head(0.0, 0.0)
    stack.run_until(lambda: stack.status.state == BaseStatus.REFUSING)
    world.aim_head(*down_rad)
    assert "only_seen_floor" in stack.status.reason
    stack.run_until(lambda: stack.status.state == BaseStatus.READY)


def test_the_wrong_kind_of_twist_is_named_and_the_guard_outlives_its_correction(stack):
    stack.use("cmd_vel").processes.stop("bridge")
    stack.processes.start_node("bridge", {"use_sim_time": True, "cmd_vel_stamped": True})
    stack.run_until(lambda: "takes Twist: set cmd_vel_stamped to false" in stack.status.reason, 180)
    stack.run_for(1.0)
    stack.use("cmd_vel", fresh=True)
    assert stack.result_of(stack.send(("turn", 0.2))).ending == Result.ARRIVED


def test_a_stretch_4_drives_in_active_mode(stack):
    states = {"mode": String(data="active"), "is_homed": Bool(data=True), "is_runstopped": Bool(data=False)}
    for name, message in states.items():
        stack.node.create_publisher(type(message), f"/four/{name}", LATCHED).publish(message)
    stack.use("cmd_vel", fresh=True, driver="stretch4", driver_namespace="/four")
    stack.world.topics.mode = "navigation"  # the rig's wheels are a Stretch 3's
    assert stack.result_of(stack.send(("turn", 0.2))).ending == Result.ARRIVED
