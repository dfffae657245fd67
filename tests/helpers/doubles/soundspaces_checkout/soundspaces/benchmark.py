"""SoundSpaces' Benchmark (287184f), in one empty hall. Habitat's axes: x right, y up, and -z ahead."""

import math

import numpy as np
from spherical_head import binaural
from ss_baselines.av_nav.config import get_task_config

GOALS_XZ_M = [(-2.5, -2.0), (3.0, 0.5)]


class Benchmark:
    def __init__(self, config_paths=None):
        """Takes the names of files, and no configuration object."""
        self._config = get_task_config(config_paths)

    def evaluate(self, agent, num_episodes=None):
        successes = [self._episode(agent, np.array(goal)) for goal in GOALS_XZ_M[:num_episodes]]
        return {"success": np.mean(successes, dtype=np.float32)}

    def _episode(self, agent, goal_m):
        config = self._config
        on_grid = config["SIMULATOR.TYPE"] != "ContinuousSoundSpacesSim"
        turn_rad = math.radians(90 if on_grid else config["SIMULATOR.TURN_ANGLE"])
        place_m, yaw_rad = np.zeros(2), 0.0
        agent.reset()
        for step in range(config["ENVIRONMENT.MAX_EPISODE_STEPS"]):
            action = agent.act(self._observe(place_m, yaw_rad, goal_m, step))["action"]
            assert action in range(4)
            if action == 0:
                return math.dist(place_m, goal_m) < 1.0
            if action == 1:
                ahead = -np.array([math.sin(yaw_rad), math.cos(yaw_rad)])
                place_m += config["SIMULATOR.FORWARD_STEP_SIZE"] * ahead
            yaw_rad += {2: turn_rad, 3: -turn_rad}.get(action, 0.0)
        return False

    def _observe(self, place_m, yaw_rad, goal_m, step):
        config = self._config
        rate_hz = config["SIMULATOR.AUDIO.RIR_SAMPLING_RATE"]
        azimuth_deg = math.degrees(math.atan2(*(place_m - goal_m)) - yaw_rad)
        audio = binaural(azimuth_deg, rate_hz, config["SIMULATOR.STEP_TIME"], seed=step)
        audio /= max(math.dist(place_m, goal_m), 0.1)
        # The agent stands on the navigation mesh, which floats over the floor.
        height_m = config["SIMULATOR.DEPTH_SENSOR.POSITION"][1] + 0.17 + 0.03 * math.sin(place_m.sum())
        floor_m = height_m / np.maximum((np.arange(128) - 63.5) / 64, 1e-9)
        depth = np.minimum(floor_m / config["SIMULATOR.DEPTH_SENSOR.MAX_DEPTH"], 1)
        readings = {
            "AUDIOGOAL_SENSOR": ("audiogoal", np.pad(audio, [(0, 0), (0, rate_hz - audio.shape[1])])),
            "SPECTROGRAM_SENSOR": ("spectrogram", np.zeros((65, 26, 2))),
            "GPS_SENSOR": ("gps", np.array([-place_m[1], place_m[0]], "f4")),
            "COMPASS_SENSOR": ("compass", np.array([math.remainder(yaw_rad, math.tau)], "f4")),
            "DEPTH_SENSOR": ("depth", np.tile(depth[:, None, None], (1, 128, 1)).astype("f4")),
            "RGB_SENSOR": ("rgb", np.zeros((128, 128, 3), "u1")),
        }
        return dict(readings[name] for name in config["TASK.SENSORS"] + config["SIMULATOR.AGENT_0.SENSORS"])
