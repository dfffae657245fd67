"""A replay beside the truth."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from soundseek.bags.replay import Moment
from soundseek.errors import InputError
from soundseek.geometry import Pose, wrap_angle
from soundseek.support.tables import read_index

RIGHT_STOP_M = 1.0
_TOO_NEAR_M = 0.3  # for a bearing to mean much


class Truth(NamedTuple):
    """The source's place in the frame of the bag's poses, or its bearing from a head that keeps still."""

    xy_m: tuple[float, float] | None = None
    azimuth_deg: float | None = None

    def bearing_deg(self, pose: Pose | None) -> float:
        if self.xy_m is None or pose is None:
            return (
                math.nan
                if self.azimuth_deg is None
                else math.degrees(wrap_angle(math.radians(self.azimuth_deg)))
            )
        x_m, y_m = pose.to_local(self.xy_m)
        return math.degrees(math.atan2(y_m, x_m)) if math.hypot(x_m, y_m) > _TOO_NEAR_M else math.nan


def read_truths(index: Path) -> dict[Path, Truth]:
    """From the columns file, and x_m and y_m or else azimuth_deg."""
    truths = {}
    for row in read_index(index, ("file",)):
        if not row.file().exists():
            raise InputError(index, f"it lists {row.text('file')}, which does not exist")
        placed = row.text("x_m") or not row.text("azimuth_deg")
        truths[row.file().resolve()] = (
            Truth((row.number("x_m"), row.number("y_m")))
            if placed
            else Truth(None, row.number("azimuth_deg"))
        )
    return truths


class Row(NamedTuple):
    """What a plot needs of a window. NaN is unknown."""

    time_s: float
    azimuth_deg: float
    confidence: float
    true_deg: float
    x_m: float
    y_m: float


@dataclass
class Score:
    bag: Path
    variant: str
    truth: Truth
    rows: list[Row] = field(default_factory=list)
    source_m: np.ndarray | None = None
    stop: Moment | None = None

    def add(self, moment: Moment) -> None:
        estimate, pose = moment.estimate, moment.pose or Pose(math.nan, math.nan)
        azimuth_deg, confidence = (
            (math.degrees(estimate.azimuth_rad), estimate.confidence) if estimate.heard else (math.nan, 0)
        )
        self.rows.append(
            Row(
                moment.time_s,
                azimuth_deg,
                confidence,
                self.truth.bearing_deg(moment.pose),
                pose.x_m,
                pose.y_m,
            )
        )
        if moment.source:
            self.source_m = moment.source.xy_m
        if moment.arrived:
            self.stop = moment

    def summary(self) -> dict[str, Any]:
        table = Row(*np.transpose(self.rows))
        if self.truth.xy_m and np.isnan(table.x_m).all():
            raise InputError(
                self.bag,
                "it has no odometry or transforms for the audio's time. Give the source's azimuth instead",
            )
        errors_deg = np.abs((table.azimuth_deg - table.true_deg + 180) % 360 - 180)
        errors_deg = errors_deg[np.isfinite(errors_deg)]
        stop_m = _apart_m(self.stop.pose.xy_m if self.stop and self.stop.pose else None, self.truth.xy_m)
        return {
            "bag": str(self.bag),
            "variant": self.variant,
            "windows": len(self.rows),
            "heard_share": round(float(np.isfinite(table.azimuth_deg).mean()), 3),
            "mean_error_deg": round(float(errors_deg.mean()), 1) if len(errors_deg) else None,
            "median_error_deg": round(float(np.median(errors_deg)), 1) if len(errors_deg) else None,
            "source_xy_m": None if self.source_m is None else self.source_m.round(2).tolist(),
            "position_error_m": _apart_m(self.source_m, self.truth.xy_m),
            "stop_s": self.stop and round(self.stop.time_s, 2),
            "stop_distance_m": stop_m,
            "stop_right": None if stop_m is None else stop_m < RIGHT_STOP_M,
        }


def _apart_m(a: Iterable[float] | None, b: Iterable[float] | None) -> float | None:
    return None if a is None or b is None else round(math.dist(a, b), 2)
