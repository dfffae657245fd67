"""What the launch files share."""

from collections.abc import Callable, Mapping, Sequence

from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, SetEnvironmentVariable
from launch_ros.actions import Node

from launch import Action, LaunchContext, LaunchDescription
from soundseek.support.parameters import Config
from soundseek_bringup.plan import config_folder, configure, profiles, record_command
from soundseek_ros.config import NAMESPACE
from soundseek_ros.network import SWITCH, host_only
from soundseek_ros.processes import MODULES

Extras = Callable[[Mapping[str, str], Config], list[Action]]
TRUTHS = ["true", "false"]


def argument(
    name: str, default: str, description: str, choices: list[str] | None = None
) -> DeclareLaunchArgument:
    return DeclareLaunchArgument(name, default_value=default, description=description, choices=choices)


def microphone_arguments(default: str = "3dio_solo3") -> list[DeclareLaunchArgument]:
    return [
        argument("microphone", default, "The ears and their interface.", profiles("microphones")),
        argument("file", "", "A recording to play in a loop, in place of the microphone."),
    ]


def describe(
    nodes: Sequence[str],
    own: Sequence[DeclareLaunchArgument],
    extras: Extras | None = None,
    simulated: bool = False,
    namespace: str = NAMESPACE,
) -> LaunchDescription:
    """Start `nodes`, and whatever `extras` makes of the arguments and the nodes' parameters."""
    declared = [
        *own,
        argument("config", "", "A parameter file of your own, over the defaults and the profiles."),
        argument("namespace", namespace, "The namespace of soundseek's nodes and topics."),
        argument("use_sim_time", str(simulated).lower(), "Take the time from /clock.", TRUTHS),
        argument("network", "host", "Who can reach the topics, the live audio among them.", ["host", "lan"]),
        argument("rviz", "false", "Start RViz.", TRUTHS),
        argument("record", "", "A new folder for a bag of the run, audio included."),
    ]

    def start(context: LaunchContext) -> list[Action]:
        given = {item.name: context.launch_configurations[item.name] for item in declared}
        config = configure(given)
        clock = {"use_sim_time": given["use_sim_time"] == "true"}
        environment = {SWITCH: given["network"], **(host_only() if given["network"] == "host" else {})}
        actions: list[Action] = [SetEnvironmentVariable(name, value) for name, value in environment.items()]
        for name in [*nodes, *["online"] * bool(given.get("learn"))]:
            parameters = [config.get(name, {}) | clock]
            package = MODULES[name].partition(".")[0]
            actions.append(
                Node(
                    package=package,
                    executable=name,
                    namespace=given["namespace"],
                    parameters=parameters,
                    output="screen",
                )
            )
        if given["record"]:
            actions.append(ExecuteProcess(cmd=record_command(given), output="screen"))
        if given["rviz"] == "true":
            view = [
                "-d",
                str(config_folder() / "soundseek.rviz"),
                "-f",
                config["bridge"]["world_frame"] if "bridge" in nodes else "ears",
            ]
            actions.append(
                Node(
                    package="rviz2",
                    executable="rviz2",
                    namespace=given["namespace"],
                    arguments=view,
                    parameters=[clock],
                )
            )
        return actions + (extras(given, config) if extras else [])

    return LaunchDescription([*declared, OpaqueFunction(function=start)])
