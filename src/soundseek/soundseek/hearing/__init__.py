"""From one window of binaural audio to an estimate."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numba import njit
from scipy.special import softmax

from soundseek.audio.reading import check_rate
from soundseek.errors import ChannelError, InputError
from soundseek.estimate import AZIMUTHS_RAD, DISTANCES_M, ELEVATIONS_RAD, FIELD_SIZE, Estimate
from soundseek.hearing.bands import DEFAULT_BAND_ERRORS, DEFAULT_STRATEGY, STRATEGIES, Band, BandErrors
from soundseek.hearing.features import FULL_BAND_HZ, ModelWindow, at_model_rate, bin_powers
from soundseek.hearing.predictors import load_predictor
from soundseek.hearing.weights_file import DEFAULT_WEIGHTS
from soundseek.vision.camera import DepthImage

if TYPE_CHECKING:
    from soundseek.hearing.corrections import Calibration

SHORTEST_S, LONGEST_S = 0.02, 10.0
SILENT_DB = -140.0
# A head shades an ear by 30 dB at the very most.
_DEAD_DB = -45.0
# Channels whose difference is this far under their sum carry one signal.
_IDENTICAL_DB = -65.0
_IDENTICAL = "the two channels are identical, so this is mono and holds no direction"
# Below this, a converter's last bit can make a working channel look dead.
_ROUNDING_DB = -85.0
# Resamplers and converters spoil the top of their band.
_USABLE_SHARE = 0.94
# The network must find a source at least this many times as likely as noise alone.
_HEARD_ODDS = 2.0


class Hearing:
    def __init__(
        self,
        weights: Path | None = None,
        strategy: str = DEFAULT_STRATEGY,
        band_errors: Path | None = None,
        calibration: Path | None = None,
    ) -> None:
        """The shipped weights and band errors, unless others are given."""
        if strategy not in STRATEGIES:
            raise InputError(strategy, f"no such strategy; choose from {', '.join(STRATEGIES)}")
        self.strategy = strategy
        self._predict = load_predictor(Path(weights or DEFAULT_WEIGHTS))
        if strategy != "all" or band_errors:
            self._band_errors = BandErrors.load(Path(band_errors or DEFAULT_BAND_ERRORS))
        self._calibration: Calibration | None = None
        if calibration:
            self.calibrate(Path(calibration))

    def calibrate(self, path: Path) -> None:
        """Correct all later estimates with a file from `soundseek calibrate`."""
        from soundseek.hearing.corrections.loading import (
            load_calibration,  # its parts of scipy are slow to import
        )

        self._calibration = load_calibration(path)

    @staticmethod
    def limit_hz(rate_hz: float) -> float:
        """The highest frequency that is used of audio at this rate."""
        return min(_USABLE_SHARE * rate_hz / 2, FULL_BAND_HZ[1])

    def hear(
        self,
        samples: np.ndarray,
        rate_hz: float,
        depth: DepthImage | None = None,
        time_s: float = 0.0,
        band_hz: Band | None = None,
    ) -> Estimate:
        """From about a second of (2, n) samples, left ear first. `band_hz` overrules the strategy."""
        _check_shape(samples, rate_hz)
        if samples.dtype.kind != "f":
            samples = samples / np.iinfo(samples.dtype).max
        centred, covariance = _centred(np.ascontiguousarray(samples, np.result_type(samples, np.float32)))
        if not np.isfinite(covariance).all():
            raise InputError("audio", "it has samples that are NaN or infinite")
        level_db = max(10 * math.log10(covariance.trace() / 2 + 1e-300), SILENT_DB)
        limit_hz = self.limit_hz(rate_hz)
        fault = _channel_fault(covariance)
        if fault and level_db > _ROUNDING_DB:
            raise ChannelError(fault)
        if fault or level_db == SILENT_DB:
            return nothing_heard(time_s, level_db, (0.0, limit_hz))

        centred *= np.float32(10 ** (-level_db / 20))
        window = ModelWindow(at_model_rate(centred, rate_hz), limit_hz)

        weights = np.zeros(0)
        if band_hz is None and self.strategy != "all":
            powers = bin_powers(window.spectra).sum(axis=0)
            weights = self._band_errors.weights(self.strategy, powers, limit_hz)
            band_hz = self._band_errors.bands_hz[weights.argmax()] if weights.any() else None
        low_hz, high_hz = band_hz or FULL_BAND_HZ
        band_hz = low_hz, min(high_hz, limit_hz)
        if low_hz >= limit_hz:
            raise InputError("audio", f"at {rate_hz:g} Hz it has no band above {low_hz:g} Hz")

        field_db, bearings, distances, heard_logit, _ = (
            output[0].astype(float) for output in self._predict(window.spectra, band_hz, depth)
        )
        is_heard = bool(heard_logit[0] > math.log(_HEARD_ODDS))
        # One signal at two gains is mono too, unless it is only the hum that both cables pick up.
        if is_heard and np.linalg.det(covariance) < covariance.diagonal().prod() * 10 ** (_IDENTICAL_DB / 10):
            raise ChannelError(_IDENTICAL)
        estimate = Estimate(
            time_s,
            is_heard,
            level_db,
            field_db.reshape(FIELD_SIZE, FIELD_SIZE),
            softmax(bearings).reshape(len(AZIMUTHS_RAD), -1),
            softmax(distances),
            band_hz,
            tuple(weights.tolist()),
        )
        if is_heard and self._calibration:
            return self._calibration.correct(estimate, self._calibration.measure(window))
        return estimate


def level_db_of(samples: np.ndarray) -> float:
    """A window's mean power, relative to full scale."""
    return max(10 * math.log10(samples.var() + 1e-30), SILENT_DB)


