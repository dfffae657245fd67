"""Options and output that the simulator's commands share."""

import argparse

from soundseek.commands.base import bounded, report
from soundseek.commands.options import add_number, add_paths

MAP_SUFFIXES = (".glb", ".json", ".obj", ".ply", ".yaml", ".yml")


def add_seed(parser: argparse.ArgumentParser) -> None:
    add_number(parser, "--seed", 0, 2**32 - 1, 0)


def add_sounds(parser: argparse.ArgumentParser) -> None:
    add_paths(parser, "--sounds", "recordings, or folders of them (default: a ringing phone)")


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


def report_measure(args: argparse.Namespace, record: dict[str, object]) -> None:
    report(
        args, record, "  ".join(f"{name} {value}" for name, value in record.items()).removeprefix("measure ")
    )
