"""The commands that need neither the simulator nor ROS."""

from soundseek.cli import Commands


def register(commands: Commands) -> None:
    pass
