"""Made-up runs, whose scores can be worked out by hand."""

import math
from itertools import pairwise

import numpy as np
import pytest

from soundseek.geometry import Pose
from soundseek_sim.scenarios.file import load_scenario
from soundseek_sim.scenarios.verdict import Trail, judge
from soundseek_sim.scoring import score, summarise

PHONE = {"sound": "phone", "xyz_m": [8.5, 1, 0.8]}
TABLE = {"x_m": [7.5, 9.5], "y_m": [0.5, 1.5], "height_m": 0.75}
THROUGH_THE_DOOR = [(1, 1), (5.1, 4)]


@pytest.fixture
def verdict(write_scenario):
    def judged(corners_m, *sources, claimed=True, **keys):
        trail = Trail(load_scenario(write_scenario(*sources, **keys)))
        path_m = np.vstack([np.linspace(a, b, 50) for a, b in pairwise(corners_m)])
        for x_m, y_m in path_m:
            trail.add(Pose(x_m, y_m), [source.place for source in trail.scenario.sources])
        driven_m = np.linalg.norm(np.diff(path_m, axis=0), axis=1).sum()
        run = {
            "path_m": driven_m,
            "time_s": trail.time_s,
            "collisions": 0,
            "decisions_ms": [1],
            "refereed": False,
        }
        return judge(trail, claimed) | run | {"ending": "arrived" if claimed else "timed_out"}

    return judged


@pytest.mark.parametrize(
    ("gap_m", "success", "false_arrival"), [(0.95, True, False), (1.1, False, False), (1.7, False, True)]
)
def test_reach_counts_from_what_the_source_stands_on(verdict, gap_m, success, false_arrival):
    record = verdict([*THROUGH_THE_DOOR, (8.5, 1.5 + gap_m)], PHONE, furniture=[TABLE])
    assert (record["success"], record["false_arrival"]) == (success, false_arrival)
    assert record["distance_m"] == pytest.approx(gap_m, abs=0.06)


def test_the_shortest_way_takes_the_door(verdict):
    record = verdict([*THROUGH_THE_DOOR, (7, 2)], PHONE, furniture=[TABLE])
    taut_m = math.dist((1, 1), (4.92, 3.68)) + 0.36 + math.dist((5.28, 3.68), (7.5, 1.5))
    assert record["shortest_m"] == pytest.approx(taut_m, rel=0.03)
    assert record["detour"] == pytest.approx(taut_m / 6.5, rel=0.03) and record["hidden"]
    # From the door, the way on to (7, 2) comes within 3 m of the phone at (6.4, 2.7) or so.
    assert record["sighted_path_m"] == pytest.approx(5.08 + 1.58, abs=0.1)


def test_a_claim_through_a_wall_is_false(verdict):
    record = verdict([(1, 1), (4.7, 1)], {"sound": "phone", "xyz_m": [5.5, 1, 1]})
    assert (record["success"], record["false_arrival"], record["sighted_path_m"]) == (False, True, None)


@pytest.mark.parametrize("lying", [True, False])
@pytest.mark.parametrize(("nearest_m", "success"), [(1.4, True), (0.55, True), (0.45, False)])
def test_a_person_has_more_reach_and_a_space_of_their_own(verdict, lying, nearest_m, success):
    body = {"x_m": [4, 4.5], "y_m": [0.5, 2.2], "height_m": 0.25, "person": True}
    shout = {"sound": "shout", "xyz_m": [4.22, 1, 0.3 if lying else 1.5], "person": not lying}
    record = verdict([(1, 1), (4 - nearest_m, 1), (2.6, 1)], shout, furniture=[body] * lying)
    assert (record["success"], record["person_m"]) == (success, pytest.approx(nearest_m))
    assert summarise([record])["failures"] == ({} if success else {"too_near": 1})


def test_where_nothing_is_wanted_the_robot_should_stay(verdict):
    fridge = {"sound": "fridge", "xyz_m": [3, 1, 1], "wanted": False}
    stayed, went = verdict([(1, 1), (1, 1)], fridge, claimed=False), verdict([(1, 1), (2.5, 1)], fridge)
    assert (stayed["success"], went["success"], went["false_arrival"]) == (True, False, True)
    assert summarise([stayed, went])["spl"] == 0.5


@pytest.mark.parametrize(
    ("success", "distance_m", "path_m", "scores"),
    [
        (True, 0.5, 20, (1, 0.5, 0.475)),
        (True, 0.5, 9.5, (1, 1, 0.95)),
        (False, 2, 8, (0, 0, 0.8)),
        (False, 12, 10, (0, 0, 0)),
    ],
)
def test_scores_are_habitats(success, distance_m, path_m, scores):
    record = {"success": success, "shortest_m": 10, "distance_m": distance_m, "path_m": path_m}
    assert tuple(score(record).values()) == pytest.approx(scores)


def test_a_summary_has_wilsons_interval_the_causes_and_the_detours(verdict):
    near, far = {"sound": "phone", "xyz_m": [4, 1, 1]}, {"sound": "phone", "xyz_m": [6, 1, 1]}
    there = [(1, 1), (3.5, 1)]
    summary = summarise(
        [verdict(there, near)] * 8 + [verdict(there, far), verdict(there, near, claimed=False)]
    )
    assert summary["success_ci"] == pytest.approx([0.490, 0.943], abs=1e-3)
    assert (summary["failures"], summary["false_arrivals"]) == ({"wrong_place": 1, "timed_out": 1}, 1)
    counts = {name: (own["episodes"], own["success"]) for name, own in summary["by_detour"].items()}
    assert counts == {"straight": (9, 0.8889), "bent": (0, None), "detour": (1, 0)}
