"""The Continuous AudioGoal task as a Gymnasium environment, `soundseek/AudioGoal-v0`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from soundseek.estimate import WINDOW_S
from soundseek.geometry import wrap_angle
from soundseek.habitat import DEPTH_RANGE_M
from soundseek.planning.driving import STEP_M, STEP_RAD, Action
from soundseek.vision.camera import DEFAULT_SHAPE
from soundseek_sim.acoustics import trace
from soundseek_sim.base import Base
from soundseek_sim.episodes import PathLengths, sample_episode
from soundseek_sim.heads import load_head
from soundseek_sim.navigation.rollout import MAX_STEPS, STEP_S
from soundseek_sim.scenes import generate_scene, load_scene
from soundseek_sim.scoring import SUCCESS_M, score
from soundseek_sim.sounds import load_sounds
from soundseek_sim.soundscape import WINDOW_SAMPLES, Emitter, Soundscape

_FULL_SCALE = 8.0
# SoundSpaces' rewards. Each metre nearer the source earns 1.
_STEP_REWARD, _SUCCESS_REWARD = -0.01, 10.0


class AudioGoalEnv(gymnasium.Env):
    """Actions are 0 stop, 1 forward, 2 left and 3 right. docs/simulator.md lists the observations."""

    def __init__(
        self,
        maps: Sequence[str | Path] = (),
        sounds: Sequence[str | Path] = (),
        head: str | Path = "adult",
        split: str = "train",
        acoustics: str = "builtin",
    ) -> None:
        """With no maps, each episode has a new building of the split. With no sounds, a phone rings."""
        self._scenes = [load_scene(path) for path in maps]
        self._sounds = load_sounds(sounds)
        self._head, self._split, self._backend = load_head(head), split, acoustics
        reach = np.array([MAX_STEPS * STEP_M, MAX_STEPS * STEP_M, np.pi], np.float32)
        self.action_space = spaces.Discrete(4)
        self.observation_space = spaces.Dict(
            audio=spaces.Box(-_FULL_SCALE, _FULL_SCALE, (2, WINDOW_SAMPLES), np.float32),
            depth=spaces.Box(0, DEPTH_RANGE_M, DEFAULT_SHAPE, np.float32),
            pose=spaces.Box(-reach, reach),
        )

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[dict, dict]:
        super().reset(seed=seed)
        seed = int(self.np_random.integers(1 << 31))
        scene = self._scenes[seed % len(self._scenes)] if self._scenes else generate_scene(seed, self._split)
        episode = sample_episode(scene, seed, hidden=self.np_random.random() < 0.5)
        sound = self._sounds[self.np_random.integers(len(self._sounds))]
        emitter = Emitter(trace(scene, episode.source, seed, self._backend), sound, episode.level_db)
        self._scene, self._episode, self._steps = scene, episode, 0
        self._soundscape = Soundscape(self._head, [emitter], seed)
        self._base, self._lengths = Base(scene, episode.start), PathLengths(scene, episode.source.xyz_m[:2])
        return self._observe(), {}

    def step(self, action: int) -> tuple[dict, float, bool, bool, dict]:
        chosen, before_m = Action(int(action)), self._lengths.at(self._base.pose.xy_m)
        turns = (chosen is Action.LEFT) - (chosen is Action.RIGHT)
        self._base.move(STEP_M * (chosen is Action.FORWARD), STEP_RAD * turns)
        self._steps += 1
        distance_m = self._lengths.at(self._base.pose.xy_m)
        stopped = chosen is Action.STOP
        timed_out = not stopped and self._steps >= MAX_STEPS
        reward = before_m - distance_m + _STEP_REWARD + _SUCCESS_REWARD * (stopped and distance_m < SUCCESS_M)
        record = {
            "shortest_m": self._episode.shortest_m,
            "distance_m": distance_m,
            "path_m": self._base.path_m,
            "ending": "arrived" if stopped else "timed_out",
        }
        return self._observe(), reward, stopped, timed_out, score(record) if stopped or timed_out else {}

    def _observe(self) -> dict[str, np.ndarray]:
        pose, start = self._base.pose, self._episode.start
        audio = self._soundscape.window(pose, WINDOW_S + self._steps * STEP_S)
        return {
            "audio": np.clip(audio, -_FULL_SCALE, _FULL_SCALE),
            "depth": np.minimum(self._scene.depth(pose).depth_m, DEPTH_RANGE_M),
            "pose": np.array(
                [*start.to_local(pose.xy_m), wrap_angle(pose.yaw_rad - start.yaw_rad)], np.float32
            ),
        }


gymnasium.register("soundseek/AudioGoal-v0", f"{__name__}:AudioGoalEnv")
