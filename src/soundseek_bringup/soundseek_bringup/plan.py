"""Which nodes a launch file starts, and with what. It needs no launch_ros, so that tests can run anywhere."""

from collections.abc import Mapping
from pathlib import Path

from ament_index_python.packages import get_package_prefix, get_package_share_path

from soundseek.errors import InputError
from soundseek.support.parameters import Config
from soundseek_ros.config import DEFAULTS, read_config


def config_folder() -> Path:
    return get_package_share_path("soundseek_bringup") / "config"


def profiles(kind: str) -> list[str]:
    """The names in config/microphones or config/robots."""
    return sorted(file.stem for file in (config_folder() / kind).glob("*.yaml"))


def configure(arguments: Mapping[str, str]) -> Config:
    """Each node's parameters: the defaults, then the profiles, the user's file and the launch arguments."""
    files = [DEFAULTS]
    for name, kind in (("microphone", "microphones"), ("robot", "robots")):
        if arguments.get(name):
            files.append(config_folder() / kind / f"{arguments[name]}.yaml")
    if arguments.get("config"):
        files.append(Path(arguments["config"]).expanduser())
    config = read_config(*files)
    if arguments.get("file"):
        config["capture"]["file"] = arguments["file"]
    if arguments.get("learn"):
        config["online"]["file"] = arguments["learn"]
    if "orient" in arguments:
        config["neck"]["orient"] = arguments["orient"] == "true"
    if "bag" in arguments:
        if not arguments["bag"]:
            raise InputError("bag", "give one, as bag:=PATH")
        config["play"].update(bag=arguments["bag"], audio_topic=arguments["audio_topic"])
    if backend := arguments.get("backend"):
        # The direct back ends need no SLAM, so unless told otherwise they work in the odometry's frame.
        if (
            backend != "nav2"
            and config["bridge"]["backend"] == "nav2"
            and config["bridge"]["world_frame"] == "map"
        ):
            config["bridge"]["world_frame"] = "odom"
        config["bridge"]["backend"] = backend
    if "seed" in arguments:
        if not arguments["seed"].isdecimal():
            raise InputError("seed", f"must be a whole number, not {arguments['seed']!r}")
        config["robot"].update(seed=int(arguments["seed"]), map=arguments["map"], sound=arguments["sound"])
    return config


def record_command(arguments: Mapping[str, str]) -> list[str]:
    folder = Path(arguments["record"]).expanduser().absolute()
    if folder.exists():
        raise InputError(folder, "it exists. Give a new folder")
    command = get_package_prefix("soundseek") + "/bin/soundseek"
    return [command, "record", str(folder), "--namespace", arguments["namespace"]]
