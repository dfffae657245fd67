"""When in its window a source sounded, how loud it was then, and whether it was a tone."""

import math

import numpy as np

from soundseek.estimate import ENVELOPE_STEPS, WINDOW_S, Estimate

_STEP_S = WINDOW_S / ENVELOPE_STEPS
_LOUDEST_STEPS = 3
_SOUNDING_WITHIN_DB = 12.0  # of the loudest step
_STEADY_WITHIN_DB = 16.0
_TONAL_SHARE = 0.9  # of the power, in two neighbouring bands
_LOWEST_TONAL_BAND = 3  # a voice can have that much of its power in the bands below


def is_tonal(source: Estimate) -> bool:
    """A beeper has too little spectrum for the outer ear to tell front from back."""
    if source.spectrum_db is None:
        return False
    powers = 10 ** (source.spectrum_db / 10)
    return bool((powers[1:] + powers[:-1])[_LOWEST_TONAL_BAND:].max() > _TONAL_SHARE * powers.sum())


def is_steady(source: Estimate) -> bool:
    """Whether it went on through its window. On the move, a tone's level wanders as its echoes interfere."""
    return source.envelope_db is not None and np.ptp(source.envelope_db) < _STEADY_WITHIN_DB


def sounding_level_db(source: Estimate) -> float:
    """The level of its loudest moments. Unlike the window's, it is the same at the edge of a ring."""
    if source.envelope_db is None:
        return source.level_db
    return 10 * math.log10(np.mean(10 ** (np.sort(source.envelope_db)[-_LOUDEST_STEPS:] / 10)) + 1e-30)


def sounding_span_s(source: Estimate) -> tuple[float, float]:
    """The first and last time at which it sounded."""
    start_s = source.time_s - WINDOW_S
    if source.envelope_db is None:
        return start_s + WINDOW_S / 2, start_s + WINDOW_S / 2
    steps = np.flatnonzero(source.envelope_db >= source.envelope_db.max() - _SOUNDING_WITHIN_DB)
    return start_s + int(steps[0]) * _STEP_S, start_s + (int(steps[-1]) + 1) * _STEP_S
