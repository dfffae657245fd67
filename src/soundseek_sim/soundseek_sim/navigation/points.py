"""The baselines whose network gives one point: Gan et al., and AFP that predicts the field's maximum."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from soundseek.errors import InputError
from soundseek.estimate import FIELD_STEP_M, Estimate
from soundseek.hearing import level_db_of, nothing_heard
from soundseek.hearing.features import FULL_BAND_HZ, spectrogram
from soundseek.hearing.predictors import CuePredictor
from soundseek.hearing.weights_file import load_weights
from soundseek.observation import Observation, PlacedEstimate
from soundseek.orders import Command, DriveState, Ending, GoTo, Stop
from soundseek.planning import nearest_free
from soundseek.policies import Policy
from soundseek.policies.afp import AfpPolicy
from soundseek.vision.camera import DepthImage

_KEPT_SHARE = 0.7  # of Gan et al.'s goal, at each new prediction


@dataclass(frozen=True, eq=False)
class PointEstimate(Estimate):
    point_xy_m: tuple[float, float] = (0.0, 0.0)


class PointHearing:
    def __init__(self, path: Path, architecture: str) -> None:
        weights = load_weights(path)
        if weights.architecture != architecture:
            raise InputError(path, f"this agent needs weights from `train --architecture {architecture}`")
        self._predict = CuePredictor(weights)

    def __call__(self, window: np.ndarray, depth: DepthImage | None, time_s: float) -> Estimate:
        outputs = self._predict(spectrogram(window), FULL_BAND_HZ, depth)
        blank = nothing_heard(time_s, level_db_of(window), FULL_BAND_HZ)
        x_m, y_m = outputs.field_db[0, :2].tolist()
        return PointEstimate(
            **vars(replace(blank, heard=bool(outputs.heard[0, 0] > 0))), point_xy_m=(x_m, y_m)
        )


def _point_m(placed: PlacedEstimate) -> np.ndarray:
    assert isinstance(placed.estimate, PointEstimate)
    return np.array(placed.estimate.point_xy_m)


class MaximumPolicy(AfpPolicy):
    def peak_xy_m(self, placed: PlacedEstimate) -> np.ndarray:
        return np.rint(_point_m(placed) / FIELD_STEP_M) * FIELD_STEP_M


class GanPolicy(Policy):
    """It drives to a running mean of the source's predicted place, and stops there or as near as it can."""

    def __init__(self) -> None:
        super().__init__()
        self._source_m: np.ndarray | None = None
        self._goal: GoTo | None = None

    def decide(self, observation: Observation) -> Command | None:
        if (placed := observation.heard) and placed.estimate.heard:
            said_m = placed.pose.to_world(_point_m(placed))
            before_m = said_m if self._source_m is None else self._source_m
            self._source_m = said_m + _KEPT_SHARE * (before_m - said_m)
        if self._source_m is None:
            return None
        goal_m = nearest_free(observation.map, self._source_m)
        if self._goal is None or math.dist(goal_m, self._goal.xy_m) > FIELD_STEP_M / 2:
            self._goal = GoTo(*goal_m)
            return self._goal
        if observation.drive is DriveState.BUSY:
            return None
        return Stop(Ending.ARRIVED, "it is as near to the predicted place as it can get")
