"""soundseek bench simulator"""

import argparse
from pathlib import Path

from soundseek.cli import Commands, bounded, picture_path, report
from soundseek_sim.commands.options import add_mesh_options, add_seed


def register(commands: Commands) -> None:
    parser = commands.group("bench", "Measure a part of the stack.").add(
        "simulator", "Time and score the simulator against the SoundSpaces engine.", run
    )
    add = parser.add_argument
    add(
        "--map",
        type=Path,
        nargs="+",
        action="extend",
        metavar="M",
        help="(default: three generated buildings)",
    )
    add("--sources", type=bounded(int, 1, 1000), default=2, metavar="N", help="in each building (default 2)")
    add(
        "--windows",
        type=bounded(int, 1, 40),
        default=2,
        metavar="N",
        help="of the engine's, a source (default 2)",
    )
    add("--plot", type=picture_path, metavar="PICTURE", help="draw some fields side by side")
    add_mesh_options(parser)
    add_seed(parser)


def run(args: argparse.Namespace) -> None:
    from soundseek_sim.scenes import generate_scene, load_scene
    from soundseek_sim.simulator_bench.benchmark import bench_simulator, draw_windows

    scenes = [load_scene(path, args.mesh_units, args.mesh_up) for path in args.map or ()]
    scenes = scenes or [generate_scene(args.seed + index) for index in range(3)]
    figures, windows = bench_simulator(scenes, args.sources, args.windows, args.seed)
    report(args, figures, "\n".join(f"{name:32}{value}" for name, value in figures.items()))
    if args.plot:
        draw_windows(args.plot, windows)
