"""soundseek generate"""

import argparse
from functools import partial
from pathlib import Path

from soundseek.cli import Commands, bounded, report
from soundseek_sim.commands.options import MAP_SUFFIXES, add_mesh_options, add_ray, add_seed, add_workers


def register(commands: Commands) -> None:
    parser = commands.add(
        "generate", "Simulate a data set of acoustic fields. Run it again to resume or extend.", run
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="a new folder, or one to go on with"
    )
    parser.add_argument(
        "--samples", type=bounded(int, 1, 10**8), default=20000, metavar="N", help="(default 20000)"
    )
    parser.add_argument(
        "--map",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="M",
        help="maps, or folders of them (default: generated buildings)",
    )
    add_mesh_options(parser)
    add_seed(parser)
    add_workers(parser)
    add_ray(parser)


def run(args: argparse.Namespace) -> None:
    from soundseek_sim.dataset import generate
    from soundseek_sim.scenes import load_scene
    from soundseek_sim.sounds import files_under

    maps = [
        partial(load_scene, path, args.mesh_units, args.mesh_up)
        for path in files_under(args.map, MAP_SUFFIXES)
    ]
    counts = generate(args.out, args.samples, args.seed, maps, args.workers, args.ray_address)
    text = ", ".join(f"{count} {split}" for split, count in counts.items())
    report(args, {"folder": str(args.out), **counts}, f"{args.out}: {text} samples")
