"""The files in config/: ROS parameter files, with a section for each node."""

from pathlib import Path

from soundseek.errors import InputError
from soundseek.support.parameters import Config, read_sections

NAMESPACE = "soundseek"
DEFAULTS = Path(__file__).with_name("defaults.yaml")
NODES = ("capture", "afp", "seek", "bridge", "neck", "online", "robot", "play")


def read_config(*files: Path) -> Config:
    """A later file overrides an earlier one."""
    config: Config = {node: {} for node in NODES}
    for file in files:
        for node, values in read_sections(file).items():
            if node not in config:
                raise InputError(file, f"no node is called {node}. The nodes are {', '.join(NODES)}")
            config[node].update(values)
    return config
