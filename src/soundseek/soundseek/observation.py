"""All that a policy is told."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from soundseek.estimate import WINDOW_S, Estimate
from soundseek.geometry import Pose, wrap_angle
from soundseek.orders import DriveState
from soundseek.planning.occupancy import OccupancyMap


@dataclass(frozen=True, eq=False)
class PlacedEstimate:
    """An estimate, where the ears were in the middle of its window, and how much they moved during it."""

    estimate: Estimate
    pose: Pose
    moved_m: float = 0.0
    turned_rad: float = 0.0

    @property
    def still(self) -> bool:
        return self.moved_m < 0.03 and self.turned_rad < math.radians(4)


@dataclass(frozen=True, eq=False)
class Observation:
    time_s: float
    pose: Pose  # of the ears, now
    map: OccupancyMap
    drive: DriveState  # of the last command given
    heard: PlacedEstimate | None = None  # each estimate comes once


class PoseHistory:
    """The ears' recent poses, to place an estimate at the time of its audio."""

    KEPT_S = 10.0

    def __init__(self) -> None:
        self._rows: deque[tuple[float, float, float, float]] = deque()

    def add(self, time_s: float, pose: Pose) -> None:
        if self._rows and time_s < self._rows[-1][0]:
            if time_s > self._rows[-1][0] - WINDOW_S:
                return  # it only came late
            self._rows.clear()  # the clock was set back
        self._rows.append((time_s, *pose))
        while self._rows[0][0] < time_s - self.KEPT_S:
            self._rows.popleft()

    def place(self, estimate: Estimate) -> PlacedEstimate | None:
        """None if no pose is known within half a second of the window's middle."""
        pose = self.at(estimate.time_s - WINDOW_S / 2)
        if pose is None:
            return None
        x_m, y_m, yaw_rad = self._between(estimate.time_s - np.linspace(WINDOW_S, 0, 9))
        return PlacedEstimate(estimate, pose, math.hypot(np.ptp(x_m), np.ptp(y_m)), float(np.ptp(yaw_rad)))

    def at(self, time_s: float) -> Pose | None:
        if not any(abs(row[0] - time_s) <= 0.5 for row in reversed(self._rows)):
            return None
        x_m, y_m, yaw_rad = (float(values[0]) for values in self._between(np.array([time_s])))
        return Pose(x_m, y_m, wrap_angle(yaw_rad))

    def _between(self, wanted_s: np.ndarray) -> list[np.ndarray]:
        times_s, xs_m, ys_m, yaws_rad = np.array(self._rows).T
        return [np.interp(wanted_s, times_s, row) for row in (xs_m, ys_m, np.unwrap(yaws_rad))]
