"""soundseek bench simulator"""

import argparse

from soundseek.commands.base import Commands, picture_path, report
from soundseek.commands.options import add_number, add_paths
from soundseek_sim.commands.options import add_mesh_options, add_seed


def register(commands: Commands) -> None:
    parser = commands.group("bench", "Measure a part of the stack.").add(
        "simulator", "Time and score the simulator against the SoundSpaces engine.", run
    )
    add = parser.add_argument
    add_paths(parser, "--map", "(default: three generated buildings)")
    add_number(parser, "--sources", 1, 1000, 2, "in each building")
    add_number(parser, "--windows", 1, 40, 2, "of the engine's, a source")
    add("--plot", type=picture_path, metavar="PICTURE", help="draw some fields side by side")
    add_mesh_options(parser)
    add_seed(parser)


def run(args: argparse.Namespace) -> None:
    from soundseek_sim.benchmarks.simulator.benchmark import bench_simulator, draw_windows
    from soundseek_sim.scenes import generate_scene, load_scene

    scenes = [load_scene(path, args.mesh_units, args.mesh_up) for path in args.map]
    scenes = scenes or [generate_scene(args.seed + index) for index in range(3)]
    figures, windows = bench_simulator(scenes, args.sources, args.windows, args.seed)
    report(args, figures, "\n".join(f"{name:32}{value}" for name, value in figures.items()))
    if args.plot:
        draw_windows(args.plot, windows)
