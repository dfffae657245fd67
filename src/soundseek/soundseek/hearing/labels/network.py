"""The label network. One function runs on numpy arrays for a robot, and on torch tensors to train."""

from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from soundseek.estimate import UNNAMED
from soundseek.hearing.labels.spectra import BANDS

ARCHITECTURE = "labels"
LABELS = (
    *("speech", "shout", "baby", "alarm", "phone", "doorbell", "knock"),
    *("glass", "dog", "water", "machine", "music", UNNAMED),
)
TIMBRE_SIZE, SUMMARY_SIZE = 64, 384
RANGE_DB = 60.0  # how far under a window's peak the network sees
_WIDTH = 256
Array = Any


class Convolution(NamedTuple):
    """Each pair is over frames and bands."""

    inputs: int
    outputs: int
    size: tuple[int, int]
    step: tuple[int, int]

    @property
    def padding(self) -> tuple[int, int]:
        return self.size[0] // 2, self.size[1] // 2


# These see a patch of the spectrogram, and are the same at every pitch.
_LOCAL = {
    "local0": Convolution(3, 32, (5, 5), (2, 2)),
    "local1": Convolution(32, 48, (3, 3), (2, 2)),
    "local2": Convolution(48, 64, (3, 3), (1, 2)),
    "local3": Convolution(64, 96, (3, 3), (2, 2)),
}
_OVER_TIME = ("time0", "time1")  # these see three steps of 128 ms, and all bands
# Each layer's matrix. A layer also has a bias, `name.bias`, with one row in place of the inputs.
SHAPES: dict[str, tuple[int, ...]] = {
    **{name: (c.size[0] * c.size[1] * c.inputs, c.outputs) for name, c in _LOCAL.items()},
    "merge": (BANDS // 16 * _LOCAL["local3"].outputs, _WIDTH),
    **dict.fromkeys(_OVER_TIME, (3 * _WIDTH, _WIDTH)),
    "summary": (2 * _WIDTH, SUMMARY_SIZE),
    "labels": (SUMMARY_SIZE, len(LABELS)),
    "timbre.in": (2 * _WIDTH, _WIDTH),
    "timbre.spectrum": (BANDS, _WIDTH),
    "timbre.out": (_WIDTH, TIMBRE_SIZE),
}


class Outputs(NamedTuple):
    logits: Array
    timbres: Array  # not yet of unit length
    summary: Array  # what the labels are read from; only training uses it


def _convolve(x: np.ndarray, matrix: np.ndarray, bias: np.ndarray, shape: Convolution) -> np.ndarray:
    """Convolve (n, frames, bands, channels) as one matrix product, and rectify."""
    count, frames, bands, channels = x.shape
    early, low = shape.padding
    padded = np.zeros((count, frames + 2 * early, bands + 2 * low, channels), np.float32)
    padded[:, early : early + frames, low : low + bands] = x
    patches = np.lib.stride_tricks.sliding_window_view(padded, shape.size, (1, 2))
    patches = patches[:, :: shape.step[0], :: shape.step[1]].transpose(0, 1, 2, 4, 5, 3)
    y = patches.reshape(-1, len(matrix)) @ matrix
    y += bias
    return np.maximum(y, 0, out=y).reshape(*patches.shape[:3], -1)


def forward(
    weights: Mapping[str, Array],
    bands: Array,
    mixture: Array,
    xp: ModuleType = np,
    convolve: Callable[[Array, Array, Array, Convolution], Array] = _convolve,
    dropout: Callable[[Array], Array] = lambda x: x,
) -> Outputs:
    """Predict from a source's band powers (n, FRAMES, BANDS), and those of the window that it came from.

    The two share any one gain. `xp` is numpy or torch.
    """

    def layer(name: str, x: Array) -> Array:
        y = x.reshape(-1, x.shape[-1]) @ weights[name] + weights[f"{name}.bias"]
        return y.reshape(*x.shape[:-1], -1)

    peak = xp.amax(bands, (1, 2))[:, None, None] + 1e-30
    levels, around = (  # the source's own are from -1 to 1
        xp.log10(powers / peak + 10 ** (-RANGE_DB / 10)) * (20 / RANGE_DB) + 1 for powers in (bands, mixture)
    )
    spectrum = levels.mean(1)
    # The second channel is free of the colour that a loudspeaker, a room and a head add. The third is what
    # separation took away, which tells a pause in the sound from a patch that a louder one hides.
    x = xp.stack([levels, 2 * (levels - spectrum[:, None]), (2 * (around - levels)).clip(0, 3)], -1)
    for name, shape in _LOCAL.items():
        x = convolve(x, weights[name], weights[f"{name}.bias"], shape)
    x = layer("merge", x.reshape(*x.shape[:2], -1)).clip(min=0)
    for name in _OVER_TIME:
        padded = xp.concatenate([0 * x[:, :1], x, 0 * x[:, :1]], 1)
        x = x + layer(name, xp.concatenate([padded[:, :-2], x, padded[:, 2:]], 2)).clip(min=0)
    x = xp.concatenate([x.mean(1), xp.amax(x, 1)], 1)
    x = x * ((x * x).mean(1)[:, None] + 1e-4) ** -0.5
    summary = layer("summary", dropout(x)).clip(min=0)
    # Exact pitches tell one ringtone from another, but would only mislead the labels.
    peaks = xp.amax(levels, 1) + spectrum
    timbres = layer("timbre.in", x) + layer("timbre.spectrum", 2 * (peaks - peaks.mean(1)[:, None]))
    return Outputs(layer("labels", dropout(summary)), layer("timbre.out", timbres.clip(min=0)), summary)
