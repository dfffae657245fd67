"""The separator as torch trains it: its augmentation and loss."""

from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from soundseek.estimate import LATERALS_RAD
from soundseek.hearing.separation.network import SHAPES, Operations, forward
from soundseek.hearing.separation.patches import ODD_PATCH_CUES, OWN_LEVEL_CUES, PATCH_CUES
from soundseek_sim.training.crowds import SHARE_STEPS
from soundseek_sim.training.cue_inputs import CUE_STEPS
from soundseek_sim.training.matrix_model import Batch, MatrixModel, between

# The values below are those that the shipped weights were trained with.
# A source counts once the squares of its shares of the patches sum to this. A fainter one is noise.
_AUDIBLE_PATCHES = 3.0
_SHORT_SHARE, _LEAST_STEPS = 0.1, 3  # batches that are cut shorter than a window
# The weight of each loss, where the intensity's is 1.
_PATCH_WEIGHT, _COUNT_WEIGHT, _EAR_WEIGHT = 3.0, 0.7, 1.0


class SeparatorModel(MatrixModel):
    learning_rate, batch_size = 2.5e-3, 64

    def __init__(self) -> None:
        super().__init__(SHAPES, least_for_muon=32)

    def first_values(self, name: str) -> tuple[float, float]:
        return 1.5 if name.startswith("bands") else 0.5, 0.5 * (name == "bands.in")

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """Each loss, whose sum training lowers."""
        batch = _augmented(batch) if self.training else batch | {"cues": batch["cues"] / CUE_STEPS}
        cues = batch["cues"]
        # Casting first keeps the biases from turning every large array back to single precision.
        kind = cues.device.type
        precision = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else cues.dtype
        weights = {name: value.to(precision) for name, value in self.weights().items()}
        as_tensor = partial(torch.as_tensor, dtype=precision, device=cues.device)
        outputs = forward(
            weights, cues.to(precision), Operations(torch.relu, partial(torch.softmax, dim=-1), as_tensor)
        )
        log_intensity, counts, ears = (
            outputs.log_intensity.float(),
            outputs.counts.float(),
            outputs.ears.float(),
        )

        levels = cues[..., OWN_LEVEL_CUES]
        inside = levels.any(dim=-1).any(dim=1, keepdim=True)
        shares = batch["shares"] * (inside[:, None] / SHARE_STEPS)
        audible = shares.square().sum((2, 3)) >= _AUDIBLE_PATCHES
        shares = (shares * audible[..., None, None]).flatten(2)
        laterals = between(batch["laterals_rad"], LATERALS_RAD) * audible[..., None]
        log_odds = outputs.patches.flatten(1, 2).log_softmax(-1, dtype=torch.float32)
        # Each source's angle in each patch, and noise for the rest. Loud patches count more.
        owners = torch.cat([shares, 1 - shares.sum(1, keepdim=True)], 1)
        classes = functional.pad(laterals, (0, 1, 0, 1))
        classes[:, -1, -1] = 1
        misses = -(owners.transpose(1, 2) @ classes * log_odds).sum(-1)
        worth = (inside * (1 + 1.5 * levels.mean(-1)).clamp(min=0.2)).flatten(1)
        # A Poisson process's likelihood, so that a source of doubtful angle still adds up to one.
        intensity = log_intensity.exp().sum(1) - (laterals.sum(1) * log_intensity).sum(1)
        return {
            "patches": _PATCH_WEIGHT * (misses * worth).mean(),
            "intensity": intensity.mean(),
            "count": _COUNT_WEIGHT * functional.cross_entropy(counts, audible.sum(1)),
            "ears": _EAR_WEIGHT * functional.cross_entropy(ears, batch["ears"], ignore_index=-1),
        }


def _augmented(batch: Batch) -> Batch:
    """Swap the ears in half of the examples, and cut some batches short."""
    cues, ears = batch["cues"], batch["ears"]
    steps = cues.shape[1]
    if torch.rand(()) < _SHORT_SHARE:
        steps = int(torch.randint(_LEAST_STEPS, steps, ()))
    swapped = torch.arange(len(cues), device=cues.device) % 2 == 0
    scales = torch.full((len(cues), 1, 1, PATCH_CUES), 1 / CUE_STEPS, device=cues.device)
    scales[::2, ..., ODD_PATCH_CUES] *= -1
    return {
        "cues": cues[:, :steps] * scales,
        "shares": batch["shares"][:, :, :steps],
        "laterals_rad": batch["laterals_rad"] * (1 - 2 * swapped[:, None]),
        "ears": torch.where(swapped & (ears > 0), 3 - ears, ears),
    }
