"""Judge an episode from the truth: where the robot and the sources were, and whether it claimed arrival."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import shapely

from soundseek.geometry import Pose
from soundseek.planning.driving import STEP_S
from soundseek_sim.acoustics import EAR_HEIGHT_M, Source
from soundseek_sim.episodes import distance_m
from soundseek_sim.people import BODY_RADIUS_M
from soundseek_sim.scenarios.scenario import Scenario
from soundseek_sim.scenarios.target import SIGHTED_WITHIN_M, Target
from soundseek_sim.scoring import FALSE_ARRIVAL_M, PERSONAL_SPACE_M, SUCCESS_M
from soundseek_sim.soundscape import FULL_SCALE_DB_SPL

_STILL = 1e-3  # in metres, and in radians


@dataclass(eq=False)
class Trail:
    """The robot's true pose and each source's place, for every STEP_S from time 0."""

    scenario: Scenario
    poses: list[Pose] = field(default_factory=list)
    places: list[tuple[Source, ...]] = field(default_factory=list)
    _targets: dict[int, tuple[Source, Target]] = field(default_factory=dict)

    def add(self, pose: Pose, places: Sequence[Source]) -> None:
        self.poses.append(pose)
        self.places.append(tuple(places))

    @property
    def time_s(self) -> float:
        return (len(self.poses) - 1) * STEP_S

    def wanted(self) -> int | None:
        """Which source the robot is judged by: of those that are wanted, the nearest to it now."""
        indices = [index for index, source in enumerate(self.scenario.sources) if source.wanted]
        if len(indices) < 2:
            return indices[0] if indices else None
        return min(indices, key=lambda index: self.distance_m(index) - self.target(index).reach_m)

    def target(self, index: int) -> Target:
        place = self.places[-1][index]
        if self._targets.get(index, (None,))[0] != place:
            self._targets[index] = place, Target(self.scenario, place, self.scenario.sources[index].person)
        return self._targets[index][1]

    def distance_m(self, index: int) -> float:
        """How far the robot still is from a source."""
        if self.scenario.audiogoal:
            return distance_m(self.scenario.scene, self.places[-1][index].xyz_m, self.poses[-1].xy_m)
        return self.target(index).distance_m(self.poses[-1].xy_m)

    def has_reached(self, index: int) -> bool:
        """Whether a claim of arrival would be true here."""
        xy_m, place = self.poses[-1].xy_m, self.places[-1][index]
        if self.scenario.audiogoal:
            return math.dist(xy_m, place[:2]) < SUCCESS_M and self.distance_m(index) < SUCCESS_M
        target = self.target(index)
        return bool(target.gap_m(xy_m) <= target.reach_m and target.in_sight(xy_m))


def judge(trail: Trail, claimed: bool) -> dict[str, Any]:
    """The part of an episode's record that rests on the truth. docs/benchmark.md explains each key."""
    scenario, poses, index = trail.scenario, np.array(trail.poses), trail.wanted()
    moved = np.flatnonzero((np.abs(poses - poses[0]) > _STILL).any(axis=1))
    set_off_s = float(moved[0] - 1) * STEP_S if len(moved) else None
    sound_s = min(
        (source.on_s[0][0] if source.on_s else 0.0 for source in scenario.sources if source.wanted),
        default=None,
    )
    false_start = set_off_s is not None and (
        sound_s is None or (scenario.goal.watch and set_off_s + STEP_S <= sound_s)
    )
    gaps_m = _gaps_to_people_m(trail, poses[:, :2])
    record = {
        "goal_s": scenario.goal.at_s,
        "watch": scenario.goal.watch,
        "sound_s": sound_s,
        "set_off_s": set_off_s,
        "false_start": false_start,
        "person_m": round(min(gaps_m.values()), 3) if gaps_m else None,
    }
    if index is None:
        unknown = ("source_m", "level_db", "hidden", "shortest_m", "distance_m", "nearest_m", "detour")
        record |= dict.fromkeys((*unknown, "sight_shortest_m", "sighted_path_m"))
        return record | {"reached": False, "success": not (claimed or false_start), "false_arrival": claimed}

    place, first, start_m = trail.places[-1][index], trail.places[0][index], poses[0, :2]
    left_m, reached, target = trail.distance_m(index), trail.has_reached(index), trail.target(index)
    if scenario.audiogoal:
        shortest_m, straight_m = (
            distance_m(scenario.scene, place.xyz_m, start_m),
            math.dist(place[:2], start_m),
        )
        record |= {"sight_shortest_m": None, "sighted_path_m": None}
    else:
        (shortest_m, sight_shortest_m, _), straight_m = (
            target.ways_from(start_m),
            float(target.gap_m(start_m)),
        )
        record |= {
            "sight_shortest_m": round(sight_shortest_m, 4),
            "sighted_path_m": _sighted_path_m(trail, index, target),
        }
    if scenario.sources[index].person:
        own_gap_m = gaps_m[index]
    else:
        own_gap_m = (
            math.inf
            if target.body is None
            else shapely.distance(target.body, shapely.points(poses[:, :2])).min()
        )
    # Judged at the ears' height too, so that it takes a wall to hide the source, not a sofa.
    seen = scenario.scene_for(first).in_sight(
        (*start_m, EAR_HEIGHT_M), [first[:3], (*first[:2], EAR_HEIGHT_M)]
    )
    return record | {
        "source_m": place.xyz_m.round(4).tolist(),
        "level_db": round(scenario.sources[index].level_db - FULL_SCALE_DB_SPL, 1),
        "hidden": not seen.any(),
        "shortest_m": round(shortest_m, 4),
        "detour": round(max(shortest_m / max(straight_m, 1e-3), 1.0), 3),
        "distance_m": round(left_m, 4),
        "nearest_m": round(float(np.linalg.norm(poses[:, :2] - place[:2], axis=1).min()), 3),
        "reached": reached,
        "success": bool(claimed and reached and own_gap_m >= PERSONAL_SPACE_M and not false_start),
        "false_arrival": claimed and left_m > target.reach_m + FALSE_ARRIVAL_M,
    }


def _gaps_to_people_m(trail: Trail, xy_m: np.ndarray) -> dict[int, float]:
    """The nearest approach to each person: by their source's index, and from -1 down for those in boxes."""
    bodies = [box.outline for box in trail.scenario.boxes if box.person]
    gaps_m = {
        -number: float(shapely.distance(body, shapely.points(xy_m)).min())
        for number, body in enumerate(bodies, 1)
    }
    for index, source in enumerate(trail.scenario.sources):
        if source.person:
            centres_m = [places[index][:2] for places in trail.places]
            gaps_m[index] = float(np.linalg.norm(xy_m - centres_m, axis=1).min()) - BODY_RADIUS_M
    return gaps_m


def _sighted_path_m(trail: Trail, index: int, target: Target) -> float | None:
    """How far the robot had driven when the source first came into sight, and near."""
    xy_m, sources_m = np.array(trail.poses)[:, :2], np.array([places[index][:3] for places in trail.places])
    near = np.linalg.norm(xy_m - sources_m[:, :2], axis=1) <= SIGHTED_WITHIN_M
    sighted = near & target.in_sight(xy_m, sources_m if trail.scenario.sources[index].walk else None)
    driven_m = np.append(0, np.cumsum(np.linalg.norm(np.diff(xy_m, axis=0), axis=1)))
    return round(float(driven_m[sighted.argmax()]), 4) if sighted.any() else None
