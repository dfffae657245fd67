"""One agent in one episode: in the benchmark's steps, or in continuous time at a Stretch's speed."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np
import soxr

from soundseek.errors import InputError
from soundseek.estimate import WINDOW_S
from soundseek.geometry import Pose, wrap_angle
from soundseek.habitat import DEPTH_RANGE_M, STEP_S, SoundseekAgent
from soundseek.hearing.features import RATE_HZ
from soundseek.observation import Observation, PlacedEstimate, PoseHistory
from soundseek.orders import Ending
from soundseek.planning.driving import STEP_M, STEP_RAD, STRETCH, Action, VelocityDriver
from soundseek.planning.mapping import Mapper
from soundseek.policies.seek import TIME_LIMIT_S, Seek
from soundseek.policies.step_agent import StepAgent
from soundseek_sim.base import Base
from soundseek_sim.episodes import distance_m
from soundseek_sim.navigation.agents import Agent
from soundseek_sim.navigation.scenarios import Show, Stage, true_map
from soundseek_sim.robot import SCAN_ANGLES_RAD, SimulatedRobot
from soundseek_sim.scoring import SUCCESS_M

MAX_STEPS = 500

_TICKS_A_STEP = 5
_HABITAT_RATE_HZ = 16000
_STEP_SAMPLES = round(STEP_S * RATE_HZ)
_MOVES = {Action.FORWARD: (STEP_M, 0.0), Action.LEFT: (0.0, STEP_RAD), Action.RIGHT: (0.0, -STEP_RAD)}


@dataclass(eq=False)
class Run:
    """A run so far. The poses are the true ones, one for each STEP_S."""

    stage: Stage
    show: Show
    base: Base
    seek: Seek
    poses: list[Pose]
    heard: list[PlacedEstimate] = field(default_factory=list)
    decisions_ms: list[float] = field(default_factory=list)
    # In continuous time only: the last STEP_S of audio, and the rest of the planned path.
    block: np.ndarray | None = None
    planned_m: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))

    @contextmanager
    def deciding(self) -> Iterator[None]:
        """Count the processor time of one decision."""
        started_s = time.thread_time()
        yield
        self.decisions_ms.append(round(1000 * (time.thread_time() - started_s), 1))

    @property
    def time_s(self) -> float:
        return (len(self.poses) - 1) * STEP_S

    @property
    def distance_m(self) -> float:
        return distance_m(self.stage.scene, self.show.source.xyz_m, self.base.pose.xy_m)


Watcher = Callable[[Run], None]


def run_in_steps(
    stage: Stage, agent: Agent, sensors: str = "depth", drift: float = 0.0, watch: Watcher | None = None
) -> Run:
    run = _start_in_steps(stage, agent, drift)
    scene, base, seek = stage.scene, run.base, run.seek
    body = StepAgent(seek, given_map=true_map(scene) if sensors == "map" else None)
    while not seek.result:
        time_s = WINDOW_S + run.time_s
        depth = scene.depth(base.pose) if "depth" in sensors else None
        scan = (SCAN_ANGLES_RAD, scene.scan(base.pose, SCAN_ANGLES_RAD)) if "lidar" in sensors else None
        estimate = agent.hear(run.show.window(base.pose, time_s), depth, time_s)
        run.heard.append(PlacedEstimate(estimate, base.odometry))
        with run.deciding():
            action = body.act(time_s, base.odometry, estimate, depth, scan)
        base.move(*_MOVES.get(action, (0.0, 0.0)))
        _close_step(run, agent, watch)
    return run


def run_as_in_habitat(
    stage: Stage, agent: Agent, sensors: str = "depth", drift: float = 0.0, watch: Watcher | None = None
) -> Run:
    """Through SoundSpaces' observations, in its axes: 0.25 s of sound at 16 kHz for each step."""
    if agent.hearing is None or sensors != "depth":
        raise InputError(
            "--motion habitat", "it takes soundseek, afp or a policy of your own, with --sensors depth"
        )
    run = _start_in_steps(stage, agent, drift)
    scene, episode, base, seek = stage.scene, stage.episode, run.base, run.seek
    visitor = SoundseekAgent(hearing=agent.hearing, radius_m=STRETCH.radius_m)
    visitor.reset(seek)
    while not seek.result:
        window = run.show.window(base.pose, WINDOW_S + run.time_s)[:, -_STEP_SAMPLES:]
        audio = soxr.resample(window.T, RATE_HZ, _HABITAT_RATE_HZ).T
        observations = {
            "audiogoal": np.pad(audio, [(0, 0), (0, _HABITAT_RATE_HZ - audio.shape[1])]),
            "depth": np.minimum(scene.depth(base.pose).depth_m / DEPTH_RANGE_M, 1)[..., None],
            "gps": episode.start.to_local(base.odometry.xy_m) * (1, -1),
            "compass": np.array([wrap_angle(base.odometry.yaw_rad - episode.start.yaw_rad)]),
        }
        with run.deciding():
            action = Action(visitor.act(observations)["action"])
        base.move(*_MOVES.get(action, (0.0, 0.0)))
        _close_step(run, agent, watch)
    if source := seek.result.source:  # it is in the start's frame
        seek.result = replace(seek.result, source=replace(source, xy_m=episode.start.to_world(source.xy_m)))
    return run


