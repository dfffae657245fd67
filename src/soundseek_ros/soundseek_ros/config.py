"""The files in config/: ROS parameter files, with a section for each node."""

from pathlib import Path
from typing import Any

import yaml

from soundseek.errors import InputError

NAMESPACE = "soundseek"
DEFAULTS = Path(__file__).with_name("defaults.yaml")
NODES = ("capture", "afp", "seek", "bridge", "robot")

Config = dict[str, dict[str, Any]]


def read_config(*files: Path) -> Config:
    """Each node's parameters, whatever its namespace. A later file overrides an earlier one."""
    config: Config = {node: {} for node in NODES}
    for file in files:
        try:
            sections = yaml.safe_load(file.read_text()) or {}
        except (OSError, UnicodeError, yaml.YAMLError) as error:
            raise InputError(file, f"cannot read this parameter file: {error}") from error
        if not isinstance(sections, dict):
            raise InputError(file, f"expected sections such as /{NAMESPACE}/bridge")
        for name, section in sections.items():
            node = str(name).rpartition("/")[2]
            if node not in config:
                raise InputError(file, f"no node is called {name}. The nodes are {', '.join(NODES)}")
            match section:
                case {"ros__parameters": dict(values), **rest} if not rest:
                    config[node].update(values)
                case _:
                    raise InputError(file, f"{name} must hold one key, ros__parameters, and values under it")
    return config
