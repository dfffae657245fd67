"""soundseek generate"""

import argparse
from functools import partial

from soundseek.commands.base import Commands, report
from soundseek.commands.options import add_number, add_out, add_paths
from soundseek_sim.commands.options import add_mesh_options, add_ray, add_seed, add_workers
from soundseek_sim.scenarios.selection import MAP_SUFFIXES


def register(commands: Commands) -> None:
    parser = commands.add(
        "generate", "Simulate a data set of acoustic fields. Run it again to resume or extend.", run
    )
    add_out(parser, "DIR", "a new folder, or one to go on with")
    add_number(parser, "--samples", 1, 10**8, 20000)
    add_paths(parser, "--map", "maps, or folders of them (default: generated buildings)")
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
