"""Scenario files. docs/scenarios.md lists their keys."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from soundseek.geometry import Pose
from soundseek.policies.seek import TIME_LIMIT_S
from soundseek_sim.acoustics import Source
from soundseek_sim.heads import PRESETS, Head, load_head
from soundseek_sim.household_sounds import MAKERS, SOUND_NAME, household_sound
from soundseek_sim.scenarios.fields import Fields, read_document
from soundseek_sim.scenarios.placing import (
    FARTHEST_M,
    MAX_TIME_S,
    any_start,
    check_box,
    check_start,
    placed_source,
    plain_room,
    xyz_of,
)
from soundseek_sim.scenarios.scenario import MOTOR_DB, Box, Goal, Scenario, ScenarioSource
from soundseek_sim.scenes import Scene, load_scene
from soundseek_sim.scenes.generator import GENERATED_NAME
from soundseek_sim.sounds import load_sound

VERSION = 1
MAX_SOURCES, MAX_BOXES, MAX_TURNS = 64, 1000, 10_000
LEVEL_DB, ROOM_TONE_DB = 68.0, 30.0

_KEYS = (
    "version",
    "sources",
    "map",
    "head",
    "robot",
    "room_tone_db",
    "time_limit_s",
    "furniture",
    "goal",
    "seed",
)
_ROBOT_KEYS = ("x_m", "y_m", "yaw_deg", "motor_db", "drift", "depth_noise")
_BOX_KEYS = ("x_m", "y_m", "height_m", "person", "soft")
_SOURCE_KEYS = (
    *("sound", "xyz_m", "level_db", "on_s", "wanted", "answers"),
    *("name", "facing_deg", "person", "walks", "rides"),
)
_RIDES_WITHIN_M = 0.5
_DIRECTIVITY = 0.8  # of a source that faces one way: a talker's, or a loudspeaker's


@dataclass(frozen=True)
class Overrides:
    """What the command line says, which counts for more than a file."""

    map: str = ""
    head: str = ""
    drift: float | None = None
    seed: int = 0  # added to the file's
    backend: str = "builtin"
    mesh_units: str = "m"
    mesh_up: str = "auto"


def load_scenario(path: str | Path, overrides: Overrides | None = None) -> Scenario:
    path = Path(path)
    return scenario_of(read_document(path), path, overrides or Overrides())


def scenario_of(document: Any, path: Path, overrides: Overrides, building: Scene | None = None) -> Scenario:
    """From what a file at `path` holds, or would hold. `building` is its map, if that is already loaded."""
    top = Fields(path, "", document, _KEYS)
    if top.number("version", 0, math.inf) != VERSION:
        top.fail(f"it is of version {top.get('version')}, and this soundseek reads version {VERSION}")
    robot = top.section("robot", _ROBOT_KEYS)
    box_entries = top.sections("furniture", _BOX_KEYS, MAX_BOXES, [])
    entries = top.sections("sources", _SOURCE_KEYS, MAX_SOURCES)
    boxes = tuple(map(_box, box_entries))
    sources = [_source(entry, path.parent, alone=len(entries) == 1) for entry in entries]
    start = None
    if "x_m" in robot or "y_m" in robot or "yaw_deg" in robot:
        x_m, y_m = (robot.number(key, -FARTHEST_M, FARTHEST_M) for key in ("x_m", "y_m"))
        start = Pose(x_m, y_m, math.radians(robot.number("yaw_deg", -360, 360, 0)))
    with top.naming():
        head = _head(
            overrides.head
            or _beside(path.parent, top.text("head", "adult"), top.get("head", "adult") in PRESETS)
        )
        building = building or _building(top, path, overrides) or plain_room(path, entries, boxes, start)
    scenario = Scenario(
        path.stem,
        building,
        head,
        start or Pose(0, 0),
        (),
        boxes,
        _goal(top.section("goal", ("at_s", "for", "ask", "watch"))),
        top.number("time_limit_s", 1, MAX_TIME_S, TIME_LIMIT_S),
        top.number("room_tone_db", 0, 100, ROOM_TONE_DB),
        robot.number("motor_db", 0, 100, MOTOR_DB),
        robot.number("drift", 0, 0.2, 0) if overrides.drift is None else overrides.drift,
        robot.number("depth_noise", 0, 0.2, 0),
        (int(top.number("seed", 0, 2**32 - 1, 0)) + overrides.seed) % 2**32,
        overrides.backend,
    )
    if scenario.goal.at_s >= scenario.time_limit_s:
        top.fail(f"the goal comes at {scenario.goal.at_s:g} s, and time_limit_s ends the episode before that")
    for entry, box in zip(box_entries, boxes, strict=True):
        check_box(entry, box, building)
    for index, (entry, source) in enumerate(zip(entries, sources, strict=True)):
        if not source.rides:
            sources[index] = placed_source(entry, source, scenario)
    start = start or any_start(top, scenario, sources)
    check_start(robot, start, scenario, sources)
    for index, (entry, source) in enumerate(zip(entries, sources, strict=True)):
        if source.rides:
            x_m, y_m = start.to_world(source.place[:2]).tolist()
            place = source.place._replace(x_m=x_m, y_m=y_m, yaw_rad=source.place.yaw_rad + start.yaw_rad)
            sources[index] = placed_source(entry, replace(source, place=place), scenario)
    return scenario.with_cast(start, sources)


def _beside(folder: Path, name: str, built_in: bool = False) -> str:
    return name if built_in else str(folder / Path(name.replace("\\", "/")).expanduser())


def _head(name: str) -> Head:
    file = Path(name)
    return _loaded_head(name, file.stat().st_mtime_ns if file.is_file() else 0)


@lru_cache(2)
def _loaded_head(name: str, _modified_ns: int) -> Head:
    return load_head(name)


def _building(top: Fields, path: Path, overrides: Overrides) -> Scene | None:
    name = overrides.map
    if not name and "map" in top:
        name = _beside(path.parent, top.text("map"), bool(GENERATED_NAME.fullmatch(top.text("map"))))
    return load_scene(name, overrides.mesh_units, overrides.mesh_up) if name else None


def _goal(goal: Fields) -> Goal:
    if "for" in goal and "watch" in goal:
        goal.fail("give for or watch, not both")
    labels = goal.words("for") + goal.words("watch")
    return Goal(goal.number("at_s", 0, MAX_TIME_S, 0), labels, goal.flag("ask"), "watch" in goal)


def _box(entry: Fields) -> Box:
    (left, right), (bottom, top) = (
        sorted(entry.numbers(key, 2, -FARTHEST_M, FARTHEST_M)) for key in ("x_m", "y_m")
    )
    if left == right or bottom == top:
        entry.fail("x_m and y_m must each give two different edges")
    return Box(
        (left, right),
        (bottom, top),
        entry.number("height_m", 0.01, 10),
        entry.flag("person"),
        entry.flag("soft"),
    )


def _source(entry: Fields, folder: Path, alone: bool) -> ScenarioSource:
    name, (x_m, y_m, z_m), rides = entry.text("sound"), xyz_of(entry), entry.flag("rides")
    facing_rad = math.radians(entry.number("facing_deg", -360, 360, 0))
    if entry.flag("answers") and "on_s" not in entry:
        entry.fail("a source that answers needs on_s, since it repeats its first turn")
    if rides and ("walks" in entry or entry.flag("person") or entry.flag("wanted")):
        entry.fail("a source that rides on the robot cannot walk, be a person or be wanted")
    if rides and math.hypot(x_m, y_m) > _RIDES_WITHIN_M:
        entry.fail(
            f"it rides, so xyz_m is in the robot's frame, and within {_RIDES_WITHIN_M:g} m of its mast"
        )
    return ScenarioSource(
        entry.text("name", Path(name.replace("\\", "/")).stem or name),
        _sound(entry, name, folder),
        Source(x_m, y_m, z_m, facing_rad, _DIRECTIVITY * ("facing_deg" in entry)),
        entry.number("level_db", 0, 130, LEVEL_DB),
        _turns(entry) if "on_s" in entry else None,
        entry.flag("wanted", alone and not rides),
        entry.flag("answers"),
        rides,
        entry.flag("person", "walks" in entry),
    )


def _sound(entry: Fields, name: str, folder: Path) -> np.ndarray:
    if SOUND_NAME.fullmatch(name):
        return household_sound(name)
    if not Path(file := _beside(folder, name)).exists():
        entry.fail(f"{file}: no such file. The built-in sounds are {', '.join(MAKERS)}")
    with entry.naming():
        return load_sound(file)


def _turns(entry: Fields) -> tuple[tuple[float, float], ...]:
    turns = sorted((on, off) for on, off in entry.pairs("on_s", 0, math.inf, MAX_TURNS))
    for on, off in turns:
        if off <= on:
            entry.fail(f"the turn [{on:g}, {off:g}] of on_s must end after it starts")
    for (_, off), (on, _) in pairwise(turns):
        if on < off:
            entry.fail(f"the turns of on_s overlap at {on:g} s")
    return tuple(turns)
