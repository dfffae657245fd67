"""Each rule of arrival alone. The belief is given by hand, so that only the rule under test can hold."""

import math
from dataclasses import replace

import numpy as np
import pytest
from flat_world import hear

from soundseek.geometry import Grid, Pose
from soundseek.observation import PlacedEstimate
from soundseek.policies.stopping import ArrivalJudge
from soundseek.tracking.arrivals import Arrivals
from soundseek.tracking.belief import Belief, Posterior
from soundseek.tuning import Tuning

NEAR_M, FARTHER_M, FAR_M = 1.0, 2.8, 5.0


def posterior(near, near_by_motion, at_m=0.5):
    """Two cells, `at_m` and 5 m from the robot, with these probabilities for the first."""
    arrivals = Arrivals(
        Grid(0, 0, 1, (1, 2)), np.zeros((1, 2)), np.array([[at_m, FAR_M]]), np.ones((1, 2), bool)
    )
    return Posterior(arrivals, np.array([[near, 1 - near]]), np.array([[near_by_motion, 1 - near_by_motion]]))


SURE, VAGUE, ELSEWHERE = posterior(0.95, 0.6), posterior(0.6, 0.1), posterior(0, 0)


class Robot:
    def __init__(self):
        self._belief = Belief(Tuning())
        self._judge, self._time_s = ArrivalJudge(self._belief, Tuning()), 0

    def arrives(self, xy_m, believed, sounds_m=NEAR_M, levels_db=(-30,), beeps=False):
        """Listen at a place, for a second at each level, and ask the judge."""
        for level_db in levels_db:
            self._time_s += 1
            estimate = hear(Pose(*xy_m), (9, 0), self._time_s, claimed_m=sounds_m)
            self._belief.add(PlacedEstimate(replace(estimate, level_db=level_db), Pose(*xy_m)))
        return self._judge.has_arrived(believed, beeps=beeps)


def circle(count, radius_m):
    return [(radius_m * math.cos(step), radius_m * math.sin(step)) for step in range(count)]


class TestConviction:
    @pytest.mark.parametrize(
        ("step_m", "believed", "arrived"),
        [
            (0.5, SURE, True),
            (0.3, SURE, False),
            (0.5, posterior(0.65, 0.6), False),
            (0.5, posterior(0.95, 0.4), False),
            (0.5, posterior(0.95, 0.6, at_m=1.1), False),
        ],
        ids=["sure", "too little travel", "belief in doubt", "motion disagrees", "out of reach"],
    )
    def test_it_needs_travel_the_belief_and_motion(self, step_m, believed, arrived):
        robot = Robot()
        assert [robot.arrives((x_m, 0), believed) for x_m in (0, step_m)] == [False, arrived]

    @pytest.mark.parametrize(
        ("first_m", "arrived"), [((-2, 0.5), False), ((0.5, -1), True)], ids=["head on", "past it"]
    )
    def test_it_needs_parallax(self, first_m, arrived):
        robot, believed = Robot(), replace(SURE, heard_from_m=np.array([first_m, (-0.2, 0.5)]))
        assert [robot.arrives((x_m, 0), believed) for x_m in (0, 0.5)] == [False, arrived]

    def test_what_sounds_far_must_convince_from_two_spots(self):
        robot = Robot()
        # The first spot does not count, since the robot has not yet travelled.
        assert [robot.arrives(xy_m, SURE, FARTHER_M) for xy_m in circle(3, 0.6)] == [False] * 2 + [True]

    def test_what_sounds_a_room_away_is_never_reached(self):
        robot = Robot()
        assert not any(robot.arrives(xy_m, SURE, FAR_M) for xy_m in circle(12, 0.6))

    def test_what_was_far_louder_elsewhere_is_not_reached(self):
        robot = Robot()
        for x_m in (5, 4, 3):
            robot.arrives((x_m, 0), ELSEWHERE, levels_db=(-15,))
        verdicts = [robot.arrives(xy_m, SURE) for xy_m in circle(6, 0.6)]
        assert not any(verdicts[4:])

    @pytest.mark.parametrize(("far_db", "arrived"), [(-36, True), (-30, False)])
    def test_an_alarm_must_have_grown_louder_on_the_way(self, far_db, arrived):
        robot = Robot()
        robot.arrives((3, 0), ELSEWHERE, levels_db=(far_db,))
        assert any(robot.arrives(xy_m, SURE, beeps=True) for xy_m in circle(5, 0.6)) == arrived

    def test_an_echo_that_moves_starts_the_count_again(self):
        robot, believed = Robot(), [SURE] * 2 + [ELSEWHERE] + [SURE] * 2
        verdicts = [
            robot.arrives(xy_m, one, FARTHER_M) for xy_m, one in zip(circle(5, 1), believed, strict=True)
        ]
        assert verdicts == [False] * 4 + [True]


class TestHovering:
    @pytest.mark.parametrize(
        ("radius_m", "believed", "arrived"),
        [
            (0.5, [VAGUE] * 10, True),
            (1.0, [VAGUE] * 10, False),
            (0.5, [VAGUE] * 9 + [ELSEWHERE], False),
            (0.5, [ELSEWHERE] * 5 + [VAGUE] * 5, False),
        ],
        ids=["hovering", "roaming", "near no longer", "near only lately"],
    )
    def test_it_needs_ten_close_spots_that_seemed_near(self, radius_m, believed, arrived):
        robot = Robot()
        verdicts = [
            robot.arrives(xy_m, one) for xy_m, one in zip(circle(10, radius_m), believed, strict=True)
        ]
        assert verdicts == [False] * 9 + [arrived]

    def test_standing_at_one_spot_is_not_hovering(self):
        robot = Robot()
        assert not any(robot.arrives((x_m, 0), VAGUE) for x_m in [0] + [0.5] * 12)


class TestSteepRise:
    """The robot drives 1 m straight at a source whose level falls as 1 / distance."""

    @staticmethod
    def verdicts(left_m, sounds_m=(NEAR_M,) * 3, swells_db=(0, 0)):
        robot = Robot()
        return [
            robot.arrives(
                (x_m, 0), ELSEWHERE, heard_m, -20 * math.log10(left_m + 1 - x_m) + np.array(swells_db)
            )
            for x_m, heard_m in zip((0, 0.5, 1), sounds_m, strict=True)
        ]

    @pytest.mark.parametrize(("left_m", "arrived"), [(0.5, True), (0.85, True), (0.95, False), (3, False)])
    def test_it_holds_only_within_reach(self, left_m, arrived):
        assert self.verdicts(left_m) == [False, False, arrived]

    def test_a_rise_through_a_door_is_no_arrival(self):
        assert not any(self.verdicts(0.5, sounds_m=(FAR_M, NEAR_M, NEAR_M)))

    @pytest.mark.parametrize("swells_db", [(-5, 5), (0,)], ids=["swelling", "one window"])
    def test_a_level_in_doubt_is_no_arrival(self, swells_db):
        assert not any(self.verdicts(0.5, swells_db=swells_db))
