"""Pool the estimates of many windows, from a head and sources that stay put, in constant memory."""

import math
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import softmax

from soundseek.estimate import BEARING_VECTORS, LATERALS_RAD, Estimate
from soundseek.geometry import angles_of

# Added to each probability, so that one window, however sure, cannot rule a bearing out for all the others.
_DOUBT = 1e-5
# Calibrated directions this near the pooled bearing are averaged to refine it.
_AGREEING_COSINE = math.cos(math.radians(15))
# A window's weight grows tenfold with this much level, which is the square root of its amplitude.
_DB_PER_TENFOLD_WEIGHT = 40

# The values below were tuned on the validation rooms, and on simulated rooms with the validation heads.
# Windows' sources within this many steps of LATERALS_RAD are one. One that never sounded beside another may
# be that other one, heard badly, so it must lie farther off.
_SAME_STEPS, _SAME_STEPS_ALONE = 2, 5
# One sure window gives a source a support of 1. A further source needs a share of the best one's support.
# In a long recording a fixed amount is enough, plus a smaller share for the echoes that add up there.
_FIRST_SHARE, _ENOUGH_SUPPORT, _LATER_SHARE = 0.1, 0.5, 0.02
_SUPPORT_POWER = 2
_IN_DOUBT, _SAME_TIMBRE = 0.5, 0.75


class SourcePools:
    """Each source goes into a pool for its lateral angle. Neighbouring pools are joined at the end."""

    def __init__(self) -> None:
        self.windows = 0  # in which something was heard
        self._pools: dict[tuple[int, bool], _Pool] = defaultdict(_Pool)

    def add(self, sources: tuple[Estimate, ...], alone: bool) -> None:
        self.windows += bool(sources)
        for source in sources:
            self._pools[int(np.abs(LATERALS_RAD - source.lateral_rad).argmin()), alone].add(source)

    def sources(self) -> list[Estimate]:
        """The one that sounded most comes first."""
        support = np.zeros((len(LATERALS_RAD), 2))
        for (step, alone), pool in self._pools.items():
            support[step, int(alone)] = pool.support
        centres = _centres(support)
        joined: dict[int, _Pool] = defaultdict(_Pool)
        for (step, alone), pool in self._pools.items():
            centre = min(centres, key=lambda centre: abs(centre - step))
            if alone or abs(centre - step) <= _SAME_STEPS:
                joined[centre].join(pool)
        kept: list[_Pool] = []
        for pool in sorted(joined.values(), key=lambda pool: -pool.amplitude):
            same = (other for other in kept if self.windows > 1 and _is_misplaced(pool, other))
            if other := next(same, None):
                other.join(pool)
            else:
                kept.append(pool)
        return [pool.estimate() for pool in sorted(kept, key=lambda pool: -pool.amplitude)]


def _is_misplaced(pool: "_Pool", other: "_Pool") -> bool:
    """A beep's windows disagree on its angle. Two that sound the same, and are both in doubt, are one."""
    first, second = pool.estimate(), other.estimate()
    if first.timbre is None or second.timbre is None:
        return False
    return (
        max(first.confidence, second.confidence) < _IN_DOUBT and first.timbre @ second.timbre > _SAME_TIMBRE
    )


def _centres(support: np.ndarray) -> list[int]:
    """The steps at which sources lie, from each step's support: beside other sources, and alone."""
    steps = np.arange(len(support))
    gaps, centres, least = np.abs(steps[:, None] - steps), [], 0.0
    while support.any():
        centre = int((np.exp(-0.5 * gaps**2) @ support.sum(axis=1)).argmax())
        own = support[gaps[centre] <= _SAME_STEPS].sum()
        if own >= least:
            centres.append(centre)
            least = max(least, min(_FIRST_SHARE * own, _ENOUGH_SUPPORT + _LATER_SHARE * own))
        support = support * (gaps[centre][:, None] > [_SAME_STEPS, _SAME_STEPS_ALONE])
    return centres


class _Pool:
    """Pools estimates by a weighted geometric mean.

    A product would grow too sure, since windows from one place share their errors.
    """

    def __init__(self) -> None:
        self._sums: dict[str, Any] = defaultdict(float)
        self._clearest: tuple[float, Estimate] | None = None

    @property
    def support(self) -> float:
        return self._sums["support"]

    @property
    def amplitude(self) -> float:
        return self._sums["amplitude"]

    def add(self, source: Estimate) -> None:
        weight = source.presence * source.confidence**2 * 10 ** (source.level_db / _DB_PER_TENFOLD_WEIGHT)
        # The calibrated directions are binned by their nearest bearing.
        directions = np.zeros((BEARING_VECTORS[..., 0].size, 3))
        if source.refined_rad:
            directions[(BEARING_VECTORS @ source.direction).argmax()] = source.direction
        weighted: dict[str, Any] = {
            "weight": 1.0,
            "bearings": np.log(source.bearings + _DOUBT),
            "distances": np.log(source.distances + _DOUBT),
            "field_db": source.field_db,
            "level_db": source.level_db,
            "directions": directions,
        }
        amplitude = source.presence * 10 ** (source.level_db / 20)
        sums = {
            **{name: weight * part for name, part in weighted.items()},
            "count": 1,
            "support": source.presence**_SUPPORT_POWER,
            "amplitude": amplitude,
            "labels": amplitude * np.array([*source.labels.values()]),
        }
        self._add(sums, (weight, source))

    def join(self, other: "_Pool") -> None:
        assert other._clearest
        self._add(other._sums, other._clearest)

    def _add(self, sums: dict[str, Any], clearest: tuple[float, Estimate]) -> None:
        for name, part in sums.items():
            self._sums[name] = self._sums[name] + part
        if not self._clearest or clearest[0] >= self._clearest[0]:
            self._clearest = clearest

    def estimate(self) -> Estimate:
        assert self._clearest
        sums, (_, clearest) = self._sums, self._clearest
        if sums["count"] == 1:
            return clearest
        estimate = replace(
            clearest,
            level_db=sums["level_db"] / sums["weight"],
            field_db=sums["field_db"] / sums["weight"],
            bearings=softmax(sums["bearings"] / sums["weight"]),
            distances=softmax(sums["distances"] / sums["weight"]),
            labels=dict(zip(clearest.labels, (sums["labels"] / sums["amplitude"]).tolist(), strict=True)),
            refined_rad=None,
        )
        agreeing = (BEARING_VECTORS @ estimate.direction > _AGREEING_COSINE).ravel() @ sums["directions"]
        azimuth_rad, elevation_rad = map(float, angles_of(agreeing))
        return replace(estimate, refined_rad=(azimuth_rad, elevation_rad)) if agreeing.any() else estimate
