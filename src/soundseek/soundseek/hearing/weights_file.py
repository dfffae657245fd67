"""Weights on disk: safetensors, with a format version, the feature settings and their provenance."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from soundseek.errors import InputError
from soundseek.hearing.features import SETTINGS
from soundseek.support.files import replacing, within_limit

WEIGHTS, CALIBRATION, VERSION = "soundseek weights", "soundseek calibration", 1
MAX_MB = 1024
SHIPPED = Path(__file__).parents[1] / "weights"
DEFAULT_WEIGHTS, DEFAULT_SEPARATOR = SHIPPED / "afp.safetensors", SHIPPED / "separator.safetensors"
DEFAULT_BEEPS = SHIPPED / "beeps.safetensors"
_MAKERS = {WEIGHTS: "weights that `soundseek train`", CALIBRATION: "a calibration that `soundseek calibrate`"}


class Weights(NamedTuple):
    architecture: str
    arrays: Mapping[str, np.ndarray]
    provenance: Mapping[str, Any]


def save_weights(path: Path, weights: Weights, kind: str = WEIGHTS) -> None:
    """A network is stored at half precision."""
    about = {
        "format": kind,
        "version": VERSION,
        "architecture": weights.architecture,
        "features": SETTINGS,
        "provenance": weights.provenance,
    }
    precision = np.float16 if kind == WEIGHTS else np.float32
    with np.errstate(over="ignore"):
        arrays = {name: np.ascontiguousarray(array, precision) for name, array in weights.arrays.items()}
    if name := _first_not_finite(arrays):
        raise InputError(path, f"not written, since the array {name} has values that are NaN or too large")
    with replacing(path) as partial:
        partial.write_bytes(save(arrays, {"soundseek": json.dumps(about)}))


def load_weights(path: Path, kind: str = WEIGHTS) -> Weights:
    try:
        with safe_open(within_limit(path, MAX_MB), "numpy") as file:
            about = json.loads(file.metadata()["soundseek"])
            if about["format"] != kind:
                raise InputError(path, f"it holds {about['format']}, not {kind}")
            if (about["version"], about["features"]) != (VERSION, SETTINGS):
                raise InputError(path, f"it holds {about['format']} for another version of soundseek")
            arrays = {name: file.get_tensor(name).astype(np.float32) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(path, f"not {_MAKERS[kind]} wrote, or cut off") from error
    if name := _first_not_finite(arrays):
        raise InputError(path, f"its array {name} has values that are NaN or infinite")
    return Weights(about["architecture"], arrays, about["provenance"])


def _first_not_finite(arrays: Mapping[str, np.ndarray]) -> str | None:
    return next((name for name, array in arrays.items() if not np.isfinite(array).all()), None)
