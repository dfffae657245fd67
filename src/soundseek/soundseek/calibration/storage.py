"""Calibrations on disk, in the container that weights have. An old one is never lost."""

import itertools
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from soundseek.calibration.base import Calibration
from soundseek.calibration.ridge import Ridge
from soundseek.calibration.templates import Templates
from soundseek.errors import InputError
from soundseek.hearing.weights_file import CALIBRATION, Weights, load_weights, save_weights
from soundseek.support.files import replacing

METHODS: dict[str, type[Calibration]] = {kind.method: kind for kind in (Templates, Ridge)}


def load_calibration(path: Path) -> Calibration:
    method, arrays, _ = load_weights(path, CALIBRATION)
    if method not in METHODS:
        raise InputError(path, f"its method, {method}, is from a later version of soundseek")
    return METHODS[method](arrays)


def keep_old(path: Path) -> Path | None:
    """Copy the calibration at `path`, if there is one, to a new name beside it. Any other file is refused."""
    if not path.exists():
        return None
    load_weights(path, CALIBRATION)
    names = (path.with_name(f"{path.stem}.old{number}{path.suffix}") for number in itertools.count(1))
    with replacing(copy := next(name for name in names if not name.exists())) as partial:
        shutil.copy2(path, partial)
    return copy


def save_calibration(path: Path, calibration: Calibration, provenance: Mapping[str, Any]) -> None:
    save_weights(path, Weights(calibration.method, calibration.arrays, provenance), CALIBRATION)
