"""`soundseek sim`."""

import argparse

from soundseek.commands.base import Commands, report


def register(commands: Commands) -> None:
    parser = commands.add(
        "sim", "Run the nodes on a simulated Stretch until Ctrl-C, with no ros2 command.", run
    )
    parser.add_argument(
        "arguments", nargs="*", metavar="NAME:=VALUE", help="those of sim.launch.py, such as seed:=3"
    )


def run(args: argparse.Namespace) -> None:
    from soundseek_bringup.simulation import parse_arguments, running_simulation

    with running_simulation(parse_arguments(args.arguments)) as simulation:
        join, logs = simulation.join_command, str(simulation.processes.folder)
        text = (
            f"Starting the nodes, with their logs in {logs}. A first run compiles for a minute.\n"
            f"They are in a ROS domain of their own. To reach them from another terminal, run there:\n\n"
            f"    {join}\n"
        )
        report(args, {"ready": False, "join": join, "logs": logs}, text)
        if simulation.wait_until_ready():
            report(args, {"ready": True}, "Ready for soundseek seek, doctor and record. Ctrl-C ends it.")
            simulation.wait_for_interrupt()
