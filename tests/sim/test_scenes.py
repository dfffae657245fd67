import json
import math
import pickle

import numpy as np
import pytest
import trimesh
from PIL import Image
from scipy import ndimage

from soundseek.errors import InputError
from soundseek.geometry import Pose
from soundseek.vision.camera import Camera
from soundseek_sim.acoustics import Source, trace
from soundseek_sim.scenes import generate_scene, load_scene
from soundseek_sim.scenes.generator import KINDS

ROUND_RAD = np.arange(4) * math.pi / 2


def room_map(folder, origin=(0, 0, 0), negate=0, mode="L", outside=205, threshold=0.196, name="map.pgm"):
    """A room from (1, 0.5) to (7, 4.5) on the image, with a table's leg in it."""
    grey = np.full((120, 160), outside, np.uint8)
    grey[8:92, 18:142], grey[10:90, 20:140], grey[70:72, 100:102] = 0, 254, 0
    Image.fromarray((255 - grey if negate else grey)[::-1]).convert(mode).save(folder / name)
    text = f"image: {name}\nresolution: 0.05\norigin: {list(origin)}\nnegate: {negate}\n"
    (folder / "map.yaml").write_text(f"{text}free_thresh: {threshold}\n")
    return folder / "map.yaml"


@pytest.mark.parametrize(
    "options",
    [{}, {"negate": 1}, {"threshold": 0.25}, {"outside": 255}, {"origin": (-3, 2, 0.7)},
     {"mode": "RGB", "name": "map.png"}, {"mode": "P", "name": "map.png"}],
)  # fmt: skip
def test_ros_map_gives_the_room_that_it_draws(tmp_path, options):
    scene, origin = load_scene(room_map(tmp_path, **options)), Pose(*options.get("origin", (0, 0, 0)))
    ranges_m = scene.scan(Pose(*origin.to_world([2, 2]), origin.yaw_rad), ROUND_RAD)
    assert ranges_m == pytest.approx([5, 2.5, 1, 1.5], abs=0.05)
    assert scene.free.sum() * 0.05**2 == pytest.approx(24, rel=0.04)
    assert scene.top_m[scene.grid.cells_of(origin.to_world([5.05, 3.55]))] == 0.75


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("resolution", "resoluton", "lacks resolution"),
        ("0.05", "0,05", "must be numbers"),
        ("0.05", "5", "resolution from"),
        ("map.pgm", "gone.pgm", "gone.pgm"),
        ("origin: [", "origin: [[", "not valid YAML"),
        ("0.196", "0", "no free space"),
        ("negate", "mdoe: raw\nnegate", "key mdoe"),
        ("negate", "mode: row\nnegate", "mode is row"),
    ],
)
def test_bad_ros_map_is_named(tmp_path, old, new, cause):
    path = room_map(tmp_path)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        load_scene(path)


def test_a_raw_map_saved_on_windows_gives_its_room(tmp_path):
    path = room_map(tmp_path)
    grey = np.asarray(Image.open(tmp_path / "map.pgm"))
    Image.fromarray(np.select([grey == 254, grey == 0], [0, 100], 255).astype(np.uint8)).save(
        tmp_path / "raw.png"
    )
    path.write_text(path.read_text().replace("map.pgm", ".\\raw.png") + "mode: Raw", newline="\r\n")
    assert load_scene(path).scan(Pose(2, 2), ROUND_RAD) == pytest.approx([5, 2.5, 1, 1.5], abs=0.05)


