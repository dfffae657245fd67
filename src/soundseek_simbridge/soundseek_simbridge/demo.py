"""`make demo`: the robot's own nodes, each in its process, drive a simulated Stretch to a ringing phone."""

import argparse
import itertools
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node

from soundseek.commands.base import report
from soundseek.commands.options import add_policy
from soundseek.errors import SoundseekError
from soundseek.geometry import Grid, Pose
from soundseek.messages.convert import pose_of, seconds
from soundseek.observation import PlacedEstimate, PoseHistory
from soundseek_msgs.action import Seek
from soundseek_msgs.msg import BaseStatus, Hearing
from soundseek_ros.convert import estimate_of, grid_of
from soundseek_ros.node import DIAGNOSTICS, LATCHED, NEWEST, exiting_on_error, ros_session
from soundseek_ros.processes import Processes, private_domain
from soundseek_seek.client import Progress, SeekClient, result_record
from soundseek_sim.commands.options import add_seed
from soundseek_sim.episodes import demo_episode, distance_m
from soundseek_sim.picture import draw_run
from soundseek_sim.scoring import SUCCESS_M
from soundseek_simbridge.robot import TRUE_POSE_TOPIC, scene_for, start_simulation

_START_S = 300.0


class Onlooker:
    """What the picture needs. It sees the true pose, which the robot's nodes do not."""

    def __init__(self, node: Node) -> None:
        self.poses: list[Pose] = []
        self.heard: list[PlacedEstimate] = []
        self.belief: tuple[Grid, np.ndarray] | None = None
        self.base_ready = False
        self.collisions = 0
        self._pose_history = PoseHistory()
        node.create_subscription(PoseStamped, TRUE_POSE_TOPIC, self._on_pose, 10)
        node.create_subscription(Hearing, "hearing", self._on_hearing, NEWEST)
        node.create_subscription(OccupancyGrid, "belief", self._on_belief, LATCHED)
        node.create_subscription(BaseStatus, "base_status", self._on_status, NEWEST)
        node.create_subscription(DiagnosticArray, DIAGNOSTICS, self._on_diagnostics, 10)

    def standing(self) -> bool:
        return len(set(self.poses[-5:])) == 1

    def _on_pose(self, message: PoseStamped) -> None:
        self.poses.append(pose_of(message.pose))
        self._pose_history.add(seconds(message.header.stamp), self.poses[-1])

    def _on_hearing(self, message: Hearing) -> None:
        if placed := self._pose_history.place(estimate_of(message)):
            self.heard.append(placed)

    def _on_belief(self, message: OccupancyGrid) -> None:
        grid = grid_of(message)
        self.belief = grid, np.reshape(message.data, grid.shape).astype(float)

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for item in message.status[0].values:
            if item.key == "collisions":
                self.collisions = int(item.value)

    def _on_status(self, message: BaseStatus) -> None:
        self.base_ready = message.state == BaseStatus.READY


def run_demo(args: argparse.Namespace) -> int:
    scene = scene_for(args.map, args.seed)
    episode = demo_episode(scene, args.seed)
    sight = "out of sight" if episode.hidden else "in sight"
    _say(f"{scene.name}: the source is {episode.shortest_m:.1f} m away by path, {sight}.")
    folder = _new_folder(args.out)
    with private_domain(), ros_session([]) as session, Processes(folder) as processes:
        _say(f"Starting five nodes, with their logs in {folder}. A first run compiles for a minute.")
        robot = {"map": args.map, "sound": args.sound, "seed": args.seed}
        start_simulation(
            processes, robot | {"gazebo": str(args.gazebo.absolute()) if args.gazebo else ""}, args.policy
        )
        node = session.add_node("demo")
        onlooker, client, progress = Onlooker(node), SeekClient(session, node), Progress()

        def started() -> bool:
            processes.check()
            return session.interrupted.is_set() or bool(
                onlooker.base_ready and onlooker.heard and client.ready()
            )

        def follow(feedback: Seek.Feedback) -> None:
            processes.check()
            progress(feedback)

        if not session.spin_until(started, _START_S):
            raise SoundseekError(f"the nodes did not get ready: see the logs in {folder}")
        if not session.interrupted.is_set():
            _say("Sending the Seek goal. The robot drives in real time, at a Stretch's speed.")
            result = client.seek(Seek.Goal(), follow)
        if session.interrupted.is_set():
            return 130
        session.spin_until(onlooker.standing, 5.0)
        session.spin_until(lambda: False, 1.1)  # for the last count of collisions
    left_m = distance_m(scene, episode.source.xyz_m, onlooker.poses[-1].xy_m)
    arrived = result.ending == Seek.Result.ARRIVED and left_m < SUCCESS_M
    summary = (
        f"{'Arrived' if arrived else 'Stopped'} {left_m:.2f} m from the source, "
        f"after {result.path_m:.1f} m: {result.message}."
    )
    picture = folder / "run.png"
    draw_run(picture, scene, episode.source, onlooker.poses, onlooker.heard, summary, onlooker.belief)
    record = {"arrived": arrived, "distance_m": round(left_m, 3), "picture": str(picture)}
    record["collisions"] = onlooker.collisions
    report(args, record | result_record(result), f"{summary}\nPicture: {picture}")
    return 0 if arrived else 1


def _new_folder(parent: Path) -> Path:
    parent.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        with suppress(FileExistsError):
            (folder := parent / f"ros-demo-{number}").mkdir()
            break
    return folder


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="make demo ARGS=", description=__doc__)
    parser.add_argument(
        "--map", default="", metavar="M", help="(default: a generated home that training never saw)"
    )
    parser.add_argument("--sound", default="", metavar="F", help="a recording to play in place of the phone")
    add_policy(parser)
    parser.add_argument("--out", type=Path, default=Path("runs"), metavar="DIR", help="(default runs)")
    parser.add_argument(
        "--gazebo", type=Path, metavar="DIR", help="the conda prefix of a Gazebo to be the body"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object, and nothing else")
    add_seed(parser)
    with exiting_on_error():
        sys.exit(run_demo(parser.parse_args()))


if __name__ == "__main__":
    main()
