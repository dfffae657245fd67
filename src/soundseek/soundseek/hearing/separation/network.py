"""The separator. One function runs on numpy arrays for a robot, and on torch tensors to train.

It says of each patch which lateral angle its sound belongs to, or that it is noise. Summed over the window,
the patches show where the sources are. Each source's patches are then its mask.
"""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from soundseek.estimate import LATERALS_RAD, MOST_SOURCES, WINDOW_S
from soundseek.hearing.separation.patches import BANDS, PATCH_CUES, STEP_S

LATERALS = len(LATERALS_RAD)
_WIDTH, _HIDDEN, _ACROSS, _ANGLE_WIDTH, _WINDOW_WIDTH = 64, 96, 64, 48, 128
# How far back and ahead each block looks, in steps.
_REACHES = ((1, 0), (4, 0), (1.5, 1.5), (10, 0))
_ANGLE_BLOCKS = 2
_USUAL_LOG_INTENSITY = -3
_MOST_LOGIT = 40
Array = Any


class Outputs(NamedTuple):
    """A row for each window. The patches, the counts and the ears are logits."""

    patches: Array  # (steps, BANDS, LATERALS + 1): each lateral angle, and then noise
    shares: Array  # the same, as probabilities
    log_intensity: Array  # of the expected number of sources at each lateral angle
    counts: Array  # of sources, from none to MOST_SOURCES
    ears: Array  # both work, the left has failed, the right has failed


# Each layer's matrix. A layer also has a bias, `name.bias`, with one row in place of the inputs.
SHAPES: dict[str, tuple[int, ...]] = {
    "bands.in": (BANDS, PATCH_CUES, _WIDTH),
    "bands.gate": (BANDS, PATCH_CUES, _WIDTH),
    "bands.out": (BANDS, _WIDTH, _WIDTH),
    **{
        f"block{block}.{part}": shape
        for block in range(len(_REACHES))
        for part, shape in {
            "own": (_WIDTH, _HIDDEN),
            "near": (_WIDTH, _HIDDEN),
            "window": (_WIDTH, _HIDDEN),
            "across": (BANDS * _WIDTH, _ACROSS),
            "back": (_ACROSS, BANDS * _HIDDEN),
            "out": (_HIDDEN, _WIDTH),
        }.items()
    },
    "patches": (_WIDTH, LATERALS + 1),
    "window": (BANDS * _WIDTH, _WINDOW_WIDTH),
    "angles.window": (_WINDOW_WIDTH, LATERALS * _ANGLE_WIDTH),
    "angles.broad": (BANDS, _ANGLE_WIDTH),
    "angles.sharp": (BANDS, _ANGLE_WIDTH),
    **{
        f"angles{block}.{part}": (_ANGLE_WIDTH, _ANGLE_WIDTH)
        for block in range(_ANGLE_BLOCKS)
        for part in ("own", "left", "right", "all", "out")
    },
    "intensity": (_ANGLE_WIDTH, 1),
    "verdict.each": (_ANGLE_WIDTH, _ANGLE_WIDTH),
    "verdict.angles": (_ANGLE_WIDTH, _WINDOW_WIDTH),
    "verdict.window": (_WINDOW_WIDTH, _WINDOW_WIDTH),
    "counts": (_WINDOW_WIDTH, MOST_SOURCES + 1),
    "ears": (_WINDOW_WIDTH, 3),
}


@lru_cache(64)
def neighbours(count: int, back: float, ahead: float) -> np.ndarray:
    """The matrix that gives each of `count` rows a mean of the others, which fades over these reaches."""
    gaps = np.arange(count)[:, None] - np.arange(count)
    reach = np.where(gaps > 0, back, ahead)
    weights = np.exp((1 - np.abs(gaps)) / np.maximum(reach, 0.1)) * (gaps != 0) * (reach > 0)
    weights[weights < 1e-3] = 0
    return (weights / weights.sum(axis=1).max().clip(min=1)).astype(np.float32)


