"""The pinna head turns to each sound, and else looks around."""

from collections.abc import Mapping

from launch_ros.actions import Node

from launch import Action, LaunchDescription
from soundseek.support.parameters import Config
from soundseek_bringup.launching import argument, describe, microphone_arguments
from soundseek_bringup.plan import TRUTHS


def ears(_given: Mapping[str, str], _config: Config) -> list[Action]:
    frames = ["--frame-id", "pinna_head", "--child-frame-id", "ears"]
    return [Node(package="tf2_ros", executable="static_transform_publisher", arguments=frames)]


def generate_launch_description() -> LaunchDescription:
    arguments = [
        *microphone_arguments("pinna_head"),
        argument("orient", "true", "false moves the neck only for a LookAt goal.", TRUTHS),
        argument("learn", "", "A calibration file to keep improving, from faces that speak."),
    ]
    return describe(["capture", "afp", "neck"], arguments, ears)
