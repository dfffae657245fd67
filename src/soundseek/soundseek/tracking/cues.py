"""Weigh what was heard at each spot, and add it up for each cell."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit, types
from scipy.spatial.distance import cdist

from soundseek.geometry import Grid
from soundseek.planning.occupancy import OccupancyMap
from soundseek.tracking.spot import Spot
from soundseek.tuning import Tuning, Weighing

_CROWDING_M = 0.8  # spots this near each other share their errors


class Cues(NamedTuple):
    """Each kind of evidence, as a log-likelihood for each cell."""

    bearings: np.ndarray
    overhead: np.ndarray  # the bearings again, for a source on the ceiling
    # How the level and the heard distance changed between spots. These hold whatever the source's loudness,
    # and even if the network has every distance wrong by one factor, as it may in a real room.
    changes: np.ndarray
    distances: np.ndarray  # the heard distances themselves, which have neither of those virtues


def sum_cues(
    spots: Sequence[Spot],
    grid: Grid,
    floor: OccupancyMap,
    bearings: Weighing,
    levels: Weighing,
    distances: Weighing,
    tuning: Tuning,
) -> Cues:
    places_m = np.array([spot.xy_m for spot in spots])
    times_s, levels_db, heard, headings, windows = np.transpose(
        [
            (s.time_s, s.reading.level_db, s.reading.log_distance, s.clear_headings, s.clear_windows)
            for s in spots
        ]
    )
    levels_db = levels_db - levels_db.max()
    crowding = np.exp(-cdist(places_m, places_m, "sqeuclidean") / _CROWDING_M**2).sum(axis=1)
    worth = (
        windows.clip(max=tuning.windows_averaged) ** tuning.windows_power / crowding**tuning.crowding_power
    )
    fresh = np.exp((times_s - times_s.max()) / tuning.memory_s)

    def weights(weighing: Weighing) -> np.ndarray:
        own = (
            worth * (weighing.lasting + (1 - weighing.lasting) * fresh) * np.exp(weighing.per_db * levels_db)
        )
        own *= headings.clip(max=tuning.most_headings) ** weighing.headings_power
        own *= weighing.gain
        return own / own.sum() ** weighing.sharing_power

    by_bearing, by_level, by_distance = map(weights, (bearings, levels, distances))
    # What each spot's level, and its heard distance, say of the log of the distance, less a common constant.
    from_levels, from_heard = -levels_db / tuning.level_slope_db, heard / tuning.distance_slope
    sums = np.zeros((7, *grid.shape), np.float32)
    rows = np.transpose([by_bearing, by_level, by_distance, from_levels, from_heard]).astype(
        np.float32, order="C"
    )
    for spot, row in zip(spots, rows, strict=True):
        _add(sums, *spot.layers_on(grid, floor), row)
    bearing_logs, overhead_logs, distance_logs, level_off, level_squares, heard_off, heard_squares = sums
    # Each is the squared error after the best common constant.
    changes = tuning.level_change_weight * (level_off**2 / by_level.sum() - level_squares)
    changes += tuning.distance_change_weight * (heard_off**2 / by_distance.sum() - heard_squares)
    return Cues(bearing_logs, overhead_logs, changes, tuning.distance_weight * distance_logs)


_STACK = types.float32[:, :, ::1]


@njit((_STACK, _STACK, types.int64, types.int64, types.float32[::1]), cache=True, fastmath=True)
def _add(sums: np.ndarray, layers: np.ndarray, first_row: int, first_column: int, spot: np.ndarray) -> None:
    """Add one spot's Layers. Cells beyond them repeat their edge."""
    by_bearing, by_level, by_distance, from_level, from_heard = spot
    for row in range(sums.shape[1]):
        i = min(max(first_row + row, 0), layers.shape[1] - 1)
        for column in range(sums.shape[2]):
            j = min(max(first_column + column, 0), layers.shape[2] - 1)
            level_off, heard_off = layers[3, i, j] - from_level, layers[3, i, j] - from_heard
            sums[0, row, column] += by_bearing * layers[0, i, j]
            sums[1, row, column] += by_bearing * layers[1, i, j]
            sums[2, row, column] += by_distance * layers[2, i, j]
            sums[3, row, column] += by_level * level_off
            sums[4, row, column] += by_level * level_off**2
            sums[5, row, column] += by_distance * heard_off
            sums[6, row, column] += by_distance * heard_off**2
