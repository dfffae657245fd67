"""The field predictor. One function runs on numpy arrays for a robot, and on torch tensors to train."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from soundseek.estimate import AZIMUTHS_RAD, DISTANCES_M, ELEVATIONS_RAD, FIELD_SIZE
from soundseek.hearing.features import BINS, CUES, WALL_SECTORS

GROUPS, _GROUP_WIDTH, _WIDTH, _BLOCKS = 15, 96, 384, 2
_FIELD_SCALE_DB = 4.0  # what one unit of the field's layer stands for
Array = Any


class Outputs(NamedTuple):
    """A row for each window. All but the field are logits."""

    field_db: Array
    bearings: Array
    distances: Array
    heard: Array
    sharpness: Array  # how sure the field's peak is; only training uses it


# Each layer's matrix. A layer also has a bias, `name.bias`, with one row in place of the inputs.
SHAPES: dict[str, tuple[int, ...]] = {
    "groups.in": (GROUPS, BINS // GROUPS * CUES, _GROUP_WIDTH),
    "groups.gate": (GROUPS, BINS // GROUPS * CUES, _GROUP_WIDTH),
    "groups.out": (GROUPS, _GROUP_WIDTH, _GROUP_WIDTH),
    "merge": (GROUPS * _GROUP_WIDTH, _WIDTH),
    "walls.in": (WALL_SECTORS, 64),
    "walls.out": (64, _WIDTH),
    **{f"block{n}.{part}": (_WIDTH, _WIDTH) for n in range(_BLOCKS) for part in ("in", "gate", "out")},
    "field_db": (_WIDTH, FIELD_SIZE**2),
    "bearings": (_WIDTH, len(AZIMUTHS_RAD) * len(ELEVATIONS_RAD)),
    "distances": (_WIDTH, len(DISTANCES_M)),
    "heard": (_WIDTH, 1),
    "sharpness": (_WIDTH, 1),
}


def forward(
    weights: Mapping[str, Array], cues: Array, walls: Array, dropout: Callable[[Array], Array] = lambda x: x
) -> Outputs:
    """Predict from cues (n, BINS, CUES) and walls (n, WALL_SECTORS)."""

    def layer(name: str, x: Array) -> Array:
        return x @ weights[name] + weights[f"{name}.bias"]

    def gated(name: str, x: Array) -> Array:
        # A product lets one cue's reliability weigh another cue.
        return layer(f"{name}.out", layer(f"{name}.gate", x).clip(min=0) * layer(f"{name}.in", x))

    def normalised(x: Array) -> Array:
        return x * ((x * x).mean(-1)[:, None] + 1e-4) ** -0.5

    # Each kilohertz is read alone first, so that a band that is missing leaves the others as they are.
    groups = gated("groups", cues.reshape(len(cues), GROUPS, -1).swapaxes(0, 1)).clip(min=0)
    x = layer("merge", dropout(groups.swapaxes(0, 1).reshape(len(cues), -1)))
    x = x + layer("walls.out", layer("walls.in", walls).clip(min=0))
    for block in range(_BLOCKS):
        x = x + gated(f"block{block}", dropout(normalised(x)))
    x = normalised(x)
    return Outputs(layer("field_db", x) * _FIELD_SCALE_DB, *(layer(name, x) for name in Outputs._fields[1:]))
