"""The commands that need neither the simulator nor ROS."""

from soundseek.cli import Commands
from soundseek.commands import doctor, gap, recordings


def register(commands: Commands) -> None:
    recordings.register(commands)
    doctor.register(commands)
    gap.register(commands)
