"""What the default network keeps of an example. It imports no torch, so that mixing workers stay small."""

import numpy as np

from soundseek.hearing.features import interaural_cues, spectrogram, wall_cues
from soundseek_sim.training.mixing import Example

CUE_STEPS = 127  # a cue from -1 to 1 is stored as one byte


def encode_cues(example: Example) -> dict[str, np.ndarray]:
    cues = interaural_cues(spectrogram(example.audio), example.band_hz)
    return {
        "cues": np.rint(cues * CUE_STEPS).astype(np.int8),
        "walls": wall_cues(example.depth).astype(np.float16),
    }
