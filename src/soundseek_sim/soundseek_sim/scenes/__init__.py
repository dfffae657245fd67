"""Buildings: generated, or read from a user's map or scan."""

from pathlib import Path

from soundseek.errors import InputError
from soundseek_sim.scenes.generator import GENERATED_NAME, generate_scene
from soundseek_sim.scenes.houseexpo import load_houseexpo
from soundseek_sim.scenes.ros_map import load_ros_map
from soundseek_sim.scenes.scene import Scene

__all__ = ["Scene", "generate_scene", "load_scene"]


def load_scene(path: str | Path, units: str = "m", up: str = "auto") -> Scene:
    """Read a ROS map's YAML, a HouseExpo JSON or a mesh, or generate a building such as test-home-3.

    `units` and `up` describe a mesh.
    """
    if named := GENERATED_NAME.fullmatch(str(path)):
        return generate_scene(int(named["seed"]), named["split"], named["kind"])
    path = Path(path)
    if not path.is_file():
        raise InputError(path, "no such file")
    match path.suffix.lower():
        case ".yaml" | ".yml":
            return load_ros_map(path)
        case ".json":
            return load_houseexpo(path)
        case ".glb" | ".ply" | ".obj":
            from soundseek_sim.scenes.mesh import load_mesh  # trimesh is slow to import

            return load_mesh(path, units, up)
    raise InputError(
        path, "not a map: give a ROS map's YAML (not its image), a HouseExpo JSON, GLB, PLY or OBJ"
    )
