"""Weights on disk: safetensors, with a format version, the feature settings and their provenance."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from soundseek.errors import InputError
from soundseek.features import SETTINGS
from soundseek.files import replacing

FORMAT, VERSION = "soundseek weights", 1
SHIPPED = Path(__file__).parent / "weights"
DEFAULT_WEIGHTS = SHIPPED / "afp.safetensors"


class Weights(NamedTuple):
    architecture: str
    arrays: Mapping[str, np.ndarray]
    provenance: Mapping[str, Any]


def save_weights(path: Path, weights: Weights) -> None:
    """Store them at half precision."""
    about = {
        "format": FORMAT,
        "version": VERSION,
        "architecture": weights.architecture,
        "features": SETTINGS,
        "provenance": weights.provenance,
    }
    arrays = {name: array.astype(np.float16) for name, array in weights.arrays.items()}
    with replacing(path) as partial:
        partial.write_bytes(save(arrays, {"soundseek": json.dumps(about)}))


def load_weights(path: Path) -> Weights:
    if not path.is_file():
        raise InputError(path, "no such file")
    try:
        with safe_open(path, "numpy") as file:
            about = json.loads(file.metadata()["soundseek"])
            if (about["format"], about["version"], about["features"]) != (FORMAT, VERSION, SETTINGS):
                raise InputError(path, f"it holds {about['format']} for another version of soundseek")
            arrays = {name: file.get_tensor(name).astype(np.float32) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(path, "not weights that `soundseek train` wrote, or cut off") from error
    return Weights(about["architecture"], arrays, about["provenance"])
