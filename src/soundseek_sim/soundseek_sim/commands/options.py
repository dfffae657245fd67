"""Options and output that the simulator's commands share."""

import argparse
from typing import Any

from soundseek.commands.base import bounded, report
from soundseek.commands.options import add_number, add_paths
from soundseek_sim.scenarios.selection import SUITES, Selection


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


def add_suite(parser: argparse.ArgumentParser, required: bool = False) -> None:
    meanings = "; ".join(f"{name}: {meaning}" for name, meaning in SUITES.items())
    parser.add_argument(
        "--suite", choices=SUITES, required=required, help=f"generated lived-in homes. {meanings}"
    )


def add_episode_options(parser: argparse.ArgumentParser) -> None:
    """For `selection_of`, with `add_suite`."""
    add_paths(
        parser, "--map", "maps, or folders of them (default: generated buildings that training never saw)"
    )
    parser.add_argument("--hrtf", metavar="F", help="a SOFA file (default: a parametric head)")
    add_paths(parser, "--sounds", "recordings, or folders of them (default: synthetic sounds)")
    parser.add_argument(
        "--split", choices=("train", "validation", "test"), help="(default test) Tune on validation"
    )
    add_mesh_options(parser)
    add_seed(parser)


def selection_of(args: argparse.Namespace, **more: Any) -> Selection:
    from soundseek_sim.scenarios.series import select

    same = {
        name: getattr(args, name) for name in ("suite", "sounds", "split", "mesh_units", "mesh_up", "seed")
    }
    return select(maps=args.map, head=args.hrtf, **same, **more)


def report_measure(args: argparse.Namespace, record: dict[str, object]) -> None:
    report(
        args, record, "  ".join(f"{name} {value}" for name, value in record.items()).removeprefix("measure ")
    )
