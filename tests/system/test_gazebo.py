"""What `make demo-gazebo` runs, and Gazebo's senses beside the simulator's."""

import json
import os
import subprocess
import sys

from rig.stack import ROOT
from soundseek_simbridge.gazebo import gazebo_environment

GAZEBO = ROOT / "build/gazebo"
_INTO_A_WALL = """
import json, sys
from pathlib import Path
import numpy as np, shapely
from soundseek.geometry import Pose
from soundseek_ros.processes import Processes
from soundseek_sim.scenes.plan import raise_plan
from soundseek_simbridge.gazebo import GazeboRobot
from soundseek_simbridge.stretch_topics import CAMERA, SCAN_ANGLES_RAD

scene = raise_plan("room", shapely.box(0, 0, 5, 4))
robot = GazeboRobot(scene, None, Pose(4.4, 1, 0.3))
with Processes(Path(sys.argv[2])) as processes:
    robot.start(Path(sys.argv[1]), processes)
    robot.drive(0.2)
    depth = np.abs(robot.depth(CAMERA).depth_m - scene.depth(robot.pose, CAMERA).depth_m).mean()
    scan = np.abs(robot.scan(SCAN_ANGLES_RAD) - scene.scan(robot.pose, SCAN_ANGLES_RAD)).mean()
    early = robot.collisions
    robot.command(0.2, 0)
    for _ in range(25):
        robot.drive(0.2)
print(json.dumps([float(depth), float(scan), early, robot.collisions, robot.pose.x_m]))
"""


def test_its_senses_match_the_building_and_a_wall_stops_it(tmp_path):
    command = [sys.executable, "-c", _INTO_A_WALL, GAZEBO, tmp_path]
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
