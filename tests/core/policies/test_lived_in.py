"""The default policy among several ideal sounds."""

import math

import numpy as np
import pytest
from flat_world import World
from household import Robot, Sound, rings

from soundseek.geometry import Pose
from soundseek.orders import Ending, SeekGoal
from soundseek.policies import make_policy
from soundseek.policies.homing import HomingPolicy
from soundseek.policies.seek import Phase, Seek
from soundseek.tracking.tracker import Tracker

TV = Sound("speech", (2, 5), gain_db=5)
PHONE, ALARM = Sound("phone", (8, 1), rings(20)), Sound("alarm", (8, 5), ((20, math.inf),))
CALL = Sound("shout", (8, 2), ((20, 23),), via_m=(5.05, 4.6))


def home(*sounds, rooms=None, start=(2, 2, 0), until_s=22):
    robot = Robot(rooms or World(), Pose(*start), sounds, Tracker())
    robot.stand_until(until_s)
    return robot


def seek(robot, **goal):
    return Seek(make_policy(), 120, wanted=SeekGoal(**goal), tracker=robot.tracker)


def assert_arrived(robot, result, sound, within_m=1):
    assert (result.ending, result.label) == (Ending.ARRIVED, sound.label)
    assert math.dist(robot.path_m[-1], sound.xy_m) < within_m
    assert result.offset_m == pytest.approx(math.dist(robot.path_m[-1], sound.xy_m), abs=0.4)


class TestChoosing:
    def test_it_passes_a_louder_tv_to_reach_a_new_phone(self):
        robot = home(TV, PHONE)
        assert_arrived(robot, robot.run(seek(robot)), PHONE)

    @pytest.mark.parametrize("wanted", [PHONE, ALARM], ids=["phone", "alarm"])
    def test_a_label_chooses_between_two_that_begin_together(self, wanted):
        robot = home(TV, PHONE, ALARM)
        assert_arrived(robot, robot.run(seek(robot, labels=(wanted.label,))), wanted)

    def test_a_track_can_be_named_even_in_the_background(self):
        robot = home(TV, ALARM)
        result = robot.run(seek(robot, track=1))
        assert_arrived(robot, result, TV, 1.5)
        assert result.track == 1

    def test_with_nothing_new_it_takes_the_main_sound(self):
        robot = home(TV, Sound("machine", (8, 1), gain_db=-10))
        assert_arrived(robot, robot.run(seek(robot)), TV, 1.5)

    def test_it_stays_with_its_choice_when_another_call_begins(self):
        robot = home(PHONE, Sound("alarm", (4, 5), ((33, math.inf),), 15))
        assert_arrived(robot, robot.run(seek(robot)), PHONE)

    def test_a_label_that_is_not_there_moves_nothing(self):
        robot = home(TV, PHONE)
        result = robot.run(seek(robot, labels=("alarm",)))
        assert (result.ending, result.reason) == (Ending.NOTHING_HEARD, "no alarm was heard for 15 s")
        assert not np.ptp(robot.poses, axis=0).any()

    def test_a_call_is_followed_between_the_beeps_of_a_louder_alarm(self):
        alarm = Sound("alarm", (5, 3), rings(20, 2, 5), 25)
        caller = Sound("shout", (8, 5), tuple((start + 3.2, start + 3.8) for start, _ in alarm.on_s))
        robot = home(alarm, caller)
        assert_arrived(robot, robot.run(seek(robot, labels=("shout",))), caller, 1.7)

    def test_a_bump_moves_nothing(self):
        robot = home(Sound("other", (6, 3), ((21.5, 21.7),)))
        assert robot.run(seek(robot)).ending is Ending.NOTHING_HEARD
        assert not np.ptp(robot.poses, axis=0).any()

    def test_a_direction_holds_only_for_the_choice_and_not_round_the_corner(self, two_rooms):
        phone = Sound("phone", (6.5, 1), via_m=(5.05, 4.6))
        robot = home(phone, rooms=two_rooms, start=(4.3, 2.5, 0), until_s=0)
        assert_arrived(robot, robot.run(seek(robot, toward_rad=math.radians(70))), phone)


