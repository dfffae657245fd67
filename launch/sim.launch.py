"""The whole stack on a simulated Stretch."""

from launch import LaunchDescription
from soundseek_bringup.launching import argument, describe


def generate_launch_description() -> LaunchDescription:
    arguments = [
        argument("map", "", "A ROS map's YAML or a HouseExpo JSON. Empty generates a building."),
        argument("sound", "", "A recording for the source to play. Empty is a ringing phone."),
        argument("seed", "0", "Chooses the building, the source and the start."),
    ]
    return describe(["robot", "afp", "seek", "bridge", "guard"], arguments, simulated=True)
