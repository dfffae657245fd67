"""Any of the simulator's buildings as a Gazebo world, with a base of the Stretch's size in it."""

import math
from pathlib import Path

import numpy as np
import trimesh

from soundseek.geometry import Pose
from soundseek.planning.driving import STRETCH
from soundseek.vision.camera import DEFAULT_HEIGHT_M
from soundseek_sim.scenes import Scene
from soundseek_sim.scenes.scene import LIDAR_HEIGHT_M
from soundseek_simbridge.stretch_topics import CAMERA, SCAN_ANGLES_RAD

STEP_S = 0.005
VIEWS_HZ = 5

_TEMPLATE = Path(__file__).with_name("world.sdf")
_FLOOR_M = 0.03


def export_world(folder: Path, scene: Scene, start: Pose) -> Path:
    """Write world.sdf and the building's meshes."""
    folder.mkdir(parents=True, exist_ok=True)
    triangles_m = scene.triangles_m
    # The wheels run on a plane, since a mesh's seams would shake them.
    solid_m = triangles_m[triangles_m[..., 2].max(axis=1) > _FLOOR_M]
    for name, own_m in (("seen", triangles_m), ("solid", solid_m)):
        # Gazebo takes only the front of a face, and a building's faces have none.
        both_m = np.concatenate([own_m, own_m[:, ::-1]])
        trimesh.Trimesh(**trimesh.triangles.to_kwargs(both_m), process=False).export(folder / f"{name}.stl")
    rows, columns = CAMERA.shape
    text = _TEMPLATE.read_text().format(
        step_s=STEP_S,
        views_hz=VIEWS_HZ,
        start=start,
        limits=STRETCH,
        camera_height_m=DEFAULT_HEIGHT_M,
        rows=rows,
        columns=columns,
        view_rad=2 * math.atan(columns / 2 / CAMERA.intrinsics[0, 0]),
        lidar_height_m=LIDAR_HEIGHT_M,
        beams=len(SCAN_ANGLES_RAD),
        last_beam_rad=math.pi - SCAN_ANGLES_RAD[1],
    )
    (folder / "world.sdf").write_text(text)
    return folder / "world.sdf"
