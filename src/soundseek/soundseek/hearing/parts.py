"""Share a window out among its sources: those that the separator found, and a beeper if there is one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from soundseek.estimate import LATERALS_RAD, MOST_SOURCES, SPECTRUM_EDGES_HZ, Estimate
from soundseek.hearing.beeps import TREBLE_HZ, Beeper
from soundseek.hearing.features import ModelWindow
from soundseek.hearing.separation import Separation
from soundseek.hearing.separation.patches import patch_powers
from soundseek.hearing.separation.peaks import NEAR
from soundseek.hearing.weights_file import Weights

# The values below were tuned on simulated rooms with the validation heads.
# A source is more than the beeper's echo if the squares of its shares of the other patches sum to this.
_OWN_PATCHES = 30.0
# A tone is a part of a source if their angles agree this much better than by chance, or their levels rise
# and fall together with this correlation.
_AGREEING_ODDS, _AGREEING_ODDS_IF_HIGH, _TOGETHER = 6.0, 0.15, 0.7
_SURE_SHARE = 0.5  # of the tone, which the separator must give to one angle to be trusted with it
_SEPARATOR_POWER = 0.4  # of its angles, in their product with the beep network's
_LEAST_SOURCE_SHARE = 0.4  # of the tone's power. The separator takes the rest for noise, such as a motor's
_TUNES, _SURELY_A_TUNE = ("music", "phone", "doorbell"), 0.5
_TREBLE = SPECTRUM_EDGES_HZ[:-1] > TREBLE_HZ


class Part(NamedTuple):
    mask: np.ndarray  # its share of each patch, (steps, BANDS)
    laterals: np.ndarray  # in proportion to the probability of each of LATERALS_RAD
    presence: float
    beeper: Beeper | None = None  # if it is no more than that


def parts_of(window: ModelWindow, separation: Separation, beep_weights: Weights) -> list[Part]:
    """A beeper comes first, and then the surest."""
    masks, presences = separation.masks(separation.laterals_rad), [peak.presence for peak in separation.peaks]
    parts = list(map(Part, masks, separation.laterals(), presences))
    beeper = Beeper.find(window)
    if beeper is None:
        return parts
    tone, powers = beeper.mask(), patch_powers(window.spectra)
    if (masks * tone * powers).sum() <= _LEAST_SOURCE_SHARE * (tone * powers).sum():
        return parts
    # Where the separator is sure of the tone's own angle, as in a dry room, it has kept the tone apart.
    by_angle = np.einsum("tb,tba->a", tone * np.sqrt(powers), separation.outputs.shares[..., :-1])
    if (NEAR @ by_angle).max() > _SURE_SHARE * by_angle.sum():
        return parts
    own, others = Part(tone.astype(np.float32), beeper.laterals(beep_weights), presences[0], beeper), []
    for part in parts:
        rest = part._replace(mask=part.mask * ~tone)
        if np.square(rest.mask).sum() < _OWN_PATCHES:
            own = own._replace(mask=own.mask + rest.mask)
        elif own.beeper and _are_one(own, rest, powers):
            own = Part(own.mask + rest.mask, rest.laterals, own.presence)
        else:
            others.append(rest)
    if own.beeper and not others:  # then all that the separator heard of an angle is the beeper's
        own = own._replace(laterals=own.laterals * separation.intensity**_SEPARATOR_POWER)
    return [own, *others][:MOST_SOURCES]


def is_a_note(sources: Sequence[Estimate]) -> bool:
    """Whether the first source, a beeper, is only a high note of a louder tune. It is then no alarm."""
    return any(
        source.heard
        and source.level_db > sources[0].level_db
        and sum(source.labels[tune] for tune in _TUNES) > _SURELY_A_TUNE
        for source in sources[1:]
    )


def _are_one(tone: Part, rest: Part, powers: np.ndarray) -> bool:
    """Whether the tone is only one note or partial of a richer sound, such as a ringtone or a bell."""
    # Talk and machines are deep. What is as high as the tone is more likely the rest of the same bell.
    # The steps vote, since a beep's edges spread far more power than a TV has.
    rest_powers = rest.mask * powers * ~(tone.mask == 1).any(axis=0)
    high_steps = rest_powers[:, _TREBLE].sum(axis=1) > rest_powers.sum(axis=1) / 2
    is_high = np.average(high_steps, weights=rest.mask.sum(axis=1)) > 0.5
    needed = _AGREEING_ODDS_IF_HIGH if is_high else _AGREEING_ODDS
    if len(LATERALS_RAD) * tone.laterals @ rest.laterals > needed:
        return True
    envelope, theirs = (np.sqrt((part.mask * powers).sum(axis=1)) for part in (tone, rest))
    edges = np.abs(np.convolve(envelope, [1, 0, -1])[1:-1])  # where a beep that is switched abruptly clicks
    return max(_correlation(envelope, theirs), _correlation(edges, theirs)) > _TOGETHER


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    first, second = first - first.mean(), second - second.mean()
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-30))
