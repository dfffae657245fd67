"""Options that several commands share."""

import argparse

from soundseek.cli import bounded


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
