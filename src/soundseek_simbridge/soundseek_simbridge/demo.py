"""`make demo`: the robot's own nodes, each in its process, drive a simulated Stretch to a sound."""

import argparse
import itertools
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseArray, PoseStamped
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from std_srvs.srv import Trigger

from soundseek.commands.base import report
from soundseek.errors import SoundseekError
from soundseek.geometry import Grid, Pose
from soundseek.messages.convert import pose_of, seconds
from soundseek.observation import PlacedEstimate, PoseHistory
from soundseek.planning.driving import STEP_S
from soundseek_msgs.action import Seek
from soundseek_msgs.msg import BaseStatus, Hearing
from soundseek_ros.convert import estimate_of, grid_of
from soundseek_ros.node import DIAGNOSTICS, LATCHED, NEWEST, exiting_on_error, ros_session
from soundseek_ros.processes import Processes, private_domain
from soundseek_seek.client import Progress, SeekClient, result_record
from soundseek_sim.commands.demo import add_demo_options, say
from soundseek_sim.navigation.demo import introduction, summary_of
from soundseek_sim.picture import draw_run
from soundseek_sim.scenarios.scenario import Scenario
from soundseek_sim.scenarios.series import demo_scenario
from soundseek_sim.scenarios.verdict import Trail, judge
from soundseek_simbridge.robot import RESET_SERVICE, TRUE_POSE_TOPIC, TRUE_SOURCES_TOPIC, start_simulation

_START_S = 300.0


class Onlooker:
    """What the picture needs. It sees the true pose, which the robot's nodes do not."""

    def __init__(self, node: Node, scenario: Scenario) -> None:
        self.trail = Trail(scenario)
        self._places = [source.place for source in scenario.sources]
        self._next_s = 0.0
        self.heard: list[PlacedEstimate] = []
        self.belief: tuple[Grid, np.ndarray, Pose] | None = None
        self.base_ready = False
        self.collisions = 0
        self._pose_history = PoseHistory()
        node.create_subscription(PoseStamped, TRUE_POSE_TOPIC, self._on_pose, 10)
        node.create_subscription(PoseArray, TRUE_SOURCES_TOPIC, self._on_sources, NEWEST)
        node.create_subscription(Hearing, "hearing", self._on_hearing, NEWEST)
        node.create_subscription(OccupancyGrid, "belief", self._on_belief, LATCHED)
        node.create_subscription(BaseStatus, "base_status", self._on_status, NEWEST)
        node.create_subscription(DiagnosticArray, DIAGNOSTICS, self._on_diagnostics, 10)

    def start_again(self) -> None:
        self.trail, self.heard = Trail(self.trail.scenario), []

    def standing(self) -> bool:
        return len(set(self.trail.poses[-2:])) == 1

    def _on_pose(self, message: PoseStamped) -> None:
        time_s, pose = seconds(message.header.stamp), pose_of(message.pose)
        self._pose_history.add(time_s, pose)
        if time_s >= self._next_s:
            self._next_s = STEP_S * (round(time_s / STEP_S) + 1) - 1e-3
            self.trail.add(pose, self._places)

    def _on_sources(self, message: PoseArray) -> None:
        for index, own in enumerate(message.poses):
            self._places[index] = self._places[index]._replace(x_m=own.position.x, y_m=own.position.y)

    def _on_hearing(self, message: Hearing) -> None:
        if placed := self._pose_history.place(estimate_of(message)):
            self.heard.append(placed)

    def _on_belief(self, message: OccupancyGrid) -> None:
        grid = grid_of(message)
        self.belief = grid, np.reshape(message.data, grid.shape).astype(float), Pose(0, 0)

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for item in message.status[0].values:
            if item.key == "collisions":
                self.collisions = int(item.value)

    def _on_status(self, message: BaseStatus) -> None:
        self.base_ready = message.state == BaseStatus.READY


def run_demo(args: argparse.Namespace) -> int:
    robot = {name: getattr(args, name) or "" for name in ("scenario", "suite", "map", "sound")} | {
        "seed": args.seed
    }
    scenario = demo_scenario(robot["scenario"], robot["suite"], args.map, args.sound, args.seed)
    say(introduction(scenario))
    folder = _new_folder(args.out)
    with private_domain(), ros_session([]) as session, Processes(folder) as processes:
        say(f"Starting five nodes, with their logs in {folder}. A first run compiles for a minute.")
        start_simulation(
            processes, robot | {"gazebo": str(args.gazebo.absolute()) if args.gazebo else ""}, args.policy
        )
        node = session.add_node("demo")
        onlooker, client, progress = Onlooker(node, scenario), SeekClient(session, node), Progress()
        reset = node.create_client(Trigger, RESET_SERVICE)

        def started() -> bool:
            processes.check()
            return session.interrupted.is_set() or bool(
                onlooker.base_ready and onlooker.heard and client.ready() and reset.service_is_ready()
            )

        def goal_is_due() -> bool:
            processes.check()
            return session.interrupted.is_set() or onlooker.trail.time_s >= scenario.goal.at_s

        def follow(feedback: Seek.Feedback) -> None:
            processes.check()
            progress(feedback)

        if not session.spin_until(started, _START_S):
            raise SoundseekError(f"the nodes did not get ready: see the logs in {folder}")
        # The nodes took a while to start, and the scenario is to begin only now.
        session.spin_until(reset.call_async(Trigger.Request()).done, _START_S)
        onlooker.start_again()
        if scenario.goal.at_s:
            say(f"The robot stands and listens until the goal is due, at {scenario.goal.at_s:g} s.")
        session.spin_until(goal_is_due)
        if not session.interrupted.is_set():
            say("Sending the Seek goal. The robot drives in real time, at a Stretch's speed.")
            result = client.seek(Seek.Goal(time_limit_s=scenario.time_limit_s - scenario.goal.at_s), follow)
        if session.interrupted.is_set():
            return 130
        session.spin_until(onlooker.standing, 5.0)
        session.spin_until(lambda: False, 1.1)  # for the last count of collisions
    claimed = result.ending == Seek.Result.ARRIVED
    verdict = judge(onlooker.trail, claimed)
    arrived, summary = claimed and verdict["success"], summary_of(verdict, result.path_m, result.message)
    picture = folder / "run.png"
    draw_run(picture, onlooker.trail, onlooker.heard, summary, onlooker.belief)
    record = {"arrived": arrived, "picture": str(picture)}
    record |= {key: verdict[key] for key in ("distance_m", "false_arrival", "person_m")}
    record["collisions"] = onlooker.collisions
    report(args, record | result_record(result), f"{summary}\nPicture: {picture}")
    return 0 if verdict["success"] else 1


def _new_folder(parent: Path) -> Path:
    parent.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        with suppress(FileExistsError):
            (folder := parent / f"ros-demo-{number}").mkdir()
            break
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(prog="make demo ARGS=", description=__doc__)
    add_demo_options(parser)
    parser.add_argument("--out", type=Path, default=Path("runs"), metavar="DIR", help="(default runs)")
    parser.add_argument(
        "--gazebo", type=Path, metavar="DIR", help="the conda prefix of a Gazebo to be the body"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object, and nothing else")
    with exiting_on_error():
        sys.exit(run_demo(parser.parse_args()))


if __name__ == "__main__":
    main()
