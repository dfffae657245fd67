"""Write calibrations, in the same container as weights. An old one is never lost."""

import itertools
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from soundseek.hearing.corrections import Calibration
from soundseek.hearing.weights_file import CALIBRATION, Weights, load_weights, save_weights
from soundseek.support.files import replacing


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
