"""The files in config/: ROS parameter files, with a section for each node."""

from pathlib import Path

from soundseek.errors import InputError
from soundseek.support.parameters import ANY_NODE, NAMESPACE, Config, read_sections, values_for

DEFAULTS = Path(__file__).with_name("defaults.yaml")
NODES = ("capture", "afp", "seek", "bridge", "neck", "online", "robot", "play")


def read_config(*files: Path, namespace: str = NAMESPACE) -> Config:
    """The defaults, and over them what each file in turn gives the nodes in `namespace`."""
    config = read_sections(DEFAULTS)
    known = {"use_sim_time"}.union(*config.values())
    for file in files:
        sections = read_sections(file, namespace)
        if unknown := sections.keys() - {*NODES, ANY_NODE}:
            raise InputError(file, f"no node is called {min(unknown)}. The nodes are {', '.join(NODES)}")
        if unknown := sections.get(ANY_NODE, {}).keys() - known:
            raise InputError(file, f"no node has a parameter called {min(unknown)}")
        for node, values in config.items():
            values.update(values_for(sections, node, values))
    return config
