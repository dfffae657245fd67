"""The label network as torch trains it: its parameters and losses."""

import math
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from soundseek.hearing.labels.network import LABELS, SHAPES, SUMMARY_SIZE, Convolution, forward
from soundseek_sim.training.labels.degrading import Degrader
from soundseek_sim.training.labels.pairs import STEPS_PER_DB
from soundseek_sim.training.matrix_model import Batch, MatrixModel

# The values below are those that the shipped weights were trained with.
_DROPOUT = 0.15
_TEACHER_WEIGHT, _TIMBRE_WEIGHT = 0.4, 0.5  # where the labels' is 1
_TIMBRE_TEMPERATURE = 0.1
_DOUBT = 0.04  # of each label, since a window can hold a part of a sound that tells nothing
# Of two sounds in one window, each is half present when it is this far under the other.
_HALF_PRESENT_DB, _PRESENT_SOFTNESS_DB = 2.0, 2.0


class LabelModel(MatrixModel):
    learning_rate, batch_size = 3e-3, 128  # in pairs

    def __init__(self, teacher_classes: int = 0) -> None:
        teacher = {"teacher": (SUMMARY_SIZE, teacher_classes)} if teacher_classes else {}
        super().__init__(SHAPES | teacher, least_for_muon=32)
        self.degrader = Degrader()

    def first_values(self, name: str) -> tuple[float, float]:
        return {"labels": (0.3, -2.5), "teacher": (0.3, -5.5), "time0": (0.5, 0), "time1": (0.5, 0)}.get(
            name, (1.4, 0)
        )

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: array for name, array in super().arrays().items() if not name.startswith("teacher")}

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """Each loss, whose sum training lowers."""
        labels = batch["label"]
        pairs = len(labels)
        with torch.autocast(labels.device.type, enabled=False):
            levels = torch.stack([batch[name] for name in ("alone", "voice", "removed")]).float()
            alone, voice, kept = self.degrader.shifted(levels.mul_(-math.log(10) / 10 / STEPS_PER_DB).exp_())
            bands, mixture, rivals, leak_db = self.degrader(alone, (labels == LABELS.index("speech")).float())
            gains = self.degrader.channel(2 * pairs)
            bands, mixture = torch.cat([bands, voice]) * gains, torch.cat([mixture, voice / kept]) * gains
        weights, dropout = self.weights(), partial(functional.dropout, p=_DROPOUT, training=self.training)
        logits, timbres, summary = forward(weights, bands, mixture, torch, _convolve, dropout)

        own, leaked = (
            ((_HALF_PRESENT_DB + db) / _PRESENT_SOFTNESS_DB).sigmoid() for db in (-leak_db, leak_db)
        )
        named = functional.one_hot(labels + 1, len(LABELS) + 1)[:, 1:]
        truth = torch.maximum(named * own[:, None], named[rivals] * leaked[:, None])
        truth = torch.cat([truth, batch["present"].float()]) * (1 - _DOUBT) + _DOUBT / len(LABELS)
        misses = functional.binary_cross_entropy_with_logits(logits.float(), truth, reduction="none").sum(1)
        first, second = functional.normalize(timbres.float()).split(pairs)
        likeness, partners = first @ second.T / _TIMBRE_TEMPERATURE, torch.arange(pairs, device=labels.device)
        mismatches = sum(
            functional.cross_entropy(x, partners, reduction="none") for x in (likeness, likeness.T)
        )
        losses = {
            "labels": (misses * (labels.repeat(2) >= 0)).mean(),
            "timbre": _TIMBRE_WEIGHT * (mismatches / 2 * own).mean(),
        }
        if "teacher" in weights:
            scores = (summary @ weights["teacher"] + weights["teacher.bias"]).float()
            taught = batch["teacher"].repeat(2, 1) / 255
            misses = functional.binary_cross_entropy_with_logits(scores, taught, reduction="none").sum(1)
            losses["teacher"] = _TEACHER_WEIGHT * (misses * torch.cat([own, torch.ones_like(own)])).mean()
        return losses


def _convolve(x: Tensor, matrix: Tensor, bias: Tensor, shape: Convolution) -> Tensor:
    kernel = matrix.reshape(*shape.size, shape.inputs, shape.outputs).permute(3, 2, 0, 1)
    y = functional.conv2d(x.permute(0, 3, 1, 2), kernel, bias[0], shape.step, shape.padding)
    return y.relu_().permute(0, 2, 3, 1)
