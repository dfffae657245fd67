"""Frequency-adaptive prediction: which band of a sound to trust (section III-E of the paper)."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from soundseek.errors import InputError
from soundseek.hearing.features import in_band
from soundseek.hearing.weights_file import SHIPPED
from soundseek.support.files import replacing, within_limit

STRATEGIES = ("all", "best", "energy", "adaptive")
DEFAULT_STRATEGY = "all"
PAPER_ALPHA, PAPER_BETA = 5.0, 0.8
BAND_COUNT, TOP_HZ = 5, 8000.0
FORMAT, VERSION = "soundseek band errors", 1
DEFAULT_BAND_ERRORS = SHIPPED / "band_errors.json"
# A band this far under the strongest holds only leakage and rounding.
_LACKING = 1e-5

Band = tuple[float, float]


def equal_bands(top_hz: float = TOP_HZ) -> list[Band]:
    return [(top_hz * index / BAND_COUNT, top_hz * (index + 1) / BAND_COUNT) for index in range(BAND_COUNT)]


class BandErrors(NamedTuple):
    """Each band's error on real recordings, and the exponents of Eq. 1 and 2."""

    bands_hz: list[Band]
    errors_m: list[float]
    alpha: float = PAPER_ALPHA
    beta: float = PAPER_BETA

    def weights(self, strategy: str, bin_powers: np.ndarray, limit_hz: float) -> np.ndarray:
        """Eq. 3 for each band, summing to 1. One that the input lacks, or mostly above `limit_hz`, gets 0."""
        energies = np.array(
            [bin_powers[in_band(band)].sum() * (np.mean(band) < limit_hz) for band in self.bands_hz]
        )
        shares = energies / max(bin_powers.sum(), 1e-30)
        alpha, beta = {"best": (1.0, 0.0), "energy": (0.0, 1.0), "adaptive": (self.alpha, self.beta)}[
            strategy
        ]
        weights = (min(self.errors_m) / np.array(self.errors_m)) ** alpha * shares**beta * (shares > _LACKING)
        return weights / max(weights.sum(), 1e-300)

    def save(self, path: Path, provenance: Mapping[str, Any]) -> None:
        with replacing(path) as partial:
            about = {"format": FORMAT, "version": VERSION, **self._asdict(), "provenance": provenance}
            partial.write_text(json.dumps(about, indent=1) + "\n")

    @classmethod
    def load(cls, path: Path) -> "BandErrors":
        try:
            about = json.loads(within_limit(path, 1).read_bytes())
            if (about["format"], about["version"]) != (FORMAT, VERSION):
                raise InputError(
                    path, f"it holds {about['format']} of version {about['version']}, not {VERSION}"
                )
            bands_hz = [(float(low), float(high)) for low, high in about["bands_hz"]]
            errors = cls(
                bands_hz, list(map(float, about["errors_m"])), float(about["alpha"]), float(about["beta"])
            )
        except OSError as error:
            raise InputError(path, str(error.strerror)) from error
        except (KeyError, OverflowError, TypeError, ValueError) as error:
            raise InputError(path, f"not band errors that `soundseek gap` wrote ({error!r})") from error
        for name, values in errors._asdict().items():
            if not np.isfinite(values).all():
                raise InputError(path, f"{name} holds NaN or infinity")
        if not all(0 <= low < high for low, high in bands_hz):
            raise InputError(path, "each of bands_hz must run from 0 or more up to a higher frequency")
        sensible = all(error > 0 for error in errors.errors_m) and errors.alpha >= 0 and errors.beta >= 0
        if not (sensible and len(errors.errors_m) == len(bands_hz) > 0):
            raise InputError(
                path, "it needs one positive error for each band, and alpha and beta of 0 or more"
            )
        return errors
