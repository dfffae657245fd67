"""Put what a scenario file names into its building, and refuse what cannot be there."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from soundseek.geometry import Pose
from soundseek.planning.paths import MAX_GOAL_DISTANCE_M, REACHED_WITHIN_M, plan
from soundseek_sim.acoustics.source import in_the_open
from soundseek_sim.episodes import LEAST_CLEARANCE_M, START_RANGE_M, open_floor, true_map
from soundseek_sim.people import BODY_RADIUS_M
from soundseek_sim.scenarios.fields import Fields
from soundseek_sim.scenarios.scenario import Box, Scenario, ScenarioSource, Walk
from soundseek_sim.scenarios.starts import choose_start
from soundseek_sim.scenarios.target import Target
from soundseek_sim.scenes import Scene
from soundseek_sim.scenes.plan import raise_plan

MAX_WAYPOINTS, MAX_TIME_S = 100, 3600.0
WALK_M_S = 0.5
FARTHEST_M = 1300.0  # a map lies within 1 km of its origin, and is up to 300 m across

_PLAIN_ROOM_MARGIN_M = 2.0


def plain_room(path: Path, sources: list[Fields], boxes: tuple[Box, ...], start: Pose | None) -> Scene:
    """For a file with no map: one room that holds all that it places."""
    points_m = [corner for box in boxes for corner in zip(box.x_m, box.y_m, strict=True)]
    for source in sources:
        if not source.flag("rides"):
            points_m += [xyz_of(source)[:2], *_waypoints_m(source)]  # type: ignore[list-item]
    points_m += [start[:2]] if start else []
    low_m, high_m = np.min(points_m or [(0, 0)], axis=0), np.max(points_m or [(0, 0)], axis=0)
    margin_m = _PLAIN_ROOM_MARGIN_M if start else START_RANGE_M[0] + 1
    return raise_plan(f"the room of {path.name}", shapely.box(*low_m - margin_m, *high_m + margin_m))


def check_box(entry: Fields, box: Box, building: Scene) -> None:
    rows, columns = building.grid.cells_of(np.transpose([box.x_m, box.y_m]))
    if np.isinf(building.top_m[rows[0] : rows[1] + 1, columns[0] : columns[1] + 1]).all():
        entry.fail(f"it is in a wall of {building.name}, or outside it")


def xyz_of(entry: Fields) -> tuple[float, ...]:
    return entry.numbers("xyz_m", 3, -FARTHEST_M, FARTHEST_M)


def _walks(entry: Fields) -> Fields:
    return entry.section("walks", ("to_m", "speed_m_s", "at_s"))


def _waypoints_m(entry: Fields) -> list[tuple[float, ...]]:
    return _walks(entry).pairs("to_m", -FARTHEST_M, FARTHEST_M, MAX_WAYPOINTS) if "walks" in entry else []


def placed_source(entry: Fields, source: ScenarioSource, scenario: Scenario) -> ScenarioSource:
    """The source, once it is known to be in the open air, with the way that it walks."""
    with entry.naming():
        in_the_open(scenario.scene_for(source.place), source.place)
    if "walks" not in entry:
        return source
    walks, path_m = _walks(entry), source.place.xyz_m[None, :2]
    for goal_m in np.array(_waypoints_m(entry)):
        if math.dist(path_m[-1], goal_m) > MAX_GOAL_DISTANCE_M:
            walks.fail(f"each point of to_m must be within {MAX_GOAL_DISTANCE_M:g} m of the one before")
        if (leg_m := way_to_walk_m(scenario.scene, path_m[-1], goal_m)) is None:
            walks.fail(
                "no way over the open floor, short of a very long detour, leads to ({:g}, {:g})".format(
                    *goal_m
                )
            )
        path_m = np.vstack([path_m, leg_m[1:]])
    speed_m_s = walks.number("speed_m_s", 0.01, 3, WALK_M_S)
    return replace(source, walk=Walk(path_m, speed_m_s, walks.number("at_s", 0, MAX_TIME_S, 0)))


def way_to_walk_m(scene: Scene, from_m: np.ndarray, to_m: np.ndarray) -> np.ndarray | None:
    """None if the planner finds none. It looks up to 9 m to the side of the straight line."""
    path_m = plan(true_map(scene), from_m, to_m, BODY_RADIUS_M)
    on_floor = scene.free[scene.grid.cells_of(np.vstack([path_m, to_m]))].all()
    return path_m if on_floor and math.dist(path_m[-1], to_m) <= REACHED_WITHIN_M else None


def any_start(top: Fields, scenario: Scenario, sources: list[ScenarioSource]) -> Pose:
    rng, scene = np.random.default_rng(scenario.seed), scenario.scene
    if wanted := [source for source in sources if source.wanted]:
        target = Target(scenario, wanted[0].place, wanted[0].person)
        if found := choose_start(rng, scene, target, _people(scenario, sources)):
            return found[0]
        top.fail(
            f"it needs the robot's x_m and y_m: no place is {START_RANGE_M[0]:g} m from the wanted source"
        )
    with top.naming():
        x_m, y_m = scene.grid.centres_of(*rng.choice(np.argwhere(open_floor(scene)))).tolist()
    return Pose(x_m, y_m)


def _people(scenario: Scenario, sources: list[ScenarioSource]) -> list[shapely.Geometry]:
    return scenario.with_cast(scenario.start, sources).bodies([source.place for source in sources])


def check_start(robot: Fields, start: Pose, scenario: Scenario, sources: list[ScenarioSource]) -> None:
    scene = scenario.scene
    gaps_m = shapely.distance(shapely.Point(start[:2]), _people(scenario, sources))
    if min(scene.clearance_m[scene.grid.cells_of(start.xy_m)], *gaps_m, math.inf) < LEAST_CLEARANCE_M:
        place = f"({start.x_m:g}, {start.y_m:g})"
        robot.fail(
            f"it has no room at {place}: that is outside {scene.name}, or at a wall, furniture or a person"
        )
