"""The whole stack on a simulated Stretch."""

from launch import LaunchDescription
from soundseek_bringup.launching import argument, describe
from soundseek_bringup.plan import SIM_ARGUMENTS, SIM_NODES


def generate_launch_description() -> LaunchDescription:
    return describe(SIM_NODES, [argument(*own) for own in SIM_ARGUMENTS], simulated=True)
