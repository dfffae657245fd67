"""The `soundseek` command. Other packages add to it through the entry point group `soundseek.commands`."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib.metadata import entry_points, version

from soundseek.commands import calibrate, doctor, gap, listen, recordings, replay
from soundseek.commands.base import Commands
from soundseek.errors import BAD_INPUT, SoundseekError, complain


class _PrintVersion(argparse.Action):
    """argparse's own action needs the number beforehand, so every command would pay for looking it up."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print(parser.prog, version("soundseek"))
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="soundseek", description="Hear a sound and drive to it.")
    parser.add_argument(
        "--version",
        action=_PrintVersion,
        nargs=0,
        default=argparse.SUPPRESS,
        help="show the version and exit",
    )
    commands = Commands(parser)
    for module in (recordings, listen, doctor, gap, calibrate, replay):
        module.register(commands)
    for entry in sorted(entry_points(group="soundseek.commands"), key=lambda entry: entry.name):
        entry.load()(commands)
    args = parser.parse_args(argv)
    try:
        return args.run(args) or 0
    except BrokenPipeError:
        # The reader left, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except SoundseekError as error:
        complain(error)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else error)
    except ModuleNotFoundError as error:
        complain(
            f"this command needs {error.name}. The README lists the extras, such as pip install '.[sim]'"
        )
    except KeyboardInterrupt:
        return 130
    return BAD_INPUT
