"""What every command is built from: its place on the command line, argument types, and output.

A command's module imports only light things at its top, and the rest when it runs, so that `--help` is quick.
"""

import argparse
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

Run = Callable[[argparse.Namespace], int | None]


class Commands:
    """The commands at one level of the command line."""

    def __init__(self, parser: argparse.ArgumentParser) -> None:
        self._parsers = parser.add_subparsers(required=True, metavar="COMMAND")
        self._groups: dict[str, Commands] = {}

    def add(self, name: str, summary: str, run: Run) -> argparse.ArgumentParser:
        """Add a command. `run` returns its exit status, or None for 0."""
        parser = self._parsers.add_parser(name, help=summary, description=summary)
        parser.add_argument(
            "--json", action="store_true", help="print one JSON object a line, and nothing else"
        )
        parser.set_defaults(run=run)
        return parser

    def group(self, name: str, summary: str) -> "Commands":
        """The commands under `name`, which several packages may add to."""
        if name not in self._groups:
            self._groups[name] = Commands(self._parsers.add_parser(name, help=summary, description=summary))
        return self._groups[name]


def bounded(kind: type, low: float, high: float) -> Callable[[str], Any]:
    """An argument type: a number from `low` to `high`."""

    def number(text: str) -> Any:
        value = kind(text)
        if not low <= value <= high:
            raise argparse.ArgumentTypeError(f"{text} is outside {low} to {high}")
        return value

    return number


def picture_path(text: str) -> Path:
    """An argument type. The suffix is checked, so that a slip cannot draw over a recording."""
    if Path(text).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise argparse.ArgumentTypeError(f"{text} must end in .png, .svg or .pdf")
    return Path(text)


def report(args: argparse.Namespace, record: Mapping[str, object], text: str) -> None:
    """Print one result: `record` with --json, else `text`."""
    print(json.dumps(record, allow_nan=False) if args.json else text, flush=True)
