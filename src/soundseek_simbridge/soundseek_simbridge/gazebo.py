"""Gazebo as the robot's body: its physics, depth, lidar and odometry. The sound is the simulator's.

Gazebo stays paused and is stepped for each block of audio, so that a slow machine slows everything alike.
"""

import os
import sys
import sysconfig
import threading
import time
import uuid
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from soundseek.audio.windows import BLOCK_S
from soundseek.errors import InputError, SoundseekError
from soundseek.geometry import Pose, wrap_angle
from soundseek.messages.convert import pose_of
from soundseek.planning import ROBOT_RADIUS_M
from soundseek.vision.camera import Camera, DepthImage
from soundseek_ros.processes import Processes
from soundseek_sim.robot import SimulatedRobot
from soundseek_simbridge.gazebo_world import STEP_S, export_world

_TOPICS = {
    "/odometry": "Odometry",
    "/truth": "Odometry",
    "/depth": "Image",
    "/scan": "LaserScan",
    "/contacts": "Contacts",
}
_MODULES = {"LaserScan": "laserscan", "WorldControl": "world_control"}
# The `gz` command fails in a path that holds a space, and a Gazebo that has hung ignores SIGTERM.
_START = """
for file in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$file"; done
exec setpriv --pdeathsig KILL "$CONDA_PREFIX"/libexec/gz/sim*/gz-sim-main -s --headless-rendering "$0"
"""
_CONTROL = "/world/building/control"
_NUDGES, _NUDGE_AFTER_S = 5, 1.5
_ANSWER_S = 120.0
_LATE_S = 3.1 * STEP_S
_ONE_TOUCH_S = 1.0


def gazebo_environment(prefix: Path) -> dict[str, str]:
    """For a process that uses the Gazebo in this conda prefix: on loopback, in a partition of its own."""
    if not _bindings(prefix).is_dir():
        raise InputError(prefix, "it holds no Gazebo for this Python. `make demo-gazebo` installs one")
    # Gazebo needs a newer C++ runtime than the one that ROS would load first.
    return {
        # LD_PRELOAD cannot name a path that holds a space.
        "LD_PRELOAD": os.path.relpath(prefix / "lib/libstdc++.so.6"),
        "GZ_IP": "127.0.0.1",
        "GZ_PARTITION": uuid.uuid4().hex,
    }


def _bindings(prefix: Path) -> Path:
    return prefix / f"lib/python{sysconfig.get_python_version()}/site-packages"


class GazeboRobot(SimulatedRobot):
    def start(self, prefix: Path, processes: Processes) -> None:
        """This process needs `gazebo_environment`."""
        sys.path.append(str(_bindings(prefix)))
        self._processes, self._start, self._gazebo_s, self._touched_s = processes, self.pose, 0.0, -np.inf
        world = export_world(processes.folder, self.scene, self.pose)
        own = {"CONDA_PREFIX": str(prefix), "PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"}
        own |= {"HOME": str(processes.folder), "LD_LIBRARY_PATH": "", "LD_PRELOAD": "", "LP_NUM_THREADS": "1"}
        processes.start("gazebo", ["bash", "-c", _START, str(world)], **own)
        self._node = import_module("gz.transport").Node()
        self._latest: dict[str, Any] = {}
        self._news = threading.Condition()
        for topic, kind in _TOPICS.items():
            self._node.subscribe(_message_class(kind), topic, partial(self._on_message, topic))
        self._wheels = self._node.advertise("/cmd_vel", _message_class("Twist"))
        self._wait(lambda: self._wheels.has_connections() and _CONTROL in self._node.service_list())

    def drive(self, dt_s: float) -> None:
        twist = _message_class("Twist")()
        twist.linear.x, twist.angular.z = self._wanted
        self._wheels.publish(twist)
        self._step(dt_s)
        self._gazebo_s += dt_s
        self.base.pose, odometry = pose_of(self._newest("/truth").pose), self._newest("/odometry")
        # Wheels count from zero. From the start's pose, they are on the same frame as a run's picture.
        counted = pose_of(odometry.pose)
        x_m, y_m = self._start.to_world(counted.xy_m).tolist()
        self.base.odometry = Pose(x_m, y_m, wrap_angle(self._start.yaw_rad + counted.yaw_rad))
        self.velocity = odometry.twist.linear.x, odometry.twist.angular.z
        # People who stand or walk are no bodies of Gazebo's, so their contacts are counted here.
        if any(person.gap_m(self.pose.xy_m) < ROBOT_RADIUS_M for person in self.base.people):
            self._touch()

    def _bare_depth(self, camera: Camera) -> DepthImage:
        """The world has this one camera, and a lidar with SCAN_ANGLES_RAD."""
        return DepthImage(
            np.frombuffer(self._newest("/depth").data, np.float32).reshape(camera.shape), camera
        )

    def _bare_scan(self, angles_rad: np.ndarray) -> np.ndarray:
        return np.array(self._newest("/scan").ranges)

    def _step(self, dt_s: float) -> None:
        kind = _message_class("WorldControl")
        request = kind(pause=True, multi_step=round(dt_s / STEP_S))
        # The binding holds the GIL while it waits, which keeps its own thread from delivering the answer.
        self._node.request(_CONTROL, request, kind, _message_class("Boolean"), 0)

    def _newest(self, topic: str) -> Any:
        def fresh() -> bool:
            return topic in self._latest and _seconds(self._latest[topic]) > self._gazebo_s - _LATE_S

        # A request or a message can be lost, and a paused Gazebo would then never send another.
        for _ in range(_NUDGES if topic in self._latest else 0):
            with self._news:
                if self._news.wait_for(fresh, _NUDGE_AFTER_S):
                    break
            self._step(BLOCK_S)
        self._wait(fresh)
        return self._latest[topic]

    def _wait(self, done: Any) -> None:
        deadline_s = time.monotonic() + _ANSWER_S
        with self._news:
            while not self._news.wait_for(done, 0.1):
                self._processes.check()
                if time.monotonic() > deadline_s:
                    raise SoundseekError(
                        f"Gazebo has fallen silent:\n{self._processes.log('gazebo')[-2000:]}"
                    )

    def _on_message(self, topic: str, message: Any) -> None:
        with self._news:
            self._latest[topic] = message
            if topic == "/contacts" and len(message.contact):
                self._touch()
            self._news.notify()

    def _touch(self) -> None:
        self.base.collisions += self._gazebo_s - self._touched_s > _ONE_TOUCH_S
        self._touched_s = self._gazebo_s


def _message_class(name: str) -> Any:
    return getattr(import_module(f"gz.msgs.{_MODULES.get(name, name.lower())}_pb2"), name)


def _seconds(message: Any) -> float:
    return message.header.stamp.sec + 1e-9 * message.header.stamp.nsec
