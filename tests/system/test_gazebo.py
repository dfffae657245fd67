"""What `make demo-gazebo` runs, and Gazebo's senses beside the simulator's."""

import json
import os
import subprocess
import sys

from rig.stack import ROOT
from soundseek_simbridge.gazebo import gazebo_environment

GAZEBO = ROOT / "build/gazebo"
_INTO_A_COUNTER = """
import json, sys
from pathlib import Path
import numpy as np
from soundseek_ros.processes import Processes
from soundseek_sim.robot import SimulatedRobot
from soundseek_sim.scenarios.file import load_scenario
from soundseek_sim.scenarios.world import World
from soundseek_simbridge.gazebo import GazeboRobot
from soundseek_simbridge.stretch_topics import CAMERA, SCAN_ANGLES_RAD

world = World(load_scenario(sys.argv[3]))
robot, twin = GazeboRobot.in_world(world), SimulatedRobot.in_world(world)
with Processes(Path(sys.argv[2])) as processes:
    robot.start(Path(sys.argv[1]), processes)
    robot.drive(0.2)
    twin.base.pose = robot.pose
    depth = np.abs(robot.depth(CAMERA).depth_m - twin.depth(CAMERA).depth_m).mean()
    scan = np.abs(robot.scan(SCAN_ANGLES_RAD) - twin.scan(SCAN_ANGLES_RAD)).mean()
    early = robot.collisions
    robot.command(0.2, 0)
    for _ in range(25):
        robot.drive(0.2)
print(json.dumps([float(depth), float(scan), early, robot.collisions, robot.pose.x_m]))
"""


def test_its_senses_match_the_scenario_and_its_furniture_stops_it(tmp_path):
    scenario = {
        "version": 1,
        "robot": {"x_m": 4.4, "y_m": 1, "yaw_deg": 17},
        "furniture": [{"x_m": [5, 5.6], "y_m": [0, 3], "height_m": 0.8}],
        "sources": [{"sound": "speech", "xyz_m": [3.4, 1, 1.5], "person": True}],
    }
    (tmp_path / "home.json").write_text(json.dumps(scenario))
    command = [sys.executable, "-c", _INTO_A_COUNTER, GAZEBO, tmp_path, tmp_path / "home.json"]
    output = subprocess.check_output(command, env=os.environ | gazebo_environment(GAZEBO), timeout=300)
    depth_m, scan_m, early, collisions, x_m = json.loads(output)
    assert depth_m < 0.02 and scan_m < 0.03
    assert early == 0 < collisions and 4.75 < x_m < 4.86


def test_the_robot_reaches_a_phone_in_another_room(tmp_path):
    command = [
        sys.executable,
        "-m",
        "soundseek_simbridge.demo",
        "--gazebo",
        GAZEBO,
        "--json",
        "--out",
        tmp_path,
    ]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    if '"cancelled"' in done.stdout:  # Gazebo itself hangs now and then, and the demo gives up on it
        done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0 and "out of sight" in done.stderr, done.stdout + done.stderr
    record = json.loads(done.stdout)
    assert record["arrived"] and record["collisions"] == 0 and record["path_m"] > 3
