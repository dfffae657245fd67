"""What was heard at one place, as evidence for each cell round it."""

import math
import operator
from collections import deque
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from soundseek.estimate import AZIMUTHS_RAD, DISTANCES_M, WINDOW_S, Estimate
from soundseek.geometry import Grid, Pose, wrap_angle
from soundseek.observation import PlacedEstimate, shifted
from soundseek.planning.occupancy import OccupancyMap
from soundseek.tracking.arrivals import CELL_M, FARTHEST_M, Arrivals, trace_arrivals
from soundseek.tracking.bearings import blurred, levelled, mirrored
from soundseek.tracking.envelope import is_tonal, sounding_level_db
from soundseek.tuning import Tuning

_STEP_RAD = math.tau / len(AZIMUTHS_RAD)
# A cell this near the ears spans many bearings, so it gets the wide spread even if it is in sight.
_BESIDE_THE_EARS_M = 3 * CELL_M
_BINS_PER_OCTAVE = 2  # of DISTANCES_M
_TRACED_REACH_M = 12.0  # of a spot's paths, which must still cover most of the belief as the robot moves on
_HEADING_KEPT_S = 30.0  # the source may have moved since


class Layers(NamedTuple):
    """A spot's evidence, with one value for each cell in which the source might be."""

    bearing_logs: np.ndarray  # the log-likelihood of the bearings heard
    overhead_logs: np.ndarray  # the same, if the source is on the ceiling
    distance_logs: np.ndarray  # and of the distances
    log_distance: np.ndarray  # by the sound's path


class _Reading(NamedTuple):
    """One window, or the mean of several, turned to the map's bearings."""

    bearing_logs: np.ndarray  # by spread (in sight, then hidden) and bearing
    overhead_logs: np.ndarray  # by distance and bearing
    distance_logs: np.ndarray
    level_db: float
    log_distance: float


class _Heading(NamedTuple):
    windows: float
    amplitude: float  # the sum of theirs
    mean: _Reading
    time_s: float  # of the last


class Spot:
    """A place where the robot listened.

    The network makes the same error again at the same place, so windows are averaged, and more of them add
    little certainty. A new heading adds more. Loud windows count most, since a faint one holds only an echo.
    """

    def __init__(self, placed: PlacedEstimate, tuning: Tuning) -> None:
        self.xy_m = placed.pose.xy_m
        self._tuning = tuning
        self._arrivals: Arrivals | None = None  # traced only when a belief is asked for
        self._headings: dict[int, _Heading] = {}
        self._layers: np.ndarray | None = None
        self._first_yaw_rad = placed.pose.yaw_rad
        self._levels: deque[tuple[float, float]] = deque(maxlen=tuning.windows_averaged)
        self.add(placed)

    @property
    def headings(self) -> int:
        return len(self._headings)

    @property
    def level_doubt_db(self) -> float:
        """The standard error of this spot's level. It is infinite until its windows lie a second apart."""
        times_s, levels_db = np.transpose(self._levels)
        spread_db, windows = float(levels_db.std()), 1 + np.ptp(times_s) / WINDOW_S
        return spread_db / math.sqrt(windows) if windows >= 2 else math.inf

    def add(self, placed: PlacedEstimate) -> None:
        self.time_s = time_s = placed.estimate.time_s
        reading = _read(placed, self._tuning)
        self._levels.append((time_s, reading.level_db))
        turned_rad = wrap_angle(placed.pose.yaw_rad - self._first_yaw_rad)
        key = round(turned_rad / math.radians(self._tuning.heading_bin_deg))
        self._headings = {
            key: kept for key, kept in self._headings.items() if time_s - kept.time_s < _HEADING_KEPT_S
        }
        windows, before, mean, _ = self._headings.get(key, (0, 0.0, reading, time_s))
        kept = min(1, (self._tuning.windows_averaged - 1) / max(windows, 1))
        own = placed.estimate.presence * 10 ** (reading.level_db / 20)
        mean = _mean_of([mean, reading], np.array([kept * before, own]))
        self._headings[key] = _Heading(kept * windows + 1, kept * before + own, mean, time_s)
        self._average()

    def _average(self) -> None:
        headings = self._headings.values()
        weights = np.array([heading.amplitude / math.sqrt(heading.windows) for heading in headings])
        self.reading = _mean_of([heading.mean for heading in headings], weights)
        # How many headings and windows it rests on. Faint ones count less.
        self.clear_headings = float(weights.sum() ** 2 / (weights @ weights))
        self.clear_windows = sum(heading.amplitude for heading in headings) / 10 ** (
            self.reading.level_db / 20
        )
        self._layers = None

    def shift(self, before: Pose, after: Pose) -> None:
        pose = shifted(Pose(self.xy_m[0], self.xy_m[1], self._first_yaw_rad), before, after)
        self.xy_m, self._first_yaw_rad = pose.xy_m, pose.yaw_rad
        turn_rad = after.yaw_rad - before.yaw_rad
        for key, heading in self._headings.items():
            turned = heading.mean._replace(
                bearing_logs=blurred(heading.mean.bearing_logs, 0.0, turn_rad),
                overhead_logs=blurred(heading.mean.overhead_logs, 0.0, turn_rad),
            )
            self._headings[key] = heading._replace(mean=turned)
        self._average()
        self.forget_paths()

    def forget_paths(self) -> None:
        """So that they are traced again, on a newer map."""
        self._arrivals = self._layers = None

    def layers_on(self, grid: Grid, floor: OccupancyMap) -> tuple[np.ndarray, int, int]:
        """The Layers, stacked, and the row and column in them of another grid's first cell."""
        if self._arrivals is None:
            self._arrivals = trace_arrivals(floor, self.xy_m, _TRACED_REACH_M)
        if self._layers is None:
            self._layers = self._lay_out(self._arrivals)
        column, row = np.floor(self._arrivals.grid.to_cell_units(grid.centres_of(0, 0))).astype(int).tolist()
        return self._layers, row, column

    def _lay_out(self, arrivals: Arrivals) -> np.ndarray:
        distance_m = arrivals.distance_m.clip(CELL_M, FARTHEST_M).astype(np.float32)
        bins = (_BINS_PER_OCTAVE * np.log2(distance_m / np.float32(DISTANCES_M[0]))).clip(
            0, len(DISTANCES_M) - 1.001
        )
        bearing_bins = (arrivals.bearing_rad + np.float32(math.pi)).clip(0) / np.float32(_STEP_RAD)
        wide = ~arrivals.in_sight | (distance_m < _BESIDE_THE_EARS_M)
        tuning = self._tuning
        log_distance = np.log(distance_m**2 + np.float32(tuning.nearest_m**2)) / 2
        trust = np.exp(np.float32(-tuning.far_bearing_power) * log_distance)
        trust *= np.where(wide, np.float32(tuning.hidden_weight), np.float32(tuning.in_sight_weight))
        layers = Layers(
            trust * _look_round(self.reading.bearing_logs, wide, bearing_bins),
            trust * _look_round(self.reading.overhead_logs, np.rint(bins), bearing_bins),
            _look_up(self.reading.distance_logs, bins),
            log_distance,
        )
        return np.stack(layers, dtype=np.float32)


