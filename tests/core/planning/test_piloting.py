import math

import numpy as np
import pytest

from soundseek.geometry import Pose
from soundseek.orders import DriveState, GoTo, Turn
from soundseek.planning import ROBOT_RADIUS_M
from soundseek.planning.driving import STRETCH
from soundseek.planning.occupancy import LOW, OCCUPIED, UNKNOWN, OccupancyMap
from soundseek.planning.overlay import Overlay
from soundseek.planning.piloting import MARGIN_M, Pilot, Situation

DT_S = 0.05


class Robot:
    """Wheels with a Stretch's acceleration, and a navigator that heads straight for its goal.

    Like DWB, it stands while its path starts behind it, and fails inside its margin.
    """

    def __init__(self, world, pose, endings=(), habit=None):
        self.world, self.poses, self.endings, self.habit = world, [pose], list(endings), habit
        self.velocity = self.wanted = (0.0, 0.0)
        self.goal, self.goals, self.ending, self.path_m = None, 0, DriveState.DONE, np.zeros((0, 2))
        self.pilot = Pilot(self, self.send, STRETCH)

    @property
    def idle(self):
        return self.goal is None

    def send(self, speed, rate):
        assert self.idle or (speed, rate) == (0, 0), "two drivers fight for the wheels"
        self.wanted = speed, rate

    def navigate(self, goal):
        self.goal, self.goals, self.path_m = goal, self.goals + 1, np.linspace(self.poses[-1][:2], goal[:2])

    def cancel(self):
        self.end(DriveState.BLOCKED)

    def state(self):
        return self.ending if self.idle else DriveState.BUSY

    def end(self, state):
        self.goal, self.ending, self.wanted = None, state, (0.0, 0.0)

    def follow(self, pose):
        ahead_m, left_m = pose.to_local(self.goal.xy_m)
        off_rad = math.atan2(left_m, ahead_m)
        if self.endings:
            self.end(self.endings.pop(0))
        elif self.world.clearance_m(pose.xy_m) < ROBOT_RADIUS_M + MARGIN_M - 0.01:
            self.end(DriveState.BLOCKED)
        elif math.hypot(ahead_m, left_m) < 0.25:
            self.end(DriveState.DONE)
        else:
            self.wanted = self.habit or (0.26 * (abs(off_rad) < 0.5), 1.5 * off_rad * (ahead_m > 0))

    def run(self, command, for_s=120):
        """Until the command has ended and the base stands."""
        self.pilot.start(command, self.poses[-1])
        state, floor = DriveState.BUSY, self.world.map
        for _ in range(round(for_s / DT_S)):
            pose = self.poses[-1]
            if state is DriveState.BUSY:
                state = self.pilot.step(Situation(pose, self.velocity[0], floor, floor.grid, True), DT_S)
                if state is not DriveState.BUSY:
                    self.pilot.stop()
            elif self.velocity == (0, 0):
                break
            if self.goal:
                self.follow(pose)
            self.velocity = speed, rate = STRETCH.approach(self.velocity, self.wanted, DT_S)
            self.poses.append(Pose(*pose.to_world((speed * DT_S, 0)), pose.yaw_rad + rate * DT_S))
        return state


@pytest.mark.parametrize("angle_rad", [0.17, -1.5, 4.0])
def test_a_turn_waits_for_the_base_to_stand_and_stops_at_its_angle(world, angle_rad):
    robot = Robot(world(), Pose(1, 3))
    robot.run(GoTo(8, 3), for_s=4)
    assert robot.run(Turn(angle_rad)) is DriveState.DONE
    assert robot.poses[-1][1:] == pytest.approx((3, angle_rad), abs=0.055)


@pytest.mark.parametrize(
    ("start", "endings"),
    [
        (Pose(2, 3), [DriveState.DONE, DriveState.BLOCKED, DriveState.BLOCKED]),
        (Pose(2, 3, 3.0), []),
        (Pose(2, 0.24), []),
        (Pose(2, 0.26, -1.57), []),
    ],
    ids=["false endings", "facing away", "inside the margin", "facing a wall"],
)
def test_a_reachable_goal_is_reached(world, start, endings):
    robot = Robot(world(), start, endings)
    assert robot.run(GoTo(4, 3)) is DriveState.DONE
    assert math.dist(robot.poses[-1].xy_m, (4, 3)) < 0.3


@pytest.mark.parametrize(
    "faults",
    [{"endings": [DriveState.BLOCKED] * 9}, {"endings": [DriveState.DONE] * 9}, {"habit": (0.0, 0.01)}],
    ids=["aborts", "succeeds far off", "dithers"],
)
def test_a_navigator_that_gets_nowhere_blocks_the_goal_soon(world, faults):
    robot = Robot(world(), Pose(2, 3), **faults)
    assert robot.run(GoTo(4, 3), for_s=25) is DriveState.BLOCKED
    assert robot.goals == 4


def test_a_navigator_is_stopped_from_reversing(world):
    robot = Robot(world(), Pose(2, 3), habit=(-0.05, 0.0))
    assert robot.run(GoTo(4, 3)) is DriveState.BLOCKED
    assert robot.poses[-1].x_m > 1.97


def test_the_pilot_brakes_for_what_the_navigator_ignores(world):
    shut = world((4, 4.1, 0, 6))
    robot = Robot(shut, Pose(2, 3))
    assert robot.run(GoTo(6, 3)) is DriveState.BLOCKED
    assert ROBOT_RADIUS_M < shut.clearance_m(np.array(robot.poses)[:, :2]).min() < 0.4


def test_the_overlay_adds_what_is_new_but_thickens_no_wall(world):
    given = world((4, 4.1, 0, 2)).map
    cells = np.zeros_like(given.cells)
    points_m = [(4.17, 1.02), (4.17, 1.52), (6.02, 3.02), (12.0, 3.02)]
    cells[given.grid.cells_of(points_m[:3])] = OCCUPIED, LOW, OCCUPIED
    merged = Overlay(given).with_seen(OccupancyMap(given.grid, cells))
    assert merged.cells[merged.grid.cells_of(points_m)].tolist() == [0, LOW, OCCUPIED, UNKNOWN]
    assert merged.grid.extent_m == pytest.approx((-5, 15, -5, 11))