def run_continuously(
    stage: Stage, agent: Agent, sensors: str = "depth", drift: float = 0.0, watch: Watcher | None = None
) -> Run:
    """As the ROS nodes do it, without ROS. The run ends when the base has come to rest."""
    scene, episode = stage.scene, stage.episode
    show, seek = Show(stage, STRETCH.speed_m_s), Seek(agent.policy(episode.seed), TIME_LIMIT_S)
    robot = SimulatedRobot(scene, show.soundscape, episode.start, drift=drift, seed=episode.seed)
    run = Run(stage, show, robot.base, seek, [robot.pose])
    mapper, driver, history = Mapper(), VelocityDriver(), PoseHistory()
    floor = true_map(scene) if sensors == "map" else mapper.map
    window = np.zeros((2, 0), np.float32)
    while not seek.result or any(robot.velocity):
        for tick in range(1, _TICKS_A_STEP + 1):
            robot.command(*driver.velocity(robot.odometry, floor, STEP_S / _TICKS_A_STEP))
            robot.drive(STEP_S / _TICKS_A_STEP)
            history.add(robot.time_s + tick * STEP_S / _TICKS_A_STEP, robot.odometry)
        show.set_time(robot.time_s)
        run.block, run.planned_m = robot.listen(_STEP_SAMPLES), driver.path_m
        window = np.hstack([window, run.block])[:, -RATE_HZ:]
        depth = robot.depth() if "depth" in sensors else None
        if depth is not None:
            mapper.add_depth(robot.odometry, depth)
        if "lidar" in sensors:
            mapper.add_scan(robot.odometry, SCAN_ANGLES_RAD, robot.scan())
        floor = floor if sensors == "map" else mapper.map
        placed = (
            history.place(agent.hear(show.disturbed(window), depth, robot.time_s))
            if robot.time_s >= WINDOW_S
            else None
        )
        if placed:
            run.heard.append(placed)
        with run.deciding():
            command = seek.step(Observation(robot.time_s, robot.odometry, floor, driver.state, placed))
        if command:
            driver.start(command, robot.odometry)
        _close_step(run, agent, watch)
    return run


ROLLOUTS = {"steps": run_in_steps, "stretch": run_continuously, "habitat": run_as_in_habitat}


def _start_in_steps(stage: Stage, agent: Agent, drift: float) -> Run:
    base = Base(stage.scene, stage.episode.start, drift=drift, seed=stage.episode.seed)
    seek = Seek(agent.policy(stage.episode.seed), (MAX_STEPS - 1) * STEP_S)
    return Run(stage, Show(stage, STEP_M / STEP_S), base, seek, [base.pose])


def _close_step(run: Run, agent: Agent, watch: Watcher | None) -> None:
    run.poses.append(run.base.pose)
    near = math.dist(run.base.pose.xy_m, run.show.source[:2]) < SUCCESS_M
    if agent.stopped_by_referee and near and run.distance_m < SUCCESS_M:
        run.seek.end(Ending.ARRIVED, "the referee stopped it")
    if watch:
        watch(run)
