"""The methods of calibration by name, and reading one from its file."""

from pathlib import Path

from soundseek.errors import InputError
from soundseek.hearing.corrections import Calibration
from soundseek.hearing.corrections.ridge import Ridge
from soundseek.hearing.corrections.templates import Templates
from soundseek.hearing.weights_file import CALIBRATION, load_weights

METHODS: dict[str, type[Calibration]] = {kind.method: kind for kind in (Templates, Ridge)}


def load_calibration(path: Path) -> Calibration:
    method, arrays, _ = load_weights(path, CALIBRATION)
    if method not in METHODS:
        raise InputError(path, f"its method, {method}, is from a later version of soundseek")
    return METHODS[method](arrays)
