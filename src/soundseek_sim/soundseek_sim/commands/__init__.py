"""The simulator's commands."""

from soundseek.cli import Commands


def register(commands: Commands) -> None:
    pass