def _mean_of(readings: list[_Reading], weights: np.ndarray) -> _Reading:
    if len(readings) == 1:
        return readings[0]
    shares = (weights / weights.sum()).tolist()
    return _Reading._make(sum(map(operator.mul, shares, parts)) for parts in zip(*readings, strict=True))


def _read(placed: PlacedEstimate, tuning: Tuning) -> _Reading:
    estimate = placed.estimate
    azimuths_rad = AZIMUTHS_RAD - placed.pose.yaw_rad  # of each bearing on the map
    # A turn during the window smears the bearing evenly over its angle, whose deviation this is.
    smear_rad = placed.turned_rad / math.sqrt(12)
    spreads_rad = np.radians([tuning.in_sight_spread_deg, tuning.hidden_spread_deg])
    heard = estimate.bearings.sum(axis=1)
    mirrored_share = tuning.tone_mirrored_share if is_tonal(estimate) else tuning.belief_mirrored_share
    stray = tuning.tone_stray_bearings if is_tonal(estimate) else tuning.stray_bearings
    heard += mirrored_share * (mirrored(heard) - heard)
    bearings = blurred(heard, np.hypot(spreads_rad, smear_rad)[:, None], placed.pose.yaw_rad).clip(0)
    distances = ndimage.convolve1d(estimate.distances, [1, 2, 1], mode="nearest")
    return _Reading(
        _logs(bearings, stray),
        _overhead_logs(
            estimate, azimuths_rad, float(spreads_rad.mean() + smear_rad), mirrored_share, stray, tuning
        ),
        _logs(distances, tuning.stray_distances),
        sounding_level_db(estimate),
        float(estimate.distances @ np.log(np.hypot(DISTANCES_M, tuning.nearest_m))),
    )


def _overhead_logs(
    estimate: Estimate,
    azimuths_rad: np.ndarray,
    spread_rad: float,
    mirrored_share: float,
    stray: float,
    tuning: Tuning,
) -> np.ndarray:
    """Ears hear elevation badly. But as they come under a source, its lateral angle shrinks."""
    level = blurred(levelled(estimate.bearings), spread_rad).clip(0)
    level += mirrored_share * (mirrored(level) - level)
    flat = (DISTANCES_M / np.hypot(DISTANCES_M, tuning.ceiling_over_ears_m))[:, None]
    laterals_rad = np.arcsin(np.sin(azimuths_rad) * flat)
    logs = _logs(level, stray)
    ahead, behind = (
        np.interp(rad, AZIMUTHS_RAD, logs, period=math.tau) for rad in (laterals_rad, math.pi - laterals_rad)
    )
    # Straight overhead, front and back are the same.
    return behind + (ahead - behind) * (1 + np.sign(np.cos(azimuths_rad)) * flat) / 2


def _logs(mass: np.ndarray, stray: float) -> np.ndarray:
    """The log-likelihood against a uniform distribution, if a `stray` share of windows is random."""
    return np.log((1 - stray) * mass / mass.mean(axis=-1, keepdims=True) + stray)


def _look_round(table: np.ndarray, rows: np.ndarray, bearing_bins: np.ndarray) -> np.ndarray:
    """Interpolate along rows that go round the circle."""
    closed = np.hstack([table, table[:, :2]])
    return _look_up(closed.ravel(), bearing_bins + rows.astype(np.float32) * closed.shape[1])


def _look_up(table: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Interpolate a table at fractional indices."""
    table, below = table.astype(np.float32), np.floor(positions)
    indices = below.astype(np.intp)
    return table.take(indices) + (positions - below) * np.diff(table).take(indices)
