"""soundseek bench navigation"""

import argparse
from pathlib import Path

from soundseek.commands.base import Commands, report
from soundseek.commands.options import add_number, add_paths, add_weights
from soundseek.errors import InputError
from soundseek_sim.benchmarks.navigation.conditions import MOTIONS, SCENARIOS, SENSORS, Conditions
from soundseek_sim.commands.options import (
    MAP_SUFFIXES,
    add_mesh_options,
    add_ray,
    add_seed,
    add_sounds,
    add_workers,
)


def register(commands: Commands) -> None:
    parser = commands.group("bench", "Measure a part of the stack.").add(
        "navigation", "Score agents on the AudioGoal task: success, SPL and soft SPL.", run
    )
    parser.add_argument(
        "--agent",
        nargs="+",
        action="extend",
        metavar="A",
        help="soundseek (default), afp, afp-strict, afp-no-vision, direction, beamforming, random "
        "or file.py:Class. A=FILE gives it weights of its own, which afp-max, gan and ppo need",
    )
    add_paths(
        parser, "--map", "maps, or folders of them (default: generated buildings that training never saw)"
    )
    add_number(parser, "--episodes", 1, 10**4, 100)
    add_paths(parser, "--episode-file", "Habitat's episodes, for the meshes in --map")
    parser.add_argument("--acoustics", choices=("builtin", "soundspaces"), default=Conditions.acoustics)
    parser.add_argument(
        "--hrtf", default=Conditions.head, metavar="F", help="a SOFA file (default: a parametric head)"
    )
    add_sounds(parser)
    add_weights(parser)
    parser.add_argument(
        "--scenario",
        choices=SCENARIOS,
        default=Conditions.scenario,
        help="; ".join(f"{name}: {meaning}" for name, meaning in SCENARIOS.items()),
    )
    parser.add_argument("--sensors", choices=SENSORS, default=Conditions.sensors, help="(default depth)")
    parser.add_argument(
        "--motion",
        choices=MOTIONS,
        default=Conditions.motion,
        help="steps of 0.25 m or 10 degrees (the default), a Stretch's speed and acceleration, "
        "or steps through SoundSpaces' observations",
    )
    add_number(parser, "--drift", 0, 0.2, 0.0, "odometry's error, as a share of motion")
    parser.add_argument(
        "--split",
        choices=("validation", "test"),
        default=Conditions.split,
        help="of generated buildings; tune on validation",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep each episode here, and resume from it")
    parser.add_argument("--pictures", action="store_true", help="draw each new episode into --out")
    add_mesh_options(parser)
    add_seed(parser)
    add_workers(parser)
    add_ray(parser)


def run(args: argparse.Namespace) -> None:
    from soundseek.policies import DEFAULT_POLICY
    from soundseek_sim.benchmarks.navigation.benchmark import run_benchmark
    from soundseek_sim.scoring import summarise
    from soundseek_sim.sounds import files_under, sound_files

    if args.pictures and not args.out:
        raise InputError("--pictures", "it needs --out, to put them in")
    if args.drift and args.sensors == "map":
        raise InputError("--drift", "a robot with a map is located on it. Choose other --sensors")
    conditions = Conditions(
        maps=tuple(str(path.absolute()) for path in files_under(args.map, MAP_SUFFIXES)),
        episode_files=tuple(
            str(path.absolute()) for path in files_under(args.episode_file, (".gz", ".json"))
        ),
        mesh_units=args.mesh_units,
        mesh_up=args.mesh_up,
        split=args.split,
        sounds=tuple(str(path.absolute()) for path in sound_files(args.sounds)),
        head=args.hrtf,
        acoustics=args.acoustics,
        scenario=args.scenario,
        sensors=args.sensors,
        motion=args.motion,
        drift=args.drift,
        seed=args.seed,
        weights=args.weights,
    )
    agents = args.agent or [DEFAULT_POLICY]
    results = run_benchmark(
        conditions, agents, args.episodes, args.out, args.pictures, args.workers, args.ray_address
    )
    for agent, records in results.items():
        summary = summarise(records)
        scores = ", ".join(
            "{} {:.2f} ({:.2f} to {:.2f})".format(label, summary[key], *summary[f"{key}_ci"])
            for label, key in (("success", "success"), ("SPL", "spl"), ("soft SPL", "soft_spl"))
        )
        failures = ", ".join(
            f"{count} {cause.replace('_', ' ')}" for cause, count in summary["failures"].items()
        )
        text = f"{agent}, {len(records)} episodes: {scores}; failures: {failures or 'none'}"
        report(args, {"agent": agent, **summary}, text)
