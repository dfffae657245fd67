"""A head: what each ear does to a sound from any direction."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from soundseek.geometry import unit_vectors
from soundseek.hearing.features import RATE_HZ

TAPS = 256
FREQUENCIES_HZ = np.fft.rfftfreq(TAPS, 1 / RATE_HZ)
_AZIMUTH_STEP_RAD, _ELEVATION_STEP_RAD = math.radians(5), math.radians(10)
_ROWS, _COLUMNS = 19, 72
# Every head is tabled on these, row by row from below, each row counter-clockwise from straight ahead.
DIRECTIONS = unit_vectors(
    np.arange(_COLUMNS) * _AZIMUTH_STEP_RAD, np.arange(_ROWS)[:, None] * _ELEVATION_STEP_RAD - math.pi / 2
).reshape(-1, 3)
SOLID_ANGLES = (
    np.hypot(DIRECTIONS[:, 0], DIRECTIONS[:, 1]) / np.hypot(DIRECTIONS[:, 0], DIRECTIONS[:, 1]).sum()
)
MIRRORED = (np.arange(_ROWS)[:, None] * _COLUMNS + -np.arange(_COLUMNS) % _COLUMNS).ravel()
_NEAREST_SOURCE_M = 0.2
# A pulse between samples rings unless it fades out below the Nyquist frequency.
_FADE = np.sin(np.clip((RATE_HZ / 2 - FREQUENCIES_HZ) / 1500, 0, 1) * math.pi / 2).astype(np.float32) ** 2


@dataclass(frozen=True, eq=False)
class Head:
    """Each ear's response is kept apart from its delay, so that both blend between directions."""

    name: str
    aligned: np.ndarray  # (DIRECTIONS, 2 ears, FREQUENCIES_HZ), complex, without the delay
    delays_s: np.ndarray  # (DIRECTIONS, 2 ears), after the head's centre
    spacing_m: float = 0.17

    def toward(
        self, azimuths_rad: np.ndarray, elevations_rad: np.ndarray, distances_m: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The aligned spectra (n, 2, bins) and delays (n, 2) of n sources."""
        column, across = np.divmod(azimuths_rad / _AZIMUTH_STEP_RAD, 1)
        row, up = np.divmod(
            np.clip((elevations_rad + math.pi / 2) / _ELEVATION_STEP_RAD, 0, _ROWS - 1.001), 1
        )
        corners = (
            (row[:, None] + [0, 0, 1, 1]) * _COLUMNS + (column[:, None] + [0, 1, 0, 1]) % _COLUMNS
        ).astype(int)
        weights = np.stack(
            [(1 - up) * (1 - across), (1 - up) * across, up * (1 - across), up * across], axis=1
        )
        # Close by, one ear is much nearer than the other.
        ratio = self.spacing_m / 2 / np.maximum(distances_m, _NEAREST_SOURCE_M)[:, None]
        leftward = (np.sin(azimuths_rad) * np.cos(elevations_rad))[:, None] * [1, -1]
        nearness = (1 + ratio**2 - 2 * ratio * leftward) ** -0.5
        gains = (weights[..., None] * nearness[:, None]).astype(np.float32)
        spectra = (self.aligned[corners] * gains[..., None]).sum(axis=1)
        return spectra, (self.delays_s[corners] * weights[..., None]).sum(axis=1)

    def nearest(self, azimuths_rad: np.ndarray, elevations_rad: np.ndarray) -> np.ndarray:
        """Indices into DIRECTIONS."""
        row = np.rint((elevations_rad + math.pi / 2) / _ELEVATION_STEP_RAD)
        return (row * _COLUMNS + np.rint(azimuths_rad / _AZIMUTH_STEP_RAD) % _COLUMNS).astype(int)

    @cached_property
    def spectra(self) -> np.ndarray:
        """The whole responses, as (DIRECTIONS, FREQUENCIES_HZ, 2 ears)."""
        return np.ascontiguousarray(delayed(self.aligned, self.delays_s).transpose(0, 2, 1))


def delayed(spectra: np.ndarray, delays_s: np.ndarray) -> np.ndarray:
    phase = delays_s[..., None].astype(np.float32) * (-math.tau * FREQUENCIES_HZ).astype(np.float32)
    turned = np.empty(phase.shape, np.complex64)
    turned.real, turned.imag = np.cos(phase), np.sin(phase)
    return spectra * turned


def diffuse_power(aligned: np.ndarray) -> np.ndarray:
    """The power at each frequency, over both ears and all directions."""
    return SOLID_ANGLES @ (aligned.real**2 + aligned.imag**2).mean(axis=1)


def tabled_head(name: str, aligned: np.ndarray, delays_s: np.ndarray, spacing_m: float = 0.17) -> Head:
    """A head whose gain for diffuse sound from 250 Hz to 4 kHz is 1, whatever the scale of `aligned`."""
    middle = np.flatnonzero((FREQUENCIES_HZ >= 250) & (FREQUENCIES_HZ <= 4000))
    power = np.average(diffuse_power(aligned)[middle], weights=1 / FREQUENCIES_HZ[middle])
    delays_s = delays_s - SOLID_ANGLES @ delays_s.mean(axis=1)
    return Head(name, (aligned * _FADE / math.sqrt(power)).astype(np.complex64), delays_s, spacing_m)
