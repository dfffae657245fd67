"""A building from a HouseExpo floor plan."""

import json
from pathlib import Path

import numpy as np
import shapely

from soundseek.errors import InputError
from soundseek.support.files import within_limit
from soundseek_sim.scenes.plan import raise_plan
from soundseek_sim.scenes.scene import Scene

MAX_MB = 10
# The outlines were traced from pixels of 1 cm.
_PIXEL_NOISE_M = 0.025


def load_houseexpo(path: Path) -> Scene:
    try:
        outline_m = np.array(json.loads(within_limit(path, MAX_MB).read_bytes())["verts"], float)
        if not np.isfinite(outline_m).all():
            raise ValueError("a corner is not a number")
        outline = shapely.Polygon(outline_m)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            path, f'not a HouseExpo plan, with an outline of [x, y] in "verts" ({error})'
        ) from error
    # An outline may cross itself.
    parts = shapely.get_parts(shapely.make_valid(outline, method="structure", keep_collapsed=False))
    return raise_plan(
        str(path), max(parts, key=lambda part: part.area, default=outline).simplify(_PIXEL_NOISE_M)
    )
