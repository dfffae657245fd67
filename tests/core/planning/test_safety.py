import math

from soundseek.planning.safety import body_problems

STOWED = {"arm": (0.0, 0.05)}


def test_a_joint_that_is_missing_or_unreadable_is_not_stowed():
    assert not body_problems(False, True, {"arm": 0.01}, STOWED)
    for joints in ({}, {"arm": math.nan}, {"arm": 0.06}):
        (problem,) = body_problems(False, True, joints, STOWED)
        assert "arm" in problem.reason and problem.needs_person