def _softmax(logits: np.ndarray) -> np.ndarray:
    """Several times quicker than scipy's on many short rows. Clipping stands in for each row's maximum."""
    odds = np.exp(logits.clip(-_MOST_LOGIT, _MOST_LOGIT))
    odds /= (odds @ np.ones(odds.shape[-1], np.float32))[..., None]
    return odds


class Operations(NamedTuple):
    """What numpy and torch spell differently."""

    relu: Callable[[Array], Array] = lambda x: np.maximum(x, 0, out=x)  # it may overwrite its input
    softmax: Callable[[Array], Array] = _softmax
    as_array: Callable[[np.ndarray], Array] = np.asarray


_NUMPY = Operations()


def forward(weights: Mapping[str, Array], cues: Array, operations: Operations = _NUMPY) -> Outputs:
    """Predict from cues (n, steps, BANDS, PATCH_CUES)."""
    (n, steps), (relu, softmax, as_array) = cues.shape[:2], operations

    def layer(name: str, x: Array) -> Array:
        y = x @ weights[name]
        y += weights[f"{name}.bias"]  # here and below, adding in place spares a large array
        return y

    def over_time(x: Array) -> Array:
        """The mean over the steps, as (n, BANDS * channels). A product is quicker than `mean`."""
        return as_array(np.full(steps, 1 / steps, np.float32)) @ x.reshape(n, steps, -1)

    # Each band is read by weights of its own, since a direction looks different at each frequency.
    x = cues.reshape(-1, BANDS, PATCH_CUES).swapaxes(0, 1)
    x = layer("bands.out", relu(layer("bands.gate", x)) * layer("bands.in", x))
    x = x.swapaxes(0, 1).reshape(-1, _WIDTH)
    for block, reach in enumerate(_REACHES):
        # A patch looks at its band's neighbouring steps, its band's whole window, and its step's other bands.
        name, by_step = f"block{block}", x.reshape(n, steps, -1)
        near = (as_array(neighbours(steps, *reach)) @ by_step).reshape(-1, _WIDTH)
        window = layer(f"{name}.window", over_time(x).reshape(-1, _WIDTH)).reshape(n, 1, -1)
        across = relu(layer(f"{name}.across", x.reshape(n * steps, -1)))
        hidden = across.reshape(n, steps, -1) @ weights[f"{name}.back"]
        hidden += window + weights[f"{name}.back.bias"]
        hidden += (x @ weights[f"{name}.own"]).reshape(hidden.shape)
        hidden += (near @ weights[f"{name}.near"]).reshape(hidden.shape)
        x = x + relu(hidden).reshape(-1, _HIDDEN) @ weights[f"{name}.out"]
    patches = layer("patches", x).reshape(n, steps, BANDS, -1)

    # Evidence grows with a window's length, up to the longest that training met.
    shares, scale = softmax(patches), min(steps * STEP_S / WINDOW_S, 1)
    broad, sharp = (
        (over_time(part).reshape(n, BANDS, -1)[..., :LATERALS].swapaxes(1, 2) * scale + 1e-4) ** 0.5
        for part in (shares, shares * shares)
    )
    window = relu(layer("window", over_time(x)))
    y = layer("angles.broad", 4 * broad) + layer("angles.sharp", 8 * sharp)
    y = y + layer("angles.window", window).reshape(n, LATERALS, -1)
    for block in range(_ANGLE_BLOCKS):
        name, reach_steps = f"angles{block}", 1 + 2 * block
        left, right = (as_array(neighbours(LATERALS, *to)) @ y for to in ((0, reach_steps), (reach_steps, 0)))
        hidden = layer(f"{name}.own", y) + layer(f"{name}.left", left) + layer(f"{name}.right", right)
        y = y + layer(f"{name}.out", relu(hidden + layer(f"{name}.all", y.mean(1))[:, None]))
    verdict = relu(
        layer("verdict.angles", relu(layer("verdict.each", y)).mean(1)) + layer("verdict.window", window)
    )
    log_intensity = layer("intensity", y)[..., 0] + _USUAL_LOG_INTENSITY
    return Outputs(patches, shares, log_intensity, layer("counts", verdict), layer("ears", verdict))
