import json

import numpy as np
import pytest
import shapely
import yaml
from PIL import Image

from soundseek.cli import main
from soundseek_sim.scenes.plan import raise_plan


@pytest.fixture(scope="session")
def corner():
    """An L of two corridors 2 m wide, with its inner corner at (2, 2)."""
    return raise_plan("corner", shapely.union(shapely.box(0, 0, 8, 2), shapely.box(0, 0, 2, 8)))


@pytest.fixture
def command(capsys):
    """Run `soundseek ... --json`, and return its status, its records and what it said besides."""

    def run(*words):
        status = main([*map(str, words), "--json"])
        out, err = capsys.readouterr()
        return status, [json.loads(line) for line in out.splitlines()], err

    return run


@pytest.fixture
def flat(tmp_path):
    """Two rooms of 5 x 5 m as a HouseExpo plan. The wall at x = 5 to 5.2 has a door at y = 3.5 to 4.5."""
    corners = [
        (0, 0),
        (5, 0),
        (5, 3.5),
        (5.2, 3.5),
        (5.2, 0),
        (10, 0),
        (10, 5),
        (5.2, 5),
        (5.2, 4.5),
        (5, 4.5),
    ]
    (tmp_path / "flat.json").write_text(json.dumps({"verts": [*corners, (5, 5), (0, 5)]}))
    return tmp_path / "flat.json"


@pytest.fixture
def write_scenario(tmp_path, flat):
    """Write a scenario in the flat, from its sources and any other keys."""

    def write(*sources, name="home", **keys):
        document = {"version": 1, "map": flat.name, "robot": {"x_m": 1, "y_m": 1}, "sources": list(sources)}
        (tmp_path / f"{name}.yaml").write_text(yaml.safe_dump(document | keys))
        return tmp_path / f"{name}.yaml"

    return write


@pytest.fixture
def room(tmp_path):
    """A ROS map of one room, 4.5 x 2.5 m."""
    Image.fromarray(np.pad(np.full((50, 90), 254, np.uint8), 2)).save(tmp_path / "room.png")
    file = tmp_path / "room $x^$.yaml"
    file.write_text("{image: room.png, resolution: 0.05, origin: [0, 0, 0], negate: 0, free_thresh: 0.196}")
    return file
