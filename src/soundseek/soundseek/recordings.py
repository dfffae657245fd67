"""One answer for a whole recording, in constant memory."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import softmax

from soundseek.audio.reading import Recording, ear_blocks
from soundseek.errors import ChannelError, InputError
from soundseek.estimate import BEARING_VECTORS, WINDOW_S, Estimate
from soundseek.geometry import angles_of
from soundseek.hearing import SHORTEST_S, SILENT_DB, Hearing, nothing_heard
from soundseek.vision.camera import DepthImage

# Windows overlap a little, so that no onset falls between two.
_HOP_S = 0.9
# Added to each probability, so that one window, however sure, cannot rule a bearing out for all the others.
_DOUBT = 1e-5
# Calibrated directions this near the pooled bearing are averaged to refine it.
_AGREEING_COSINE = math.cos(math.radians(15))
# A window's weight grows tenfold with this much level, which is the square root of its amplitude.
_DB_PER_TENFOLD_WEIGHT = 40
# Digital silence within a recording is cut to this many of the shortest windows, which makes 2 s.
_LONGEST_PAUSE = 100


def hear_file(
    path: str | Path,
    hearing: Hearing | None = None,
    depth: DepthImage | None = None,
    channels: tuple[int, int] | None = None,
) -> Estimate:
    """Pool the windows in which something is heard. `channels` are the left and right ear's, from 1."""
    recording = Recording(path)
    blocks = ear_blocks(recording, channels)
    if recording.duration_s < SHORTEST_S:
        raise InputError(path, f"it is too short: it needs {SHORTEST_S:g} s or more")
    try:
        estimate = hear_blocks(blocks, recording.rate_hz, hearing or Hearing(), depth)
    except ChannelError as error:
        raise InputError(path, str(error)) from error
    return replace(estimate, time_s=recording.duration_s)


def hear_blocks(
    blocks: Iterable[np.ndarray], rate_hz: int, hearing: Hearing, depth: DepthImage | None = None
) -> Estimate:
    """As `hear_file`, for consecutive (2, n) blocks."""
    pool, faults, fault = _Pool(), 0, ""
    latest = nothing_heard(0.0, SILENT_DB, (0.0, hearing.limit_hz(rate_hz)))
    for window in sounding_windows(blocks, rate_hz):
        try:
            latest = hearing.hear(window, rate_hz, depth)
        except ChannelError as error:
            faults, fault = faults + 1, str(error)
        else:
            pool.add(latest)
    if faults > pool.count:
        raise ChannelError(fault)
    return pool.estimate() if pool.count else latest


def sounding_windows(blocks: Iterable[np.ndarray], rate_hz: int) -> Iterator[np.ndarray]:
    """The windows of a recording, less any digital silence at its start and end."""
    return _windows(_without_padding(blocks, math.ceil(SHORTEST_S * rate_hz)), rate_hz)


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


def _windows(blocks: Iterable[np.ndarray], rate_hz: int) -> Iterator[np.ndarray]:
    """Whole windows where the audio allows, the last of which ends with it."""
    size, hop = round(WINDOW_S * rate_hz), round(_HOP_S * rate_hz)
    held, heard_to = np.zeros((2, 0), np.float32), 0
    for block in blocks:
        held = np.concatenate([held, block], axis=1)
        while held.shape[1] >= (end := heard_to + hop if heard_to else size):
            yield held[:, end - size : end]
            held, heard_to = held[:, end - size :], size
    if held.shape[1] > heard_to:
        missing = max(math.ceil(SHORTEST_S * rate_hz) - held.shape[1], 0)
        yield np.pad(held[:, -size:], [(0, 0), (missing, 0)])


class _Pool:
    """Pools estimates by a weighted geometric mean.

    A product would grow too sure, since windows from one place share their errors.
    """

    def __init__(self) -> None:
        self.count, self._total, self._heaviest = 0, 0.0, 0.0
        self._sums: list[np.ndarray | float] = [0.0] * 4
        # The weighted sums of the calibrated directions, binned by their nearest bearing.
        self._directions = np.zeros((BEARING_VECTORS[..., 0].size, 3))

    def add(self, estimate: Estimate) -> None:
        if not estimate.heard:
            return
        weight = estimate.confidence**2 * 10 ** (estimate.level_db / _DB_PER_TENFOLD_WEIGHT)
        if weight >= self._heaviest:
            self._heaviest, self._clearest = weight, estimate
        if estimate.refined_rad:
            self._directions[(BEARING_VECTORS @ estimate.direction).argmax()] += weight * estimate.direction
        logs = np.log(estimate.bearings + _DOUBT), np.log(estimate.distances + _DOUBT)
        parts: list[np.ndarray | float] = [*logs, estimate.field_db, estimate.level_db]
        self._sums = [total + weight * part for total, part in zip(self._sums, parts, strict=True)]
        self.count, self._total = self.count + 1, self._total + weight

    def estimate(self) -> Estimate:
        if self.count == 1:
            return self._clearest
        bearings, distances, field_db, level_db = (np.divide(total, self._total) for total in self._sums)
        pooled = {"bearings": softmax(bearings), "distances": softmax(distances), "field_db": field_db}
        estimate = replace(self._clearest, level_db=float(level_db), refined_rad=None, **pooled)
        agreeing = (BEARING_VECTORS @ estimate.direction > _AGREEING_COSINE).ravel() @ self._directions
        azimuth_rad, elevation_rad = map(float, angles_of(agreeing))
        return replace(estimate, refined_rad=(azimuth_rad, elevation_rad)) if agreeing.any() else estimate
