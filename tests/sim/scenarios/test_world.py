import gc
import math
import weakref

import numpy as np
import pytest
import soundfile

from soundseek.geometry import Pose
from soundseek.hearing.features import RATE_HZ
from soundseek_sim.household_sounds import MAKERS, household_sound
from soundseek_sim.robot import SimulatedRobot
from soundseek_sim.scenarios.file import load_scenario
from soundseek_sim.scenarios.world import World

BLOCK = RATE_HZ // 4
START = Pose(1.0, 1.0)


@pytest.fixture
def world(write_scenario):
    return lambda *sources, **keys: World(
        load_scenario(write_scenario(*sources, **{"room_tone_db": 0} | keys))
    )


def spl(audio):
    return 10 * math.log10(np.mean(audio**2)) + 96


def listen(world, seconds, pose=START):
    return np.hstack([world.advance(pose, BLOCK) for _ in range(round(4 * seconds))])


def test_levels_are_spl_at_1_m_while_the_source_sounds(world, tmp_path):
    """A tone in the third of the head's bins, a quarter of a metre ahead, and far from any wall."""
    soundfile.write(tmp_path / "low.wav", np.sin(math.tau * 250 * np.arange(8000) / 8000), 8000)
    (tmp_path / "hall.json").write_text('{"verts": [[-9, -9], [9, -9], [9, 9], [-9, 9]]}')
    own = world(
        {"sound": "low.wav", "xyz_m": [1.25, 1, 1.25], "level_db": 60, "on_s": [[1, 2]]},
        map="hall.json",
        room_tone_db=30,
    )
    before, during, _, after = np.split(listen(own, 4), 4, axis=1)
    ahead = np.abs(own.scenario.head.spectra[own.scenario.head.nearest(np.zeros(1), np.zeros(1)), 2]).mean()
    assert spl(during) == pytest.approx(60 + 20 * math.log10(ahead / 0.25), abs=1.5)
    assert spl(before) == pytest.approx(30, abs=1.5) and spl(after) == pytest.approx(30, abs=1.5)


def test_a_source_is_louder_the_way_it_faces(world):
    toward, away = (
        spl(listen(world({"sound": "water", "xyz_m": [1.5, 1, 1.25], "facing_deg": way}), 1))
        for way in (180, 0)
    )
    assert toward > away + 4


def test_a_source_in_a_box_is_the_boxs_own_sound(world):
    fridge, box = (
        {"sound": "fridge", "xyz_m": [3, 1, 0.4]},
        {"x_m": [2.7, 3.3], "y_m": [0.7, 1.3], "height_m": 1.8},
    )
    assert spl(listen(world(fridge, furniture=[box]), 1)) == pytest.approx(
        spl(listen(world(fridge), 1)), abs=0.1
    )


def test_a_rider_turns_with_the_ears(world):
    own = world({"sound": "water", "xyz_m": [0, 0.25, 1.2], "rides": True})
    left, right = listen(own, 1, Pose(3.0, 3.0, math.pi))
    assert spl(left) > spl(right) + 6
    assert own.places[0][:2] == pytest.approx((3, 2.75))


def test_a_walker_takes_the_door_at_their_speed_and_is_heard_from_there(world):
    own = world(
        {"sound": "water", "xyz_m": [7, 1, 1.5], "walks": {"to_m": [3, 1], "speed_m_s": 1, "at_s": 1}}
    )
    far, path_m = listen(own, 1), [own.places[0][:2]]
    for _ in range(36):
        near = listen(own, 0.25)
        path_m.append(own.places[0][:2])
    legs_m = np.linalg.norm(np.diff(path_m, axis=0), axis=1)
    assert path_m[0] == (7, 1) and path_m[-1] == pytest.approx((3, 1))
    assert legs_m[:8] == pytest.approx(0.25, abs=0.02) and max(y_m for _, y_m in path_m) > 3.7
    assert spl(near) > spl(far) + 8


def test_a_walker_waits_for_the_robot(world):
    own = world({"sound": "speech", "xyz_m": [3, 1, 1.5], "on_s": [[99, 100]], "walks": {"to_m": [0.5, 1]}})
    listen(own, 8)
    assert own.people[0].gap_m(START.xy_m) == pytest.approx(0.76, abs=0.07)


def test_a_person_is_a_body_to_the_sensors_and_the_base(world):
    robot = SimulatedRobot.in_world(world({"sound": "speech", "xyz_m": [2, 1, 1.5], "person": True}))
    assert robot.scan(np.array([0, math.pi])) == pytest.approx([0.78, 1], abs=0.01)
    assert robot.depth().depth_m[64, 64] == pytest.approx(0.78, abs=0.01)
    robot.command(0.26, 0)
    for _ in range(100):
        robot.drive(0.05)
    assert (robot.collisions, robot.pose.x_m) == (1, pytest.approx(2 - 0.44, abs=0.03))


@pytest.mark.parametrize(("room_tone_db", "answered"), [(30, True), (66, False)])
def test_a_source_answers_a_question_that_it_can_hear(world, room_tone_db, answered):
    own = world(
        {"sound": "shout", "xyz_m": [9, 1, 0.3], "on_s": [[0, 1]], "answers": True}, room_tone_db=room_tone_db
    )
    listen(own, 2)
    own.ask(START)
    question, times_s = listen(own, 1), []
    for _ in range(20):
        listen(own, 0.25)
        times_s += [own.time_s] * own.sounding[0]
    assert spl(question) > 72
    assert len(times_s) == 4 * answered and all(3.2 + 1 <= time_s <= 3.2 + 2 + 1 for time_s in times_s)


def test_motors_sound_only_while_they_turn_and_depth_is_as_noisy_as_stated(world):
    robot = SimulatedRobot.in_world(world(robot={"x_m": 3, "y_m": 2, "motor_db": 50, "depth_noise": 0.02}))
    wall_m = robot.depth().depth_m[40:90, 40:90]
    assert (wall_m == 0).mean() == pytest.approx(0.02, abs=0.01)
    assert (wall_m[wall_m > 0].mean(), wall_m[wall_m > 0].std()) == pytest.approx((2, 0.04), abs=0.005)
    levels_db = []
    for speed_m_s in (0, 0.26, 0):
        robot.command(speed_m_s, 0)
        levels_db.append([spl(robot.advance(BLOCK)) for _ in range(12)][-1])
    assert levels_db[1] == pytest.approx(50, abs=1.5) and max(levels_db[::2]) < 10


def test_each_household_sound_has_variants_and_the_alarm_is_a_smoke_alarms():
    for kind in MAKERS:
        first, second = household_sound(f"{kind}-1"), household_sound(f"{kind}-2")
        assert np.isfinite(first).all() and first.std() > 0 and not np.array_equal(first, second)
    alarm = household_sound("alarm")
    assert 2900 <= np.abs(np.fft.rfft(alarm)).argmax() / 4 <= 3400
    assert [half.any() for half in np.split(alarm, 8)] == [True, False] * 3 + [False] * 2


def test_a_scenarios_traces_go_with_it(world):
    gc.disable()
    try:
        own = world({"sound": "water", "xyz_m": [3, 1, 1]})
        listen(own, 0.5)
        traced = weakref.ref(own.scenario.acoustics(own.places[0]))
        del own
        assert traced() is None
    finally:
        gc.enable()
