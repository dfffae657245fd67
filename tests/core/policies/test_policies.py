import dataclasses
import math

import numpy as np
import pytest

from soundseek.errors import InputError
from soundseek.geometry import Pose
from soundseek.observation import Observation, PlacedEstimate
from soundseek.orders import DriveState, Ending, GoTo, Listen, Stop
from soundseek.planning.driving import Action
from soundseek.planning.occupancy import OccupancyMap
from soundseek.policies import make_policy
from soundseek.policies.fusion import FusionPolicy
from soundseek.policies.seek import Phase, Seek
from soundseek.policies.step_agent import StepAgent
from soundseek.tuning import Tuning

DOOR_M = (5.05, 4.6)


def walk(rooms, pose, listen, name="soundseek", toward_rad=None, time_limit_s=100):
    """Run a seek in steps, with a lidar. `listen` takes a pose and a time. Returns the result and path."""
    agent = StepAgent(Seek(make_policy(name, toward_rad), time_limit_s))
    poses = [pose]
    while True:
        time_s = len(poses) / 4
        action = agent.act(time_s, pose, listen(pose, time_s), scan=rooms.scan(pose))
        if action is Action.STOP:
            return agent.seek.result, np.array(poses)[:, :2]
        turn_rad = math.radians({Action.LEFT: 10, Action.RIGHT: -10}.get(action, 0))
        pose = Pose(*pose.to_world((0.25 * (action is Action.FORWARD), 0)), pose.yaw_rad + turn_rad)
        poses.append(pose)


def told(pose, estimate, drive=DriveState.DONE, moved_m=0.0, floor=None):
    floor = floor or OccupancyMap.empty()
    return Observation(estimate.time_s, pose, floor, drive, PlacedEstimate(estimate, pose, moved_m))


def stand(policy, ear, pose, from_s):
    """The first command, on hearing a sound 8 m along x for up to two seconds."""
    windows = (ear(pose, (8, 0), from_s + step / 4, mirrored=False) for step in range(8))
    return next(filter(None, (policy.decide(told(pose, window)) for window in windows)))


@pytest.mark.parametrize("name", ["afp", "soundseek"])
def test_a_sound_is_followed_through_a_door(two_rooms, ear, name):
    source_m = (8, 1.5)

    def listen(pose, time_s):
        beyond = pose.x_m > 4.9 or two_rooms.in_sight(pose.xy_m, source_m)
        return ear(pose, source_m, time_s, via_m=None if beyond else DOOR_M)

    result, path_m = walk(two_rooms, Pose(2, 1.5, -2), listen, name)
    assert result.ending is Ending.ARRIVED
    assert math.dist(path_m[-1], source_m) < 1
    assert math.dist(result.source.xy_m, source_m) < 0.4


class TestAfp:
    def test_only_a_louder_peak_replaces_the_goal(self, ear):
        policy, pose = make_policy("afp"), Pose(0, 0, math.pi / 2)
        first = ear(pose, (0, 5))
        np.testing.assert_allclose(policy.decide(told(pose, first)).xy_m, (0, 2), atol=1e-9)
        other = ear(pose, (5, 0))
        quieter, louder = (dataclasses.replace(other, level_db=other.level_db + db) for db in (-1, 1))
        assert policy.decide(told(pose, quieter, DriveState.BUSY)) is None
        np.testing.assert_allclose(policy.decide(told(pose, louder, DriveState.BUSY)).xy_m, (2, 0), atol=1e-9)

    def test_it_stops_only_between_goals_on_a_window_heard_standing(self, ear):
        policy, pose = make_policy("afp"), Pose(0, 0)
        policy.decide(told(pose, ear(pose, (5, 0))))
        here = ear(pose, (0.1, 0))
        assert isinstance(policy.decide(told(pose, here, DriveState.BUSY)), GoTo)
        assert policy.decide(told(pose, here, moved_m=0.2)) == Listen()
        assert policy.decide(told(pose, here)).ending is Ending.ARRIVED

    def test_a_louder_peak_round_the_centre_halts_it_on_the_way(self, ear):
        policy, pose = make_policy("afp"), Pose(0, 0)
        policy.decide(told(pose, ear(pose, (5, 0))))
        assert policy.decide(told(pose, ear(pose, (0.5, 0)), DriveState.BUSY)) == GoTo(0, 0)

    @pytest.mark.parametrize("distance_m", [1.5, 3, 20])
    def test_a_slope_is_no_arrival_however_gentle(self, ear, distance_m):
        pose = Pose(0, 0)
        assert isinstance(make_policy("afp").decide(told(pose, ear(pose, (distance_m, 0)))), GoTo)

    def test_a_goal_is_given_up_after_five_seconds(self, ear):
        policy, pose = make_policy("afp"), Pose(0, 0)
        policy.decide(told(pose, ear(pose, (5, 0))))
        assert policy.decide(told(pose, ear(pose, (0, 9), 4.9), DriveState.BUSY)) is None
        assert policy.decide(told(pose, ear(pose, (0, 9), 5.1), DriveState.BUSY)) == GoTo(0, 2)