def test_houseexpo_outline_may_cross_itself(tmp_path):
    corners = [[0, 0], [6, 0], [6, 4], [-0.2, 4], [-0.2, 4.2], [0, 4.2]]
    (tmp_path / "house.json").write_text(json.dumps({"verts": corners}))
    assert load_scene(tmp_path / "house.json").scan(Pose(1, 1), ROUND_RAD) == pytest.approx(
        [5, 3, 1, 1], abs=0.01
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{}", "not a HouseExpo"),
        ("[1", "not a HouseExpo"),
        ('{"verts": [[0, 0], [6000, 0], [0, 4000]]}', "limit"),
    ],
)
def test_bad_houseexpo_plan_is_named(tmp_path, text, cause):
    (tmp_path / "house.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_scene(tmp_path / "house.json")


def scan_of_two_rooms(missing=0.0):
    """A 8 x 4 x 2.5 m shell whose floor is at z = 1, a wall at x = 4 with a door, and a sofa."""
    bounds = (
        [[0, 0, 1], [8, 4, 3.5]],
        [[4, 1.5, 1], [4.1, 4, 3.5]],
        [[4, 0, 1], [4.1, 0.5, 3.5]],
        [[1, 3, 1], [3, 4, 1.6]],
    )
    mesh = trimesh.util.concatenate([trimesh.creation.box(bounds=box) for box in bounds]).subdivide_to_size(
        0.3
    )
    mesh.update_faces(np.random.default_rng(0).random(len(mesh.faces)) >= missing)
    return mesh


@pytest.mark.parametrize(
    ("name", "units", "scale", "y_up"),
    [("a.glb", "m", 1, True), ("a.ply", "mm", 1000, False), ("a.obj", "cm", 100, True)],
)
def test_mesh_loads_in_any_units_and_either_way_up(tmp_path, name, units, scale, y_up):
    turn = trimesh.transformations.rotation_matrix(-math.pi / 2 * y_up, [1, 0, 0])
    scan_of_two_rooms().apply_scale(scale).apply_transform(turn).export(tmp_path / name)
    scene = load_scene(tmp_path / name, units)
    assert scene.ceiling_m == pytest.approx(2.5, abs=0.01)
    assert scene.scan(Pose(2, 2), ROUND_RAD) == pytest.approx([2, 1, 2, 2], abs=0.01)
    tops_m = scene.top_m[scene.grid.cells_of([[2, 2], [4.05, 1], [6, 2], [2, 3.5], [4.05, 3]])]
    assert tops_m == pytest.approx([0, 0, 0, 0.6, np.inf], abs=0.02)
    if scale > 1:
        with pytest.raises(InputError, match="units"):
            load_scene(tmp_path / name)


def test_scan_with_holes_has_the_floor_and_the_sound_of_a_whole_one(tmp_path):
    scenes = []
    for missing in (0, 0.08):
        scan_of_two_rooms(missing).export(tmp_path / "a.ply")
        scenes.append(load_scene(tmp_path / "a.ply"))
    assert (scenes[0].free != scenes[1].free).mean() < 0.02
    whole_db, holed_db = (
        trace(scene, Source(1, 1, 1)).levels_db(np.array([[3, 2.0], [7, 3]]))[0] for scene in scenes
    )
    assert holed_db == pytest.approx(whole_db, abs=3)


def test_broken_mesh_is_named(tmp_path):
    (tmp_path / "a.glb").write_text("hello")
    with pytest.raises(InputError, match="cannot read it as a mesh"):
        load_scene(tmp_path / "a.glb")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(4))
def test_robot_can_reach_all_of_a_generated_building(kind, seed):
    scene = generate_scene(seed, "test", kind)
    sizes = np.bincount(ndimage.label(scene.clearance_m >= 0.3)[0].ravel())[1:]
    assert sizes.max() > 0.97 * sizes.sum()
    assert not scene.in_sight(*np.c_[scene.grid.centres_of(*np.nonzero(scene.free))[[0, -1]], [1.2, 1.2]])


def test_splits_share_no_building_and_a_seed_repeats():
    shapes = [
        generate_scene(3, split).triangles_m.tobytes() for split in ("train", "validation", "test", "test")
    ]
    assert len(set(shapes)) == 3
    assert shapes[2] == shapes[3]


def test_depth_is_along_the_axis_with_left_on_the_left(tmp_path):
    scene = load_scene(room_map(tmp_path))
    scene.depth(Pose(2, 2))
    image = pickle.loads(pickle.dumps(scene)).depth(Pose(2, 2.5, math.pi / 2), Camera.level())
    assert image.depth_m[63, 40:] == pytest.approx(2, abs=0.05)
    assert image.depth_m[63, 0] == pytest.approx(1, abs=0.05)
    assert image.depth_m[-1, 64] == pytest.approx(1.25 * 64 / 63.5, abs=0.01)
    assert image.points_m()[:, 2].min() == pytest.approx(0, abs=0.001)
