"""Score soundseek on SoundSpaces 2.0's continuous AudioGoal task, with SoundSpaces' own benchmark.

Run this with SoundSpaces' Python, in its checkout.
"""

import argparse
import json
import tempfile
from pathlib import Path

import quaternion  # noqa: F401  # before habitat_sim, which can crash otherwise
from soundspaces.benchmark import Benchmark
from soundspaces_agent import PipedAgent, SoundseekError
from ss_baselines.av_nav.config import get_task_config

SETTINGS = {
    # What CONTINUOUS True does for their trainer. A task's configuration has no such key.
    "SIMULATOR.TYPE": "ContinuousSoundSpacesSim",
    "SIMULATOR.USE_RENDERED_OBSERVATIONS": False,
    "SIMULATOR.FORWARD_STEP_SIZE": 0.25,
    "SIMULATOR.STEP_TIME": 0.25,
    "SIMULATOR.AUDIO.CROSSFADE": True,
    "DATASET.CONTINUOUS": True,
    # The stock task gives a colour image and a spectrogram, which has no phase.
    "SIMULATOR.AGENT_0.SENSORS": ["DEPTH_SENSOR"],
    "TASK.SENSORS": ["AUDIOGOAL_SENSOR", "GPS_SENSOR", "COMPASS_SENSOR"],
    "TASK.GOAL_SENSOR_UUID": "audiogoal",
    # Habitat's defaults, which the agent relies on.
    "SIMULATOR.TURN_ANGLE": 10,
    "SIMULATOR.DEPTH_SENSOR.HFOV": 90,
    "SIMULATOR.DEPTH_SENSOR.POSITION": [0, 1.25, 0],
    "SIMULATOR.DEPTH_SENSOR.ORIENTATION": [0.0, 0.0, 0.0],
    "SIMULATOR.DEPTH_SENSOR.MIN_DEPTH": 0.0,
    "SIMULATOR.DEPTH_SENSOR.MAX_DEPTH": 10.0,
    "SIMULATOR.DEPTH_SENSOR.NORMALIZE_DEPTH": True,
}


def make_benchmark(task: str, split: str, options: list[str]) -> Benchmark:
    settings = [part for setting in SETTINGS.items() for part in setting]
    config = get_task_config(task, ["DATASET.SPLIT", split, *options, *settings])
    # Their Benchmark takes its configuration only as a file.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "task.yaml")
        path.write_text(config.dump())
        return Benchmark(str(path))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", required=True, help="the Python that has soundseek")
    parser.add_argument("--task", default="configs/audionav/av_nav/mp3d/audiogoal.yaml", help="a task's file")
    parser.add_argument("--split", default="test_telephone", help="which of their episodes")
    parser.add_argument("--episodes", type=int, help="run only this many")
    parser.add_argument("--policy", help="soundseek, afp, or file.py:Class")
    parser.add_argument("--weights", help="a network that you trained")
    parser.add_argument("options", nargs="*", metavar="KEY VALUE", help="further settings of the task")
    args = parser.parse_args()
    if fixed := [key for key in args.options[::2] if key in SETTINGS]:
        parser.error(f"the agent needs {fixed[0]} to be {SETTINGS[fixed[0]]}")
    try:
        with PipedAgent(args.python, args.policy, args.weights) as agent:
            metrics = make_benchmark(args.task, args.split, args.options).evaluate(agent, args.episodes)
    # Habitat and its configuration library refuse bad settings with assertions and ValueError.
    except (SoundseekError, OSError, AssertionError, ValueError) as error:
        parser.exit(2, f"{parser.prog}: {str(error) or repr(error)}\n")
    print(json.dumps({name: float(value) for name, value in metrics.items()}))


if __name__ == "__main__":
    main()