def nothing_heard(time_s: float, level_db: float, band_hz: Band) -> Estimate:
    """An estimate with a flat field, in which every bearing and distance is as likely."""
    bearings = softmax(np.zeros((len(AZIMUTHS_RAD), len(ELEVATIONS_RAD))))
    field_db = np.zeros((FIELD_SIZE, FIELD_SIZE))
    return Estimate(time_s, False, level_db, field_db, bearings, softmax(0 * DISTANCES_M), band_hz)


@njit(cache=True, fastmath={"reassoc"})
def _centred(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The samples less their means, and their covariance. This spares numpy's large temporary arrays."""
    centred, count = np.empty(samples.shape, np.float32), samples.shape[1]
    left_mean = right_mean = left = both = right = 0.0
    for index in range(count):
        left_mean += samples[0, index]
        right_mean += samples[1, index]
    left_mean, right_mean = left_mean / count, right_mean / count
    for index in range(count):
        a, b = samples[0, index] - left_mean, samples[1, index] - right_mean
        centred[0, index], centred[1, index] = a, b
        left, both, right = left + a * a, both + a * b, right + b * b
    return centred, np.array([[left, both], [both, right]]) / count


def _check_shape(samples: np.ndarray, rate_hz: float) -> None:
    check_rate("audio", rate_hz)
    if samples.ndim != 2 or len(samples) != 2:
        raise InputError("audio", f"its shape is {samples.shape}, and must be (2 ears, samples)")
    if not SHORTEST_S <= samples.shape[1] / rate_hz <= LONGEST_S:
        raise InputError("audio", f"a window must last from {SHORTEST_S:g} to {LONGEST_S:g} s")


def _channel_fault(covariance: np.ndarray) -> str | None:
    (left, both), (_, right) = covariance
    if min(left, right) < max(left, right) * 10 ** (_DEAD_DB / 10):
        return f"the {'left' if left < right else 'right'} channel is dead; check its cable and gain"
    return _IDENTICAL if left + right - 2 * abs(both) < (left + right) * 10 ** (_IDENTICAL_DB / 10) else None
