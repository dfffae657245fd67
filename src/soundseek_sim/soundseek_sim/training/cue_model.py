"""The default network as torch trains it: its parameters, augmentation and loss."""

import math

import numpy as np
import torch
from scipy.spatial.distance import cdist
from torch import Tensor, nn
from torch.nn import functional

from soundseek.bands import equal_bands
from soundseek.estimate import AZIMUTHS_RAD, DISTANCES_M, ELEVATIONS_RAD, FIELD_POINTS_M, FIELD_SIZE
from soundseek.features import BINS, CUES, ODD_CUES, WALL_SECTORS, in_band
from soundseek.network import forward, weight_shapes
from soundseek_sim.training.encoders import CUE_STEPS

Batch = dict[str, Tensor]
FIELD_RANGE_DB = (-15.0, 25.0)
_PEAK_SOFTNESS_DB = 0.33
_GAPS_M = cdist(*[FIELD_POINTS_M.reshape(-1, 2)] * 2).astype(np.float32)
_GAPS_M[:, FIELD_SIZE**2 // 2] *= 1.25  # a false arrival is the worst miss


class CueModel(nn.Module):
    learning_rate, batch_size = 2e-3, 512

    def __init__(self) -> None:
        super().__init__()
        start = {}
        for name, shape in weight_shapes().items():
            start[name] = torch.randn(shape) * shape[-2] ** -0.5 * (1 if name.startswith("groups") else 0.5)
            start[f"{name}.bias"] = torch.zeros(*shape[:-2], 1, shape[-1])
        start["groups.in.bias"] += 0.5
        self._names = list(start)
        self.values = nn.ParameterList(start.values())

    def arrays(self) -> dict[str, np.ndarray]:
        return {
            name: value.detach().cpu().numpy() for name, value in zip(self._names, self.values, strict=True)
        }

    def optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(
            self.parameters(), self.learning_rate, (0.9, 0.98), weight_decay=0.1, fused=True
        )

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """Each loss, whose sum training lowers."""
        batch = _augmented(batch) if self.training else batch | {"cues": batch["cues"] / CUE_STEPS}
        weights = dict(zip(self._names, self.values, strict=True))
        outputs = forward(weights, batch["cues"], batch["walls"].float())
        field_db, bearings, distances, heard, sharpness = (output.float() for output in outputs)

        true_db = batch["field_db"].flatten(1)
        free = true_db.isfinite()
        misses_db = functional.smooth_l1_loss(
            field_db, true_db.nan_to_num().clamp(*FIELD_RANGE_DB), reduction="none"
        )
        # A mean over where the walls may be can peak at the centre, which would mean "arrived". So the field
        # is also scored as a guess of the peak's place.
        true_peaks = (true_db.nan_to_num(-1e3) / _PEAK_SOFTNESS_DB).softmax(1)
        peaks = (field_db * sharpness.clamp(-1.5, 1.5).exp()).log_softmax(1)
        gaps_m = true_peaks @ torch.as_tensor(_GAPS_M, device=peaks.device)
        azimuths = _between(batch["azimuth_rad"], AZIMUTHS_RAD, round_trip=True)
        elevations = _between(batch["elevation_rad"], ELEVATIONS_RAD)
        true_bearings = (azimuths[:, :, None] * elevations[:, None]).flatten(1)
        true_distances = _between(batch["distance_m"].clamp(min=0.01).log(), np.log(DISTANCES_M))
        when_heard = {
            "bearing": functional.cross_entropy(bearings, true_bearings, reduction="none"),
            "field": 0.2 * (misses_db * free).mean(1),
            "peak": (0.4 * peaks.exp() * gaps_m - 0.25 * peaks * true_peaks).sum(1),
            "distance": 0.3 * functional.cross_entropy(distances, true_distances, reduction="none"),
        }
        losses = {name: (loss * batch["heard"]).mean() for name, loss in when_heard.items()}
        return losses | {
            "heard": 2 * functional.binary_cross_entropy_with_logits(heard[:, 0], batch["heard"])
        }


def _between(values: Tensor, centres: np.ndarray, round_trip: bool = False) -> Tensor:
    """Each value as shares of its two nearest bins."""
    step = float(centres[1] - centres[0])
    if not round_trip:
        values = values.clamp(float(centres[0]), float(centres[-1]))
    gaps = values[:, None] - values.new_tensor(centres)
    if round_trip:
        gaps = (gaps + math.pi) % math.tau - math.pi
    return (1 - gaps.abs() / step).clamp(min=0)


def _augmented(batch: Batch) -> Batch:
    """Mirror half of the examples, and hide bands and sectors of some, so that each pass sees new ones."""
    count, device = len(batch["cues"]), batch["cues"].device
    half = count // 2
    signs = torch.ones(CUES, device=device)
    signs[ODD_CUES] = -1
    bands = np.array([in_band(band) for band in [(0, np.inf), (0, 7500), *equal_bands()]])
    odds = torch.tensor([0.78, 0.12, *[0.02] * 5])
    kept = torch.as_tensor(bands, device=device)[odds.multinomial(count, replacement=True)]
    # Never hide all that there is to hear.
    strongest = (batch["cues"][:, :, 3] * kept).amax(1)
    kept |= (strongest < 0.55 * CUE_STEPS)[:, None]
    kept &= (
        torch.rand(count, BINS // 4, device=device) > 0.15 * torch.rand(count, 1, device=device)
    ).repeat_interleave(4, 1)
    cues = batch["cues"].float().mul_(kept[..., None] / CUE_STEPS)
    cues[:half] *= signs

    sectors = (torch.arange(WALL_SECTORS, device=device) - (WALL_SECTORS - 1) / 2).abs()
    walls = batch["walls"].float() * (sectors < torch.rand(count, 1, device=device) * 24 + 6)

    def mirrored(values: Tensor, image: Tensor) -> Tensor:
        return torch.cat([image[:half], values[half:]])

    return batch | {
        "cues": cues,
        "walls": mirrored(walls, walls.flip(1)),
        "field_db": mirrored(batch["field_db"], batch["field_db"].flip(2)),
        "azimuth_rad": mirrored(batch["azimuth_rad"], -batch["azimuth_rad"]),
    }
