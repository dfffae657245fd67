"""The paper's network (section III-C): an STFT convnet, a pretrained ResNet and one linear layer."""

import numpy as np
import torch
from scipy.special import logsumexp
from torch import Tensor, nn

from soundseek.bands import Band
from soundseek.camera import DepthImage
from soundseek.estimate import AZIMUTHS_RAD, DISTANCES_M, ELEVATIONS_RAD, FIELD_POINTS_M, FIELD_SIZE
from soundseek.features import BINS, in_band
from soundseek.network import Outputs
from soundseek.weights_file import Weights
from soundseek_sim.training.cue_model import FIELD_RANGE_DB
from soundseek_sim.training.resnet import FEATURES_SHAPE, depth_features

_FRAMES = 248
SPECTROGRAM_SHAPE = (2, _FRAMES // 4, BINS // 2)
_AUDIO_MAPS = (32, 8, 8)


def block_spectrogram(spectra: np.ndarray, band_hz: Band) -> np.ndarray:
    """Both ears' magnitudes by block means and log1p, as in SoundSpaces."""
    magnitudes = np.abs(spectra[:, np.arange(_FRAMES) % spectra.shape[1]]) * in_band(band_hz)
    blocks = magnitudes.reshape(2, _FRAMES // 4, 4, -1, 2).mean(axis=(2, 4))
    return np.log1p(10 * blocks / (np.sqrt(np.mean(blocks**2)) + 1e-20))


def paper_inputs(spectra: np.ndarray, band_hz: Band, depth: DepthImage | None) -> dict[str, np.ndarray]:
    inputs = {"spectrogram": block_spectrogram(spectra, band_hz), "seen": depth_features(depth)}
    return {name: values.astype(np.float16) for name, values in inputs.items()}


class PaperModel(nn.Module):
    learning_rate, batch_size = 1e-3, 128

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for before, after in ((2, 32), (32, 64), (64, _AUDIO_MAPS[0])):
            layers += [nn.Conv2d(before, after, 3, 2, 1), nn.ReLU()]
        self.audio = nn.Sequential(*layers)
        self.vision = nn.Sequential(nn.Conv2d(FEATURES_SHAPE[0], 32, 1), nn.ReLU(), nn.Flatten())
        self.field = nn.Linear(int(np.prod(_AUDIO_MAPS)) + 512, FIELD_SIZE**2)

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: value.cpu().numpy() for name, value in self.state_dict().items()}

    def optimisers(self) -> list[torch.optim.Optimizer]:
        return [torch.optim.Adam(self.parameters())]

    def predict_db(self, batch: dict[str, Tensor]) -> Tensor:
        # Tiling the visual vector over the audio maps would only repeat it before the linear layer.
        features = self.audio(batch["spectrogram"].float()).flatten(1), self.vision(batch["seen"].float())
        return self.field(torch.cat(features, 1)).float()

    def forward(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        true_db = batch["field_db"].flatten(1)
        counted = true_db.isfinite() * batch["heard"][:, None]
        misses_db = self.predict_db(batch) - true_db.nan_to_num().clamp(*FIELD_RANGE_DB)
        return {"field": (misses_db**2 * counted).mean()}


class PaperPredictor:
    """It predicts only a field: the bearing is toward that field's loud cells, and every window is heard."""

    def __init__(self, weights: Weights) -> None:
        self._model = PaperModel().eval()
        self._model.load_state_dict({name: torch.from_numpy(array) for name, array in weights.arrays.items()})
        x_m, y_m = FIELD_POINTS_M.reshape(-1, 2).T
        self._toward = 20 * np.cos(AZIMUTHS_RAD[:, None] - np.arctan2(y_m, x_m)) * (np.hypot(x_m, y_m) > 0)

    @torch.no_grad()
    def __call__(self, spectra: np.ndarray, band_hz: Band, depth: DepthImage | None) -> Outputs:
        batch = {
            name: torch.from_numpy(row[None]) for name, row in paper_inputs(spectra, band_hz, depth).items()
        }
        field_db = self._model.predict_db(batch).numpy()
        bearings = logsumexp(self._toward + 3 * field_db, axis=1)[:, None] - 20 * ELEVATIONS_RAD**2
        sure = np.full((1, 1), np.inf)
        return Outputs(field_db, bearings.reshape(1, -1), 0 * DISTANCES_M[None], sure, sure)