class TestSoundseek:
    def test_a_sound_behind_is_not_sought_ahead(self, world, ear):
        result, path_m = walk(world(), Pose(5, 3), lambda pose, time_s: ear(pose, (2, 3), time_s))
        assert result.ending is Ending.ARRIVED
        assert path_m[:, 0].max() < 5.1
        assert np.linalg.norm(path_m - (2, 3), axis=1).min() > 0.4

    def test_a_network_that_always_says_near_does_not_stop_it_early(self, world, ear):
        result, path_m = walk(
            world(), Pose(1, 3), lambda pose, time_s: ear(pose, (6, 3), time_s, claimed_m=0.6)
        )
        assert result.ending is Ending.ARRIVED
        assert math.dist(path_m[-1], (6, 3)) < 1

    def test_turning_on_the_spot_never_arrives(self, ear):
        policy = make_policy()
        for step in range(72):
            pose = Pose(0, 0, step * 0.17)
            assert not isinstance(policy.decide(told(pose, ear(pose, (0.5, 0), step / 4))), Stop)

    def test_it_goes_on_when_the_sound_stops_and_does_not_claim_arrival(self, world, ear):
        result, path_m = walk(
            world(), Pose(1, 3), lambda pose, time_s: ear(pose, (7, 3), time_s, heard=time_s < 3)
        )
        assert result.ending is Ending.SEARCHED
        assert np.linalg.norm(path_m - (7, 3), axis=1).min() < 3

    def test_it_follows_a_source_that_moves(self, world, ear):
        def listen(pose, time_s):
            return ear(pose, (8, min(1 + 0.5 * time_s, 5)), time_s)

        result, path_m = walk(world(), Pose(1, 1), listen)
        assert result.ending is Ending.ARRIVED
        assert math.dist(path_m[-1], (8, 5)) < 1

    @pytest.mark.parametrize(("toward_rad", "wanted_m"), [(0.9, (6, 5)), (-0.9, (6, 1))])
    def test_a_rough_direction_chooses_between_two_sounds(self, world, ear, toward_rad, wanted_m):
        def listen(pose, time_s):
            return ear(pose, (6, 5) if round(time_s * 4) % 2 else (6, 1), time_s)

        result, path_m = walk(world(), Pose(3, 3), listen, toward_rad=toward_rad)
        assert result.ending is Ending.ARRIVED
        assert math.dist(path_m[-1], wanted_m) < 1

    def test_a_sweep_varies_it_by_an_argument_or_a_subclass(self, ear):
        class Wide(FusionPolicy):
            tuning = Tuning(least_settling_turn_deg=50)

        narrow = FusionPolicy(tuning=Tuning(least_settling_turn_deg=10))
        policies = (narrow, FusionPolicy(), Wide())
        turns_rad = [abs(stand(policy, ear, Pose(0, 0), 0).angle_rad) for policy in policies]
        assert np.degrees(turns_rad) == pytest.approx([10, 30, 50])

    def test_it_pauses_when_driving_makes_it_deaf(self, ear):
        policy = make_policy()
        stand(policy, ear, Pose(0, 0), 0)
        stand(policy, ear, Pose(0, 0, 0.6), 2)
        assert isinstance(stand(policy, ear, Pose(0, 0, 0), 4), GoTo)
        commands = [
            policy.decide(
                told(Pose(x_m, 0), ear(Pose(x_m, 0), (8, 0), 6, heard=False), DriveState.BUSY, 0.26)
            )
            for x_m in (0.5, 1.0, 1.6)
        ]
        assert [command == Listen() for command in commands] == [False, False, True]


class TestSeek:
    def test_silence_ends_it_with_the_robot_unmoved(self, world, ear):
        result, path_m = walk(
            world(), Pose(1, 3), lambda pose, time_s: ear(pose, (7, 3), time_s, heard=False)
        )
        assert (result.ending, result.source) == (Ending.NOTHING_HEARD, None)
        assert (path_m == (1, 3)).all()

    def test_the_time_limit_ends_it_with_the_best_guess(self, world, ear):
        result, path_m = walk(
            world(), Pose(1, 3), lambda pose, time_s: ear(pose, (9, 3), time_s), time_limit_s=7
        )
        assert result.ending is Ending.TIMED_OUT
        assert len(path_m) == 29
        assert result.source.xy_m[0] > 5

    def test_a_sound_behind_a_sealed_wall_is_unreachable(self, world, ear):
        result, _ = walk(world((3, 3.1, 0, 6)), Pose(1, 3), lambda pose, time_s: ear(pose, (6, 3), time_s))
        assert result.ending is Ending.UNREACHABLE

    def test_a_cancel_is_final(self, ear):
        seek, pose = Seek(make_policy("afp")), Pose(0, 0)
        seek.step(told(pose, ear(pose, (5, 0))))
        assert seek.phase is Phase.DRIVING
        seek.cancel()
        assert seek.step(told(pose, ear(pose, (0, 0.1)))).ending is Ending.CANCELLED
        assert (seek.phase, seek.goal) == (Phase.ENDED, None)


def test_spin_hears_all_round_without_driving(world, ear):
    yaws_deg = []

    def listen(pose, time_s):
        yaws_deg.append(round(math.degrees(pose.yaw_rad)) % 360)
        return ear(pose, (8, 3), time_s)

    result, path_m = walk(world(), Pose(3, 3), listen, "spin")
    assert "complete" in result.reason and not np.ptp(path_m, axis=0).any()
    assert min(yaws_deg.count(yaw_deg) for yaw_deg in range(0, 360, 10)) >= 4


@pytest.mark.parametrize(
    ("name", "message"),
    [("apf", "Choose soundseek, afp"), ("nowhere:X", "cannot load"), ("math:pi", "subclass")],
)
def test_a_wrong_policy_name_is_explained(name, message):
    with pytest.raises(InputError, match=message):
        make_policy(name)
