"""One answer for a whole recording, in constant memory."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from soundseek.audio.reading import Recording, ear_blocks
from soundseek.errors import ChannelError, InputError
from soundseek.estimate import WINDOW_S, Estimate
from soundseek.hearing import Hearing, nothing_heard
from soundseek.hearing.channels import SHORTEST_S, SILENT_DB
from soundseek.hearing.labels import LABEL_THRESHOLD
from soundseek.hearing.pooling import SourcePools
from soundseek.vision.camera import DepthImage

# A recording's head stays put, so its windows can be longer than a robot's. That finds more of the sources.
_WINDOW_S = 2.0
# Windows overlap a little, so that no onset falls between two.
_OVERLAP_S = 0.1
_SAME_SOURCE_RAD = math.radians(12)
# Digital silence within a recording is cut to this many of the shortest windows, which makes 2 s.
_LONGEST_PAUSE = 100
# A label that passes its threshold in this share of a recording's windows is there, however unsure each is.
_STEADY_SHARE = 1 / 3
# Tuned on talk in the validation rooms, so that a minute of it passes for an absent label under 3% of times.
_THRESHOLD_GROWTH = 0.2


def hear_file(
    path: str | Path,
    hearing: Hearing | None = None,
    depth: DepthImage | None = None,
    channels: tuple[int, int] | None = None,
    label: str | None = None,
) -> Estimate:
    """Pool the windows in which something is heard. `channels` are the left and right ear's, from 1.

    With a `label`, that sound is the main source, and nothing is heard unless it is there.
    """
    recording = Recording(path)
    blocks = ear_blocks(recording, channels)
    if recording.duration_s < SHORTEST_S:
        raise InputError(path, f"it is too short: it needs {SHORTEST_S:g} s or more")
    try:
        estimate = hear_blocks(blocks, recording.rate_hz, hearing or Hearing(), depth, label)
    except ChannelError as error:
        raise InputError(path, str(error)) from error
    return replace(estimate, time_s=recording.duration_s)


def hear_blocks(
    blocks: Iterable[np.ndarray],
    rate_hz: int,
    hearing: Hearing,
    depth: DepthImage | None = None,
    label: str | None = None,
) -> Estimate:
    """As `hear_file`, for consecutive (2, n) blocks."""
    if label is not None:
        hearing.check_label(label)
    pools, named, faults = SourcePools(), SourcePools(), Counter[str]()
    nearest = nothing_heard(0.0, SILENT_DB, (0.0, hearing.limit_hz(rate_hz)))
    surest = 0.0
    for window in sounding_windows(blocks, rate_hz, _WINDOW_S):
        try:
            estimate = hearing.hear(window, rate_hz, depth)
        except ChannelError as error:
            faults[str(error)] += 1
            continue
        if estimate.failed_ear:
            faults[f"the {estimate.failed_ear} ear gives only noise; check its cable, power and gain"] += 1
        alone = not estimate.others
        pools.add(estimate.sources, alone)
        if label and estimate.heard:
            # The sound leaks into the other sources too, so only the likeliest counts.
            likeliest = max(estimate.sources, key=lambda source: source.labels[label])
            if likeliest.labels[label] >= LABEL_THRESHOLD:
                named.add((likeliest,), alone)
                surest = max(surest, likeliest.labels[label])
        nearest = min(estimate, nearest, key=_shortfall_db)
    if faults.total() > pools.windows:
        raise ChannelError(faults.most_common(1)[0][0])
    if not pools.windows:
        return nearest
    sources = pools.sources()
    if label:
        there = named.windows >= _STEADY_SHARE * pools.windows or surest >= _threshold(pools.windows)
        return _with_named(sources, max(named.sources(), key=lambda s: s.labels[label]) if there else None)
    return replace(sources[0], others=tuple(sources[1:]))


def _threshold(windows: int) -> float:
    """What the surest of this many windows must reach. Each is one more chance to pass by mistake."""
    odds = LABEL_THRESHOLD / (1 - LABEL_THRESHOLD) * windows**_THRESHOLD_GROWTH
    return odds / (1 + odds)


def _shortfall_db(estimate: Estimate) -> float:
    return math.inf if estimate.under_threshold_db is None else estimate.under_threshold_db


def _with_named(sources: list[Estimate], named: Estimate | None) -> Estimate:
    if not named:
        return replace(nothing_heard(0.0, sources[0].level_db, sources[0].band_hz), others=tuple(sources))
    others = (source for source in sources if abs(source.lateral_rad - named.lateral_rad) > _SAME_SOURCE_RAD)
    return replace(named, others=tuple(others))


def sounding_windows(
    blocks: Iterable[np.ndarray], rate_hz: int, window_s: float = WINDOW_S
) -> Iterator[np.ndarray]:
    """The windows of a recording, less any digital silence at its start and end."""
    return _windows(_without_padding(blocks, math.ceil(SHORTEST_S * rate_hz)), rate_hz, window_s)


def _without_padding(blocks: Iterable[np.ndarray], shortest: int) -> Iterator[np.ndarray]:
    """Drop the digital silence before and after the sound, so that padding a file changes nothing."""
    started, pause, pause_length = False, np.zeros((2, 1), np.float32), 0
    for block in blocks:
        changing = np.flatnonzero((block[:, 1:] != block[:, :-1]).any(axis=0))
        if not len(changing):
            pause, pause_length = block[:, :1], pause_length + block.shape[1]
            continue
        first = changing[0] + 1 if not started and pause_length + changing[0] >= shortest else 0
        last = changing[-1] + 1 if block.shape[1] - changing[-1] > shortest else block.shape[1]
        if started:
            yield pause.repeat(min(pause_length, _LONGEST_PAUSE * shortest), axis=1)
        yield block[:, first:last]
        started, pause, pause_length = True, block[:, -1:], block.shape[1] - last


def _windows(blocks: Iterable[np.ndarray], rate_hz: int, window_s: float) -> Iterator[np.ndarray]:
    """Whole windows where the audio allows, the last of which ends with it."""
    size, hop = round(window_s * rate_hz), round((window_s - _OVERLAP_S) * rate_hz)
    held, heard_to = np.zeros((2, 0), np.float32), 0
    for block in blocks:
        held = np.concatenate([held, block], axis=1)
        while held.shape[1] >= (end := heard_to + hop if heard_to else size):
            yield held[:, end - size : end]
            held, heard_to = held[:, end - size :], size
    if held.shape[1] > heard_to:
        missing = max(math.ceil(SHORTEST_S * rate_hz) - held.shape[1], 0)
        yield np.pad(held[:, -size:], [(0, 0), (missing, 0)])
