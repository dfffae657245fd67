"""soundseek demo"""

import argparse
import sys
from pathlib import Path

from soundseek.commands.base import Commands, report
from soundseek.commands.options import add_policy
from soundseek_sim.commands.options import add_mesh_options, add_seed


def register(commands: Commands) -> None:
    parser = commands.add("demo", "Drive a simulated robot to a phone that rings in another room.", run)
    parser.add_argument(
        "--map", type=Path, metavar="M", help="(default: a generated home that training never saw)"
    )
    parser.add_argument("--sound", type=Path, metavar="F", help="a recording to play in place of the phone")
    add_policy(parser)
    parser.add_argument(
        "--out", type=Path, default=Path("out"), metavar="DIR", help="for the picture (default out)"
    )
    parser.add_argument(
        "--video",
        action="store_true",
        help="drive at a Stretch's speed, and film it with the sound at its ears",
    )
    add_mesh_options(parser)
    add_seed(parser)


def run(args: argparse.Namespace) -> None:
    from soundseek_sim.navigation.demo import run_demo
    from soundseek_sim.scenes import generate_scene, load_scene
    from soundseek_sim.sounds import load_sound, ringing_phone

    if args.map:
        scene = load_scene(args.map, args.mesh_units, args.mesh_up)
    else:
        scene = generate_scene(args.seed, "test", "home")
    sound = load_sound(args.sound) if args.sound else ringing_phone()
    demo = run_demo(scene, sound, args.policy, args.seed, args.out, args.video, _say)
    record = {
        "arrived": demo.arrived,
        "distance_m": round(demo.distance_m, 3),
        "path_m": round(demo.path_m, 3),
        "picture": str(demo.picture),
        "ending": demo.ending,
    }
    text = f"{demo.summary}\nPicture: {demo.picture}"
    if demo.video:
        record["video"] = str(demo.video)
        text += f"\nVideo: {demo.video}"
    report(args, record, text)


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
