"""Listen only: the capture and AFP nodes. Nothing here can move a robot."""

from launch import LaunchDescription
from soundseek_bringup.launching import describe, microphone_arguments


def generate_launch_description() -> LaunchDescription:
    return describe(["capture", "afp"], microphone_arguments())
