"""What a home does to a sound's bands, and a rough imitation of separation. Each batch is degraded anew."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from soundseek.hearing.labels.spectra import BANDS, BANDS_HZ, FRAMES, band_powers
from soundseek.hearing.stft import LONG_FRAME, LONG_HOP, long_spectrogram

_NEPERS_PER_DB = math.log(10) / 10
_NOISES = 64
_MOST_SHIFT = 2  # in bands
_RIVAL_ODDS, _RIVAL_IS_SPEECH_ODDS, _MASK_ODDS = 0.35, 0.6, 0.8
_RIVAL_DB, _UNMASKED_RIVAL_DB = (-8, 10), (-20, 0)  # before the mask, relative to the sound
_NOISE_DB = (-55, -5)
_NARROW_ODDS, _NARROW_HZ = 0.08, 3760  # as of a file at 8 kHz
_CUT_ODDS = 0.08  # of a window that is shorter than a second
_MASK_GRID = (16, 16)  # a mask errs in patches, this many over frames and bands


class Degraded(NamedTuple):
    bands: Tensor
    mixture: Tensor  # before the mask
    rivals: Tensor  # the row that leaks into each
    leak_db: Tensor  # of that row, over this one's own sound


class Degrader(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        hiss = np.random.default_rng(0).standard_normal((_NOISES, LONG_FRAME + (FRAMES - 1) * LONG_HOP), "f")
        self.noises = nn.Buffer(
            torch.from_numpy(band_powers(np.abs(long_spectrogram(hiss)) ** 2)), persistent=False
        )
        self.hz = nn.Buffer(torch.tensor(BANDS_HZ, dtype=torch.float32), persistent=False)

    def shifted(self, bands: Tensor) -> Tensor:
        """All move by the same few bands, so that a pair stays one sound."""
        steps = torch.arange(BANDS, device=bands.device)
        moved = (steps + torch.randint(-_MOST_SHIFT, _MOST_SHIFT + 1, ())).clamp(0, BANDS - 1)
        return bands @ (moved == steps[:, None]).float()

    def channel(self, count: int) -> Tensor:
        """Gains of power that a source shares with its mixture: colour, a low rate, and a short window."""
        top_hz = torch.where(self._chance(count, _NARROW_ODDS), _NARROW_HZ, math.inf)
        edge = self._uniform(count, 0, FRAMES / 3) * self._chance(count, _CUT_ODDS)
        frames = torch.arange(FRAMES, device=self.hz.device)[:, None]
        within = ((frames >= edge) & (frames < FRAMES - edge)).float()
        return within * (self._colour(count, 2) * (self.hz <= top_hz))

    def forward(self, bands: Tensor, is_speech: Tensor) -> Degraded:
        """Mix lone sounds with each other and with noise, and mask them."""
        count = len(bands)
        own = _unit_energy(bands * (self._colour(count, 2.3) * self._loudspeaker(count)))
        talkers = torch.multinomial(is_speech + 1e-6, count, replacement=True)
        wants_talker = self._chance(count, _RIVAL_IS_SPEECH_ODDS).flatten()
        rivals = torch.where(wants_talker, talkers, torch.randint_like(talkers, count))
        has_rival, masked = self._chance(count, _RIVAL_ODDS), self._chance(count, _MASK_ODDS)
        rival_db = torch.where(
            masked, self._uniform(count, *_RIVAL_DB), self._uniform(count, *_UNMASKED_RIVAL_DB)
        )
        rival = own[rivals] * (has_rival * (rival_db * _NEPERS_PER_DB).exp())
        noise = self.noises[torch.randint_like(talkers, _NOISES)]
        noise *= self._colour(count, 4) * (1 + self.hz / 150) ** -self._uniform(count, 0, 2.5)
        noise = _unit_energy(noise) * (self._uniform(count, *_NOISE_DB) * _NEPERS_PER_DB).exp()
        unwanted = rival + noise
        # A lone source is masked too at times, to part it from the noise.
        mask = self._mask(own, unwanted, masked & (has_rival | self._chance(count, 0.3)))
        leak_db = 10 * (((rival * mask).sum((1, 2)) + 1e-12) / ((own * mask).sum((1, 2)) + 1e-9)).log10()
        mixture = own + unwanted
        return Degraded(mixture * mask, mixture, rivals, leak_db)

    def _mask(self, own: Tensor, unwanted: Tensor, masked: Tensor) -> Tensor:
        """Gains of power: the ideal ratio mask, made softer and wrong in patches."""
        count = len(own)
        errors = (
            torch.randn(count, 1, *_MASK_GRID, device=own.device) * self._uniform(count, 0.3, 2.2)[:, None]
        )
        errors = nn.functional.interpolate(errors, (FRAMES, BANDS), mode="bilinear")[:, 0]
        lead = ((own + 1e-14) / (unwanted + 1e-14)).log()
        shares = torch.addcmul(errors, lead, self._uniform(count, 0.35, 1)).sigmoid_()
        floor = torch.where(masked, (self._uniform(count, -35, -10) * _NEPERS_PER_DB).exp(), 1)
        return torch.maximum(torch.where(self._chance(count, 0.5), shares, shares * shares), floor)

    def _colour(self, count: int, spread_db: float) -> Tensor:
        orders = torch.arange(1, 41, device=self.hz.device)[:, None]
        ripples = (orders * torch.linspace(0, math.pi, BANDS, device=self.hz.device)).cos() * orders**-0.6
        weights = torch.randn(count, 1, len(orders), device=self.hz.device) * self._uniform(count, 0.3, 1.7)
        return (weights @ ripples * (spread_db * _NEPERS_PER_DB)).exp()

    def _loudspeaker(self, count: int) -> Tensor:
        """A small one lacks bass, and a wall takes the treble."""
        low_hz = self._uniform(count, 80, 500) * self._chance(count, 0.3)
        high_hz = torch.where(self._chance(count, 0.2), self._uniform(count, 800, 5000), math.inf)
        return 1 / (1 + (low_hz / self.hz) ** 4) / (1 + (self.hz / high_hz) ** 3)

    def _uniform(self, count: int, low: float, high: float) -> Tensor:
        return low + (high - low) * torch.rand(count, 1, 1, device=self.hz.device)

    def _chance(self, count: int, odds: float) -> Tensor:
        return self._uniform(count, 0, 1) < odds


def _unit_energy(bands: Tensor) -> Tensor:
    return bands / (bands.sum((1, 2), keepdim=True) + 1e-20)
