"""Join the field predictor's outputs for each second of a window, and then with the separator's."""

from dataclasses import replace

import numpy as np
from scipy.special import log_softmax

from soundseek.estimate import LATERAL_BINS, LATERALS_RAD, WINDOW_S, Estimate
from soundseek.hearing.bands import Band
from soundseek.hearing.features import HOP, RATE_HZ, bin_powers
from soundseek.hearing.network import Outputs
from soundseek.hearing.parts import Part
from soundseek.hearing.predictors import Predictor
from soundseek.vision.camera import DepthImage

# The values below were tuned on the validation rooms, and on simulated rooms with the validation heads.
# A second's weight is this power of its energy.
_WEIGHT_POWER = 0.25
# The power of each network's lateral angles in their product: the predictor's, and then the separator's or
# the beep network's.
_POWERS, _BEEPER_POWERS = (0.6, 0.5), (0.25, 0.9)
# Only a source at the ears' height can lie fully to the side. Few do in training, and many in users' rooms.
_SIDE_PRIOR = 1 + 1.5 * np.clip((np.degrees(np.abs(LATERALS_RAD)) - 70) / 20, 0, 1) ** 2
# A field predictor that is this sure of noise overrules the separator, since it may know the user's robot.
_LEAST_PREDICTOR_PRESENCE = 0.25


def by_the_second(
    predict: Predictor, spectra: np.ndarray, band_hz: Band, depth: DepthImage | None
) -> Outputs:
    """One row of outputs. Predictors are trained on a second, so a longer window is heard in pieces."""
    pieces = np.array_split(spectra, max(round(spectra.shape[1] * HOP / RATE_HZ / WINDOW_S), 1), axis=1)
    if len(pieces) == 1:
        return Outputs._make(output[0].astype(float) for output in predict(spectra, band_hz, depth))
    pieces = [np.ascontiguousarray(piece) for piece in pieces]
    rows = Outputs._make(map(np.concatenate, zip(*(predict(p, band_hz, depth) for p in pieces), strict=True)))
    weights = np.array([bin_powers(piece).sum() for piece in pieces]) ** _WEIGHT_POWER
    weights /= weights.sum()
    bearings, distances = (
        weights @ log_softmax(logits, axis=1) for logits in (rows.bearings, rows.distances)
    )
    return Outputs(weights @ rows.field_db, bearings, distances, rows.heard.max(axis=0), rows.sharpness[0])


def steered(source: Estimate, part: Part) -> Estimate:
    """A predictor's estimate, joined with its part's probability of each lateral angle.

    The predictor alone says where a source lies on each angle's cone: ahead, above or behind.
    """
    bearings = source.bearings + 1e-12
    own = np.bincount(LATERAL_BINS.ravel(), bearings.ravel(), len(LATERALS_RAD))
    own_power, part_power = _BEEPER_POWERS if part.beeper else _POWERS
    bearings *= (own ** (own_power - 1) * part.laterals**part_power * _SIDE_PRIOR)[LATERAL_BINS]
    heard = source.presence > _LEAST_PREDICTOR_PRESENCE
    return replace(source, heard=heard, presence=part.presence, bearings=bearings / bearings.sum())
