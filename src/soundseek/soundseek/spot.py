"""What was heard at one place, as a likelihood for each cell round it."""

import math
from dataclasses import dataclass

import numpy as np

from soundseek.arrivals import CELL_M, Arrivals
from soundseek.estimate import AZIMUTHS_RAD, DISTANCES_M
from soundseek.geometry import Grid, wrap_angle
from soundseek.observation import Heard

_HEADING_BIN_RAD = math.radians(30)
_MOST_HEADINGS = 4
_WINDOWS_AVERAGED = 8
# How far the bearing may be off beyond what the network admits: in sight of the source, and round a corner.
_SPREADS_RAD = np.radians([4.0, 14.0])
_STRAY_BEARINGS = 0.06  # the share of windows that point at an echo, or at another sound
_STRAY_DISTANCES = 0.1
_STEP_RAD = math.tau / len(AZIMUTHS_RAD)


@dataclass
class _Heading:
    """Running means over the windows heard facing one way."""

    windows: int
    bearing_logs: np.ndarray  # by spread and bearing on the map
    distance_logs: np.ndarray
    level_db: float


class Spot:
    """Errors at one place repeat, so its windows are averaged. Only a new heading adds weight."""

    def __init__(self, heard: Heard, arrivals: Arrivals) -> None:
        self.xy_m = heard.pose.xy_m
        self.arrivals = arrivals
        self._headings: dict[int, _Heading] = {}
        self._first_yaw_rad = heard.pose.yaw_rad
        self.add(heard)

    @property
    def headings(self) -> int:
        return len(self._headings)

    @property
    def level_db(self) -> float:
        return float(np.mean([heading.level_db for heading in self._headings.values()]))

    def add(self, heard: Heard) -> None:
        estimate = heard.estimate
        spreads_rad = np.hypot(_SPREADS_RAD, heard.turned_rad / math.sqrt(12))[:, None, None]
        off_rad = wrap_angle(AZIMUTHS_RAD[:, None] - AZIMUTHS_RAD - heard.pose.yaw_rad)
        bearings = np.exp(-0.5 * (off_rad / spreads_rad) ** 2) @ estimate.bearings.sum(axis=1)
        bearing_logs = _logs(bearings, _STRAY_BEARINGS)
        distance_logs = _logs(
            np.convolve(np.pad(estimate.distances, 1, "edge"), [1, 2, 1], "valid"), _STRAY_DISTANCES
        )
        key = round(wrap_angle(heard.pose.yaw_rad - self._first_yaw_rad) / _HEADING_BIN_RAD)
        mean = self._headings.setdefault(key, _Heading(0, 0 * bearing_logs, 0 * distance_logs, 0.0))
        mean.windows += 1
        share = 1 / min(mean.windows, _WINDOWS_AVERAGED)
        mean.bearing_logs += share * (bearing_logs - mean.bearing_logs)
        mean.distance_logs += share * (distance_logs - mean.distance_logs)
        mean.level_db += share * (estimate.level_db - mean.level_db)
        self.retrace(self.arrivals)

    def retrace(self, arrivals: Arrivals) -> None:
        """Take the paths from a newer map."""
        self.arrivals = arrivals
        headings = self._headings.values()
        weight = math.sqrt(min(len(headings), _MOST_HEADINGS))
        by_bearing = weight * np.mean([heading.bearing_logs for heading in headings], axis=0)
        by_distance = np.mean([heading.distance_logs for heading in headings], axis=0)
        distance_m = arrivals.distance_m.clip(CELL_M, 1e3).astype(np.float32)
        # A cell next to the ears spans too many bearings for a narrow spread.
        wide = ~arrivals.in_sight | (distance_m < 3 * CELL_M)
        bearing_logs = _look_up(
            np.hstack([by_bearing, by_bearing[:, :2]]).ravel(),
            (arrivals.bearing_rad + np.float32(math.pi)).clip(0) / _STEP_RAD + wide * (len(AZIMUTHS_RAD) + 2),
        )
        bins = (2 * np.log2(distance_m / DISTANCES_M[0])).clip(0, len(DISTANCES_M) - 1.001)
        self._layers = np.stack(
            [bearing_logs, _look_up(by_distance, bins), _level_db(distance_m)], dtype=np.float32
        )

    def layers_on(self, grid: Grid) -> np.ndarray:
        """For a source in each cell: the log-likelihood of the bearings, that of the distances, and the
        level that would be heard here, but for a constant. Cells beyond the traced square repeat its edge."""
        own = self.arrivals.grid
        column, row = np.floor(own.to_cell_units(grid.centres_of(0, 0))).astype(int)
        layers = self._layers.take(row + np.arange(grid.shape[0]), axis=1, mode="clip")
        return layers.take(column + np.arange(grid.shape[1]), axis=2, mode="clip")


def _logs(mass: np.ndarray, stray: float) -> np.ndarray:
    """The log of a distribution over its uniform one, with a floor."""
    return np.log((1 - stray) * mass / mass.mean(axis=-1, keepdims=True) + stray)


def _look_up(table: np.ndarray, positions: np.ndarray) -> np.ndarray:
    below = positions.astype(np.intp)
    return table[below] + (positions - below) * np.diff(table)[below]


def _level_db(distance_m: np.ndarray) -> np.ndarray:
    """Indoors, echoes make a level fall more slowly than the inverse square, and a source is never at the
    very height of the ears."""
    return -6 * np.log10(distance_m**2 + np.float32(0.3**2))
