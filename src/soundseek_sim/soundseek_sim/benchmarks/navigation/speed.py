"""How much faster than real time lived-in episodes with three sources run, on one core."""

import itertools
import math
import time
from dataclasses import replace

from threadpoolctl import threadpool_limits

from soundseek.defaults import DEFAULT_POLICY
from soundseek.geometry import Pose, wrap_angle
from soundseek.planning.driving import STEP_S
from soundseek_sim.navigation.agents import make_agent
from soundseek_sim.navigation.rollout import STEP_SAMPLES, TICKS_A_STEP, run_continuously
from soundseek_sim.robot import SimulatedRobot
from soundseek_sim.scenarios.scenario import Scenario
from soundseek_sim.scenarios.series import Series
from soundseek_sim.scenarios.world import World
from soundseek_sim.sensors import stretch_camera

_SOURCES = 3


def measure_speed(series: Series, episodes: int) -> dict[str, float]:
    """A whole episode includes the tracing and the score. The robot alone drives that episode's path."""
    agent, sensors = make_agent(DEFAULT_POLICY), series.selection.sensors
    fitting = (own for own in map(series.scenario, itertools.count()) if len(own.sources) == _SOURCES)
    episode_s = episode_cpu_s = driving_s = driving_cpu_s = 0.0
    with threadpool_limits(1):
        first = next(fitting)  # it only compiles
        run_continuously(replace(first, time_limit_s=first.goal.at_s + 15), agent, sensors).record()
        for scenario in itertools.islice(fitting, episodes):
            started_s = time.process_time()
            run = run_continuously(scenario, agent, sensors)
            episode_s += run.record()["time_s"]
            episode_cpu_s += time.process_time() - started_s
            poses = run.trail.poses[round(scenario.goal.at_s / STEP_S) :]
            driving_s += (len(poses) - 1) * STEP_S
            driving_cpu_s += _drive_alone(scenario, poses)
    return {
        "episodes": episodes,
        "robot_times_real_time": round(driving_s / driving_cpu_s, 1),
        "episode_times_real_time": round(episode_s / episode_cpu_s, 1),
    }


def _drive_alone(scenario: Scenario, poses: list[Pose]) -> float:
    """The processor's seconds for motion, audio, depth and lidar, with every source sounding all the time."""
    sources = [replace(source, on_s=None) for source in scenario.sources]
    robot, camera = SimulatedRobot.in_world(World(scenario.with_cast(poses[0], sources))), stretch_camera()
    started_s = time.process_time()
    for before, after in itertools.pairwise(poses):
        turn_rad = wrap_angle(after.yaw_rad - before.yaw_rad)
        robot.command(math.dist(before[:2], after[:2]) / STEP_S, turn_rad / STEP_S)
        for _ in range(TICKS_A_STEP):
            robot.drive(STEP_S / TICKS_A_STEP)
        robot.base.pose = after
        robot.listen(STEP_SAMPLES)
        robot.depth(camera)
        robot.scan()
    return time.process_time() - started_s
