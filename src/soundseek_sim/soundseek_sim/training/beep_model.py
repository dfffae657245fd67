"""The beep network as torch trains it: its augmentation and loss."""

import torch
from torch import Tensor
from torch.nn import functional

from soundseek.estimate import LATERALS_RAD
from soundseek.hearing.beeps.network import SHAPES, forward
from soundseek_sim.training.matrix_model import Batch, MatrixModel, between

# The shipped weights were trained with this. It is added to every cue, so that none is learnt by heart.
_JITTER = 0.08


class BeepModel(MatrixModel):
    learning_rate, batch_size = 3e-3, 256

    def __init__(self) -> None:
        super().__init__(SHAPES, least_for_muon=32)

    def first_values(self, name: str) -> tuple[float, float]:
        return 0.7, 0.5 * (name in ("in", "trust"))

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        parts, levels, lateral_rad = batch["parts"], batch["levels"], batch["lateral_rad"]
        if self.training:
            # Swapping the ears changes the sign of the last two parts.
            signs = torch.randint_like(lateral_rad, 2) * 2 - 1
            parts = parts * torch.stack([signs.abs(), signs, signs], 1)[:, None]
            parts, levels = (x + _JITTER * torch.randn_like(x) * (x != 0) for x in (parts, levels))
            lateral_rad = lateral_rad * signs
        logits = forward(self.weights(), parts, levels, batch["pitch_hz"], torch, parts.new_tensor)
        return {"lateral": functional.cross_entropy(logits.float(), between(lateral_rad, LATERALS_RAD))}
