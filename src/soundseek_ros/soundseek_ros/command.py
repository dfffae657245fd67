"""`soundseek record`."""

import argparse
from pathlib import Path

from soundseek.commands.base import Commands, bounded, report


def register(commands: Commands) -> None:
    parser = commands.add(
        "record", "Write a rosbag2 of the running nodes, audio included, until Ctrl-C.", run
    )
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="a new folder")
    add(
        "--topic", nargs="+", action="extend", default=[], metavar="T", help="more topics, such as a camera's"
    )
    add(
        "--seconds",
        type=bounded(float, 1, 1e6),
        default=float("inf"),
        metavar="S",
        help="stop after this long",
    )
    add("--namespace", default="soundseek", help="that of the nodes (default %(default)s)")


def run(args: argparse.Namespace) -> None:
    from soundseek_ros.recorder import record

    count = record(args.folder, args.namespace, args.topic, args.seconds)
    report(args, {"bag": str(args.folder), "messages": count}, f"{args.folder}: {count} messages")
