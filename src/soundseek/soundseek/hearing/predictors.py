"""The trained networks, ready to run on one window."""

from functools import lru_cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from soundseek.errors import InputError
from soundseek.hearing.bands import Band
from soundseek.hearing.features import interaural_cues, wall_cues
from soundseek.hearing.network import Outputs, forward
from soundseek.hearing.weights_file import (
    DEFAULT_BEEPS,
    DEFAULT_SEPARATOR,
    DEFAULT_WEIGHTS,
    MAX_MB,
    Weights,
    load_weights,
)
from soundseek.support.files import within_limit
from soundseek.vision.camera import DepthImage


class Predictor(Protocol):
    def __call__(self, spectra: np.ndarray, band_hz: Band, depth: DepthImage | None) -> Outputs:
        """The outputs, with one row, for a spectrogram from `soundseek.hearing.features`."""


class CuePredictor:
    def __init__(self, weights: Weights) -> None:
        self._arrays = weights.arrays

    def __call__(self, spectra: np.ndarray, band_hz: Band, depth: DepthImage | None) -> Outputs:
        return forward(self._arrays, interaural_cues(spectra, band_hz)[None], wall_cues(depth)[None])


class Networks(NamedTuple):
    predictor: Predictor
    separator: Weights
    beeps: Weights
    labels: Path | None  # None for the shipped ones


def load_networks(path: Path | None) -> Networks:
    """The shipped networks, less those that a file, or each file in a folder, replaces."""
    own: dict[str, Path] = {}
    for file in weights_files(path):
        architecture = _weights(file).architecture
        role = architecture if architecture in ("separator", "beeps", "labels") else "predictor"
        if role in own:
            raise InputError(path, f"it holds two weights for one network: {own[role].name} and {file.name}")
        own[role] = file
    predictor = own.get("predictor", DEFAULT_WEIGHTS)
    return Networks(
        _predictor(predictor, predictor.stat().st_mtime_ns),
        _weights(own.get("separator", DEFAULT_SEPARATOR)),
        _weights(own.get("beeps", DEFAULT_BEEPS)),
        own.get("labels"),
    )


def weights_files(path: Path | None) -> list[Path]:
    if path is None or not path.is_dir():
        return [path] if path else []
    if files := sorted(path.glob("[!.]*.safetensors")):
        return files
    raise InputError(path, "it is a folder with no .safetensors file")


def _weights(path: Path) -> Weights:
    return _read(path, within_limit(path, MAX_MB).stat().st_mtime_ns)


@lru_cache(8)
def _read(path: Path, _modified_ns: int) -> Weights:
    return load_weights(path)


@lru_cache(8)
def _predictor(path: Path, _modified_ns: int) -> Predictor:
    """Other packages add architectures through the entry point group `soundseek.architectures`."""
    weights = _weights(path)
    if weights.architecture == "cues":
        return CuePredictor(weights)
    for entry in entry_points(group="soundseek.architectures", name=weights.architecture):
        return entry.load()(weights)
    raise InputError(path, f"its architecture, {weights.architecture}, is not installed")
