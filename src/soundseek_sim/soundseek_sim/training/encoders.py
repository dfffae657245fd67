"""What each architecture keeps of an example. The default's workers need no torch, and stay small."""

import numpy as np

from soundseek.hearing.features import interaural_cues, spectrogram, wall_cues
from soundseek_sim.training.mixing import Example

CUE_STEPS = 127


def encode_cues(example: Example) -> dict[str, np.ndarray]:
    cues = interaural_cues(spectrogram(example.audio), example.band_hz)
    return {
        "cues": np.rint(cues * CUE_STEPS).astype(np.int8),
        "walls": wall_cues(example.depth).astype(np.float16),
    }


def encode_paper(example: Example) -> dict[str, np.ndarray]:
    from soundseek_sim.training.paper_model import paper_inputs

    return paper_inputs(spectrogram(example.audio), example.band_hz, example.depth)


ENCODERS = {"cues": encode_cues, "paper": encode_paper}
