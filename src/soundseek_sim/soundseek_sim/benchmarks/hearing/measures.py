"""The benchmark's measures. Each yields records that name their `measure`."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soxr
from tqdm import tqdm

from soundseek.calibration.gap import Trial, inferred_peak_m
from soundseek.estimate import CONFIDENCE_WITHIN_RAD, FIELD_POINTS_M, Estimate
from soundseek.geometry import FRONT_BACK_WITHIN_RAD, lateral_angle, wrap_angle
from soundseek.hearing import Hearing
from soundseek.hearing.bands import STRATEGIES
from soundseek.hearing.features import RATE_HZ
from soundseek.recordings import hear_blocks
from soundseek_sim import noise
from soundseek_sim.benchmarks.hearing.clips import Response
from soundseek_sim.benchmarks.hearing.peers import peers

Record = dict[str, Any]
_FALSE_CENTRE_FROM_M = 1.5  # a peak at the centre is a false arrival when the source is this far away


class Clip(NamedTuple):
    truth: Response
    samples: np.ndarray
    estimate: Estimate

    @property
    def azimuth_error_rad(self) -> float:
        return abs(wrap_angle(self.estimate.azimuth_rad - self.truth.azimuth_rad))


def hear_clips(
    hearing: Hearing, responses: Iterable[Response], sounds: Sequence[np.ndarray], snr_db: float, seed: int
) -> list[Clip]:
    rng, clips = np.random.default_rng(seed), []
    for response in responses:
        samples = response.play(rng, sounds[int(rng.integers(len(sounds)))], snr_db)
        clips.append(Clip(response, samples, hearing.hear(samples, response.rate_hz)))
    return clips


def lateral_errors(hearing: Hearing, clips: Sequence[Clip], **labels: object) -> Iterator[Record]:
    """For each method: its mean error, in all rooms and in each, and its median processor time a window."""

    def ours(samples: np.ndarray, rate_hz: int) -> float:
        estimate = hearing.hear(samples, rate_hz)
        return (
            float(lateral_angle(estimate.azimuth_rad, estimate.elevation_rad)) if estimate.heard else math.nan
        )

    methods: dict[str, Callable[[np.ndarray, int], float]] = {"soundseek": ours, **peers()}
    errors_deg, times_s = defaultdict(list), defaultdict(list)
    for truth, samples, _ in tqdm(clips, "lateral error", leave=False, unit=" clips"):
        for name, method in methods.items():
            start_s = time.thread_time()
            lateral_rad = method(samples, truth.rate_hz)
            times_s[name].append(time.thread_time() - start_s)
            error_rad = abs(lateral_rad - lateral_angle(truth.azimuth_rad, truth.elevation_rad))
            errors_deg[name].append(np.nan_to_num(math.degrees(error_rad), nan=90))
    rooms = np.array([clip.truth.room for clip in clips])
    for name in methods:
        errors = np.array(errors_deg[name])
        by_room = {str(room): round(float(errors[rooms == room].mean()), 2) for room in np.unique(rooms)}
        figures = {
            "error_deg": round(errors.mean(), 2),
            "ms": round(1000 * float(np.median(times_s[name])), 2),
        }
        yield {
            "measure": "lateral",
            **labels,
            "method": name,
            "clips": len(clips),
            **figures,
            "rooms": by_room,
        }


def front_and_back(clips: Sequence[Clip], **labels: object) -> Iterator[Record]:
    """For each room or head that has rear clips, which count as much as front ones. Not heard is wrong."""
    wrong: dict[str, tuple[list[bool], list[bool]]] = defaultdict(lambda: ([], []))
    for truth, _, estimate in clips:
        if abs(lateral_angle(truth.azimuth_rad, truth.elevation_rad)) <= FRONT_BACK_WITHIN_RAD:
            behind = math.cos(truth.azimuth_rad) < 0
            wrong[truth.room][behind].append(
                not estimate.heard or behind != (math.cos(estimate.azimuth_rad) < 0)
            )
    for room, halves in wrong.items():
        if all(halves):
            share = round(float(np.mean([np.mean(half) for half in halves])), 3)
            yield {
                "measure": "front_back",
                **labels,
                "room": room,
                "clips": sum(map(len, halves)),
                "wrong": share,
            }


def confidences(clips: Sequence[Clip]) -> Iterator[Record]:
    """For low, middle and high confidence: its mean, and how often the azimuth really was that close."""
    pairs = np.array(
        [
            (c.estimate.confidence, c.azimuth_error_rad <= CONFIDENCE_WITHIN_RAD)
            for c in clips
            if c.estimate.heard
        ]
    )
    for index, name in enumerate(("low", "middle", "high")):
        if len(inside := pairs[np.minimum(pairs[:, 0] * 3 // 1, 2) == index]):
            confidence, observed = inside.mean(axis=0).round(3)
            yield {
                "measure": "confidence",
                "values": name,
                "clips": len(inside),
                "confidence": confidence,
                "observed": observed,
            }


def false_alarms(hearing: Hearing, windows: int, seed: int) -> Iterator[Record]:
    """How often each kind of noise is reported as a sound."""
    rng = np.random.default_rng(seed)
    for make in (noise.hiss, noise.hum, noise.robot_noise):
        heard = 0
        for _ in range(windows):
            # Over the converter's own hiss, as any recording is.
            samples = 0.01 * make(rng, RATE_HZ) + 3e-5 * rng.standard_normal((2, RATE_HZ))
            heard += hearing.hear(samples, RATE_HZ).heard
        yield {
            "measure": "false_heard",
            "noise": make.__name__,
            "windows": windows,
            "share": round(heard / windows, 4),
        }


_CHANGES: dict[str, Callable[[np.ndarray, int], tuple[np.ndarray, int]]] = {
    "level": lambda samples, rate_hz: (samples / 100, rate_hz),
    "sample_rate": lambda samples, rate_hz: (soxr.resample(samples.T, rate_hz, 96000).T, 96000),
    "dc_offset": lambda samples, rate_hz: (samples + 0.1, rate_hz),
    "silence": lambda samples, rate_hz: (np.pad(samples, [(0, 0), (rate_hz * 7 // 10, rate_hz)]), rate_hz),
    "channel_gain": lambda samples, rate_hz: (samples * [[2], [1]], rate_hz),
}


def steadiness(hearing: Hearing, clips: Sequence[Clip]) -> Iterator[Record]:
    """How far the azimuth moves when a recording changes in a way that should not matter."""
    for name, change in _CHANGES.items():
        moves_rad = []
        for truth, samples, estimate in clips:
            changed, rate_hz = change(samples, truth.rate_hz)
            moves_rad.append(
                abs(wrap_angle(hear_blocks([changed], rate_hz, hearing).azimuth_rad - estimate.azimuth_rad))
            )
        yield {
            "measure": "steadiness",
            "change": name,
            "moves_deg": round(math.degrees(np.mean(moves_rad)), 2),
        }


def field_peaks(
    clips: Sequence[Clip], weights: Path | None, band_errors: Path | None, seed: int
) -> Iterator[Record]:
    """Each strategy's error in the field's peak, as in Table II of Chen et al. (2024).

    Each true peak is inferred from the source's position.
    """
    clips = [clip for clip in clips if math.isfinite(clip.truth.distance_m)]
    if not clips:
        return
    flat_m = np.array([clip.truth.distance_m * math.cos(clip.truth.elevation_rad) for clip in clips])
    trials = [
        Trial("", c.samples, c.truth.rate_hz, inferred_peak_m(c.truth.azimuth_rad, m))
        for c, m in zip(clips, flat_m, strict=True)
    ]
    reach = np.array(
        [max(abs(math.cos(c.truth.azimuth_rad)), abs(math.sin(c.truth.azimuth_rad))) for c in clips]
    )
    within = flat_m * reach <= FIELD_POINTS_M.max() + 1e-6
    for strategy in ("random", *STRATEGIES):
        if strategy == "random":
            fields_db = np.random.default_rng(seed).random((len(trials), *FIELD_POINTS_M.shape[:2]))
        else:
            hearing = Hearing(weights, strategy, band_errors)
            fields_db = np.array([hearing.hear(trial.samples, trial.rate_hz).field_db for trial in trials])
        angles_rad, misses_m = np.transpose(
            [trial.misses(db) for trial, db in zip(trials, fields_db, strict=True)]
        )
        centred = np.array([db.argmax() == db.size // 2 for db in fields_db])[flat_m >= _FALSE_CENTRE_FROM_M]
        parts = {
            "angle_rad": angles_rad,
            "distance_m": misses_m,
            "within_field_m": misses_m[within],
            "false_centre": centred,
        }
        figures = {name: round(float(part.mean()), 3) if len(part) else None for name, part in parts.items()}
        yield {"measure": "peak", "strategy": strategy, "clips": len(trials), **figures}


def sides(clips: Sequence[Clip], **labels: object) -> Iterator[Record]:
    """How often a sound is heard on the correct side, for paths that are 30 degrees or more off centre.

    Round a corner a bearing is broad, so its error in degrees would say little.
    """
    aside = [clip for clip in clips if abs(math.sin(clip.truth.azimuth_rad)) >= 0.5]
    right = [
        c.estimate.heard and math.sin(c.estimate.azimuth_rad) * math.sin(c.truth.azimuth_rad) > 0
        for c in aside
    ]
    if right:
        yield {"measure": "side", **labels, "clips": len(aside), "right": round(float(np.mean(right)), 3)}
