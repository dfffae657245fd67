"""The beep network. One function runs on numpy arrays for a robot, and on torch tensors to train."""

import math
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

import numpy as np

from soundseek.estimate import LATERALS_RAD
from soundseek.hearing.beeps.onsets import HARMONICS, LEVEL_CUES, READINGS

ARCHITECTURE = "beeps"
_WIDTH, _ANGLE_WIDTH = 192, 48
_USUAL_PITCH_HZ = 3100.0
# Woodworth's delays between the ears of an average head. The network learns how far real heads stray.
_DELAYS_S = (2.55e-4 * (LATERALS_RAD + np.sin(LATERALS_RAD))).astype(np.float32)
Array = Any

# Each layer's matrix. A layer also has a bias, `name.bias`, with one row in place of the inputs.
SHAPES: dict[str, tuple[int, ...]] = {
    "in": (2 * READINGS + LEVEL_CUES + 1, _WIDTH),
    "gate": (2 * READINGS + LEVEL_CUES + 1, _WIDTH),
    "summary": (_WIDTH, _WIDTH // 2),
    "trust": (_WIDTH // 2, READINGS),
    "angles.summary": (_WIDTH // 2, len(LATERALS_RAD) * _ANGLE_WIDTH),
    "angles.phases": (2 * READINGS, _ANGLE_WIDTH),
    "angles.hidden": (_ANGLE_WIDTH, _ANGLE_WIDTH),
    "angles.out": (_ANGLE_WIDTH, 1),
}


def forward(
    weights: Mapping[str, Array],
    parts: Array,
    levels: Array,
    pitch_hz: Array,
    xp: ModuleType = np,
    as_array: Callable[[np.ndarray], Array] = np.asarray,
) -> Array:
    """The logits (n, LATERALS_RAD), from n rows of `onset_cues`. `xp` is numpy or torch."""

    def layer(name: str, x: Array) -> Array:
        return x @ weights[name] + weights[f"{name}.bias"]

    real, imaginary, difference = parts[..., 0], parts[..., 1], parts[..., 2]
    octaves = xp.log2(pitch_hz[:, None] / _USUAL_PITCH_HZ)
    x = xp.concatenate([difference, real**2 + imaginary**2, levels, 3 * octaves], 1)
    summary = layer("summary", layer("gate", x).clip(min=0) * layer("in", x)).clip(min=0)
    # Each reading's phase is taken against the one that each angle would give it.
    cycles = as_array(_DELAYS_S[:, None] * HARMONICS)
    turns, trust = math.tau * pitch_hz[:, None, None] * cycles, layer("trust", summary)
    cos, sin, real, imaginary = (
        xp.cos(turns),
        xp.sin(turns),
        (trust * real)[:, None],
        (trust * imaginary)[:, None],
    )
    phases = xp.concatenate([real * cos + imaginary * sin, imaginary * cos - real * sin], 2)
    y = layer("angles.phases", phases) + layer("angles.summary", summary).reshape(*phases.shape[:2], -1)
    return layer("angles.out", layer("angles.hidden", y.clip(min=0)).clip(min=0))[..., 0]