class TestArriving:
    def test_a_second_seek_at_the_source_ends_at_once(self):
        robot = home(PHONE)
        robot.run(seek(robot))
        steps = len(robot.poses)
        assert_arrived(robot, robot.run(seek(robot)), PHONE)
        assert len(robot.poses) == steps

    @pytest.mark.parametrize("stand_off_m", [0.7, 1.2])
    def test_it_keeps_its_distance_from_a_person_and_does_not_circle(self, stand_off_m):
        rooms, caller = World((6.8, 7.2, 2.8, 3.2)), Sound("shout", (7, 3), rings(20))
        robot = home(caller, rooms=rooms)
        assert_arrived(robot, robot.run(seek(robot, stand_off_m=stand_off_m)), caller, stand_off_m + 1)
        assert rooms.clearance_m(robot.path_m).min() > stand_off_m - 0.15
        assert robot.path_m[:, 0].max() < 7

    def test_it_gives_a_berth_to_somebody_silent_on_the_way(self):
        rooms = World((4.8, 5.2, 1.3, 1.7))
        robot = home(PHONE, rooms=rooms)
        assert_arrived(robot, robot.run(seek(robot)), PHONE)
        assert np.linalg.norm(robot.path_m - (5, 1.5), axis=1).min() > 0.2 + 0.55


class TestAfterTheSoundEnds:
    def test_a_late_seek_searches_and_claims_no_arrival(self, two_rooms):
        robot = home(TV, CALL, rooms=two_rooms, until_s=33)
        result = robot.run(seek(robot))
        assert (result.ending, result.label, robot.asked_s) == (Ending.SEARCHED, "shout", [])
        beyond_m = robot.path_m[robot.path_m[:, 0] > 5.1]
        assert np.linalg.norm(beyond_m - CALL.xy_m, axis=1).min() < 3

    def test_a_sighting_ends_a_search_and_nothing_else(self, two_rooms):
        robot = home(CALL, rooms=two_rooms)
        errand = seek(robot)
        robot.run(errand, 23)
        assert errand.sight(8, 2) is None
        assert errand.progress.endswith("shout (track 1), place unknown")
        robot.run(errand, 36)
        assert errand.phase is Phase.SEARCHING
        result = errand.sight(8, 2)
        assert (result.ending, result.source.xy_m.tolist()) == (Ending.SIGHTED, [8, 2])

    def test_asking_brings_it_to_somebody_who_answers(self, two_rooms):
        caller, voice = (
            Sound(**vars(CALL)),
            Sound("speech", lambda pose, _: pose.to_world((0.2, 0)), ((0, 0),)),
        )

        def answer(time_s):
            voice.on_s += ((time_s, time_s + 1),)
            caller.on_s += ((time_s + 2.5, time_s + 5.5),)

        robot = home(caller, voice, rooms=two_rooms)
        assert_arrived(robot, robot.run(seek(robot, ask=True), on_ask=answer), caller, 1.6)
        assert robot.asked_s and [track.label for track in robot.tracker.tracks] == ["shout"]


class TestSomebodyAtTheOnlyDoor:
    @pytest.fixture
    def rooms(self):
        return World((5, 5.1, 0, 4.2), (5, 5.1, 5, 6), (5.75, 6.15, 4.4, 4.8))

    @staticmethod
    def assert_kept_clear(robot, result):
        assert result.ending is Ending.UNREACHABLE and "somebody" in result.reason
        assert np.linalg.norm(robot.path_m - (5.95, 4.6), axis=1).min() > 0.2 + 0.5

    def test_a_seek_does_not_squeeze_past(self, rooms):
        robot = home(Sound("phone", (9, 1), via_m=(5.05, 4.6)), rooms=rooms)
        self.assert_kept_clear(robot, robot.run(seek(robot)))

    def test_nor_does_the_way_home(self, rooms):
        robot = home(rooms=rooms)
        self.assert_kept_clear(robot, robot.run(Seek(HomingPolicy(Pose(9, 1), 0.7), 120, math.inf)))
