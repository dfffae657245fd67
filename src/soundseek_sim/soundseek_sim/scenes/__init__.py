"""Buildings: generated, or read from a user's map or scan."""

from pathlib import Path

from soundseek.errors import InputError
from soundseek_sim.scenes.generator import generate_scene
from soundseek_sim.scenes.houseexpo import load_houseexpo
from soundseek_sim.scenes.ros_map import load_ros_map
from soundseek_sim.scenes.scene import Scene

__all__ = ["Scene", "generate_scene", "load_scene"]


def load_scene(path: str | Path) -> Scene:
    """Read a ROS map's YAML or a HouseExpo JSON."""
    path = Path(path)
    if not path.is_file():
        raise InputError(path, "no such file")
    match path.suffix.lower():
        case ".yaml" | ".yml":
            return load_ros_map(path)
        case ".json":
            return load_houseexpo(path)
    raise InputError(path, "not a map: give a ROS map's YAML (not its image) or a HouseExpo JSON")
