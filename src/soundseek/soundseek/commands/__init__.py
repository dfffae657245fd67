"""The commands that need neither the simulator nor ROS."""

from soundseek.cli import Commands
from soundseek.commands import calibrate, doctor, gap, recordings, replay


def register(commands: Commands) -> None:
    recordings.register(commands)
    doctor.register(commands)
    gap.register(commands)
    calibrate.register(commands)
    replay.register(commands)
