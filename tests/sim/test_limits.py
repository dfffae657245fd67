"""Oversized files are refused by name, before they are read."""

import numpy as np
import pytest
from PIL import Image

from soundseek.errors import InputError
from soundseek.hearing.bands import BandErrors
from soundseek.hearing.weights_file import load_weights
from soundseek.support.parameters import read_sections
from soundseek.support.tables import read_index
from soundseek_sim.heads import load_head
from soundseek_sim.scenes import load_scene

READERS = {
    "map.yaml": load_scene,
    "plan.json": load_scene,
    "scan.glb": load_scene,
    "head.sofa": load_head,
    "errors.json": BandErrors.load,
    "mine.yaml": read_sections,
    "afp.safetensors": load_weights,
    "index.csv": lambda path: read_index(path, ["file"]),
}


@pytest.mark.parametrize("name", READERS)
def test_a_huge_file_is_refused(tmp_path, name):
    with (tmp_path / name).open("wb") as sparse:
        sparse.truncate(1 << 38)
    with pytest.raises(InputError, match=f"{name}: it is over .* MB"):
        READERS[name](tmp_path / name)


@pytest.mark.parametrize(("side", "fits"), [(20, True), (700, False)])
def test_a_maps_limit_is_on_its_building_and_not_its_margin(tmp_path, side, fits):
    grey = np.full((800, 800), 205, np.uint8)
    grey[-50 - side : -50, 60 : 60 + side] = 254
    Image.fromarray(grey).save(tmp_path / "map.pgm")
    path = tmp_path / "map.yaml"
    path.write_text("{image: map.pgm, resolution: 0.5, origin: [0, 0, 0], negate: 0, free_thresh: 0.196}")
    if fits:
        assert load_scene(path).grid.extent_m == pytest.approx((30, 40, 25, 35), abs=0.3)
    else:
        with pytest.raises(InputError, match="350 m across"):
            load_scene(path)
