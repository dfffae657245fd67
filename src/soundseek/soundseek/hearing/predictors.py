"""A trained network, ready to run on one window."""

from functools import lru_cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Protocol

import numpy as np

from soundseek.errors import InputError
from soundseek.hearing.bands import Band
from soundseek.hearing.features import interaural_cues, wall_cues
from soundseek.hearing.network import Outputs, forward
from soundseek.hearing.weights_file import MAX_MB, Weights, load_weights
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


def load_predictor(path: Path) -> Predictor:
    """Other packages add architectures through the entry point group `soundseek.architectures`."""
    return _load(path, within_limit(path, MAX_MB).stat().st_mtime_ns)


@lru_cache(8)
def _load(path: Path, _modified_ns: int) -> Predictor:
    weights = load_weights(path)
    if weights.architecture == "cues":
        return CuePredictor(weights)
    for entry in entry_points(group="soundseek.architectures", name=weights.architecture):
        return entry.load()(weights)
    raise InputError(path, f"its architecture, {weights.architecture}, is not installed")
