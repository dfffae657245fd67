"""The Continuous AudioGoal task as a Gymnasium environment, `soundseek/AudioGoal-v0`."""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from soundseek.errors import InputError
from soundseek.planning.driving import STEP_M, STEP_S, Action
from soundseek.policies.actions import AUDIO_LIMIT, DEPTH_LIMIT_M, task_observation
from soundseek.vision.camera import DEFAULT_SHAPE
from soundseek_sim.episodes import PathLengths
from soundseek_sim.scenarios.placing import MAX_TIME_S
from soundseek_sim.scenarios.series import Paths, Series, select
from soundseek_sim.scenarios.verdict import judge
from soundseek_sim.scenarios.world import World
from soundseek_sim.scoring import score
from soundseek_sim.soundscape import WINDOW_SAMPLES
from soundseek_sim.stepping import MAX_STEPS, SteppingRobot

# SoundSpaces' rewards. Each metre nearer the source earns 1.
_STEP_REWARD, _SUCCESS_REWARD = -0.01, 10.0


class AudioGoalEnv(gymnasium.Env):
    """Actions are 0 stop, 1 forward, 2 left and 3 right. docs/research.md has the rest."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": round(1 / STEP_S)}  # noqa: RUF012

    def __init__(
        self,
        maps: Paths = (),
        sounds: Paths = (),
        head: str | Path | None = None,
        split: str = "train",
        acoustics: str = "builtin",
        scenario: Paths = (),
        suite: str | None = None,
        render_mode: str | None = None,
    ) -> None:
        """With no maps, each episode has a new building of the split. With no sounds, a phone rings."""
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise InputError(render_mode, "no such render_mode; choose rgb_array")
        self.render_mode = render_mode
        options: dict[str, Any] = {
            "head": head,
            "split": split,
            "acoustics": acoustics,
            "motion": "steps",
            "sensors": "depth",
        }
        self._series = Series(select(scenario, suite, maps, sounds, **options))
        self._series.check()
        most_steps = MAX_STEPS if self._series.selection.scenario else MAX_TIME_S / STEP_S
        reach = np.array([most_steps * STEP_M, most_steps * STEP_M, np.pi], np.float32)
        self.action_space = spaces.Discrete(4)
        self.observation_space = spaces.Dict(
            audio=spaces.Box(-AUDIO_LIMIT, AUDIO_LIMIT, (2, WINDOW_SAMPLES), np.float32),
            depth=spaces.Box(0, DEPTH_LIMIT_M, DEFAULT_SHAPE, np.float32),
            pose=spaces.Box(-reach, reach),
        )

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[dict, dict]:
        """`options={"episode": n}` gives the benchmark's episode n. Otherwise it is a random one."""
        super().reset(seed=seed)
        self._episode = int(
            (options or {}).get("episode", self.np_random.integers(self._series.length or 1 << 31))
        )
        if not 0 <= self._episode < (self._series.length or np.inf):
            raise InputError(f"episode {self._episode}", "there is no such episode")
        self._robot = SteppingRobot(World(self._series.scenario(self._episode)))
        self._trail = self._robot.wait_for_goal()
        self._toward: tuple[np.ndarray, PathLengths, float] | None = None
        return self._observe(), self._info()

    def step(self, action: int) -> tuple[dict, float, bool, bool, dict]:
        if action not in range(4):
            raise InputError(f"action {action}", "it must be 0, 1, 2 or 3")
        robot, before_m = self._robot, self._robot.base.pose.xy_m
        robot.take(Action(int(action)))
        observation = self._observe()
        self._trail.add(robot.base.pose, robot.world.places)
        info, stopped = self._info(), int(action) == Action.STOP
        timed_out = not stopped and robot.steps >= robot.max_steps
        # Both distances are to where the source is now, so that its own walking earns nothing.
        gained_m = 0.0 if info["distance_m"] is None else self._distance_m(before_m) - info["distance_m"]
        if stopped or timed_out:
            verdict = judge(self._trail, stopped) | {"path_m": robot.base.path_m}
            info |= score(verdict) | {name: verdict[name] for name in ("false_arrival", "person_m")}
        reward = gained_m + _STEP_REWARD + _SUCCESS_REWARD * (stopped and info["success"])
        return observation, reward, stopped, timed_out, info

    def render(self) -> np.ndarray | None:
        """The building from above, with the way so far."""
        from soundseek_sim.picture import view_from_above  # matplotlib is slow to import

        return view_from_above(self._trail) if self.render_mode else None

    def _observe(self) -> dict[str, np.ndarray]:
        robot = self._robot
        return task_observation(
            robot.window(), robot.depth(), robot.base.odometry, robot.world.scenario.start
        )

    def _info(self) -> dict[str, Any]:
        """The truth, for logging and for training signals. An agent must not see it."""
        robot, index = self._robot, self._trail.wanted()
        return {
            "episode_number": self._episode,
            "scenario": robot.world.scenario.name,
            "map": robot.world.scenario.scene.name,
            "time_s": robot.time_s,
            "true_pose": np.array(robot.base.pose),
            "source_m": None if index is None else robot.world.places[index].xyz_m,
            "distance_m": None if index is None else self._distance_m(robot.base.pose.xy_m),
            "path_m": robot.base.path_m,
            "collisions": robot.base.collisions,
        }

    def _distance_m(self, xy_m: np.ndarray) -> float:
        """By path. Finding the way takes longer than a step, so it is done only when the source moves."""
        trail, index = self._trail, self._trail.wanted()
        assert index is not None
        source_m = trail.places[-1][index].xyz_m[:2]
        if self._toward is None or np.linalg.norm(source_m - self._toward[0]) > STEP_M:
            end_m, rest_m = source_m, 0.0
            if not trail.scenario.audiogoal:
                end_m = trail.target(index).ways_from(xy_m)[2]
                rest_m = float(trail.target(index).gap_m(end_m))
            self._toward = source_m, PathLengths(trail.scenario.scene, end_m), rest_m
        return self._toward[1].at(xy_m) + self._toward[2]


gymnasium.register("soundseek/AudioGoal-v0", f"{__name__}:AudioGoalEnv")
