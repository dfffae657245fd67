"""A task's configuration, as SoundSpaces (287184f) and habitat-lab 0.2.2 read it: every key must exist."""

from pathlib import Path

import yaml

DEFAULTS = {
    "ENVIRONMENT.MAX_EPISODE_STEPS": 1000,
    "SIMULATOR.TYPE": "Sim-v0",
    "SIMULATOR.USE_RENDERED_OBSERVATIONS": True,
    "SIMULATOR.FORWARD_STEP_SIZE": 0.25,
    "SIMULATOR.TURN_ANGLE": 10,
    "SIMULATOR.STEP_TIME": 1.0,
    "SIMULATOR.AUDIO.CROSSFADE": False,
    "SIMULATOR.AUDIO.RIR_SAMPLING_RATE": 44100,
    "SIMULATOR.AGENT_0.SENSORS": ["RGB_SENSOR"],
    "SIMULATOR.DEPTH_SENSOR.HFOV": 90,
    "SIMULATOR.DEPTH_SENSOR.POSITION": [0, 1.25, 0],
    "SIMULATOR.DEPTH_SENSOR.ORIENTATION": [0.0, 0.0, 0.0],
    "SIMULATOR.DEPTH_SENSOR.MIN_DEPTH": 0.0,
    "SIMULATOR.DEPTH_SENSOR.MAX_DEPTH": 10.0,
    "SIMULATOR.DEPTH_SENSOR.NORMALIZE_DEPTH": True,
    "TASK.SENSORS": [],
    "TASK.GOAL_SENSOR_UUID": "pointgoal",
    "DATASET.SPLIT": "train",
    "DATASET.CONTINUOUS": False,
}


class Config(dict):
    def dump(self):
        return yaml.safe_dump(dict(self))


def get_task_config(config_paths=None, opts=()):
    """Files are flat here, with dotted keys."""
    config = Config(DEFAULTS)
    changes = [
        item for path in config_paths.split(",") for item in yaml.safe_load(Path(path).read_text()).items()
    ]
    for key, value in [*changes, *zip(opts[::2], opts[1::2], strict=True)]:
        assert key in config, f"Non-existent key: {key}"
        value = yaml.safe_load(value) if isinstance(value, str) else value
        if type(value) is not type(config[key]):
            raise ValueError(f"Type mismatch for config key: {key}")
        config[key] = value
    return config
