"""Options that several commands share."""

import argparse

from soundseek.cli import bounded

MAP_SUFFIXES = (".glb", ".json", ".obj", ".ply", ".yaml", ".yml")


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=bounded(int, 0, 2**32 - 1), default=0, metavar="N", help="(default 0)")


def add_workers(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--workers", type=bounded(int, 1, 1024), metavar="N", help="processes (default: one a core)"
    )


def add_ray(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--ray-address", metavar="HOST:PORT", help="run on this Ray cluster, not on local cores"
    )


def add_mesh_options(parser: argparse.ArgumentParser) -> None:
    """For `load_scene(path, args.mesh_units, args.mesh_up)`."""
    add = parser.add_argument
    add("--mesh-units", choices=["m", "cm", "mm", "in", "ft"], default="m", help="(default m)")
    add(
        "--mesh-up",
        choices=["auto", "x", "y", "z"],
        default="auto",
        help="(default: the axis that floors face)",
    )
