import json

import numpy as np
import pytest
import soundfile

from soundseek.errors import InputError
from soundseek_sim.benchmarks.navigation.fingerprints import fingerprint
from soundseek_sim.episodes import open_floor
from soundseek_sim.scenarios.file import load_scenario
from soundseek_sim.scenarios.selection import SUITES
from soundseek_sim.scenarios.series import Series, select
from soundseek_sim.scenarios.verdict import Trail, judge


def at_the_start(scenario):
    return judge(
        Trail(scenario, [scenario.start], [tuple(source.place for source in scenario.sources)]), False
    )


def test_homes_are_furnished_varied_and_half_need_a_detour():
    series = Series(select(suite="home", split="validation"))
    homes = [series.scenario(index) for index in range(18)]
    starts = [at_the_start(home) for home in homes]
    assert all(3 <= start["shortest_m"] <= 20 for start in starts)
    assert all(start["detour"] >= 1.29 for start in starts[::2])
    assert {len(home.sources) for home in homes} == {1, 2, 3, 4}
    for home in homes:
        wanted = home.sources[0]
        assert wanted.wanted and wanted.on_s[0][0] < home.goal.at_s and 30 <= home.room_tone_db <= 50
        under = [box for box in home.boxes if box.is_under(wanted.place)]
        assert {
            "phone": [box.person for box in under] == [False],
            "shout": [box.person for box in under] == [True],
            "alarm": wanted.place.z_m > home.scene.ceiling_m - 0.1,
        }[wanted.name]
        # The furniture takes floor, but shuts off no room.
        passable = home.scene.clearance_m >= 0.325
        assert (open_floor(home.building) & passable & ~open_floor(home.scene)).sum() * 0.05**2 < 1


@pytest.mark.parametrize("suite", SUITES)
def test_a_written_suite_is_the_suite(command, flat, tmp_path, suite):
    options = ("--suite", suite, "--map", flat, "--episodes", 2, "--out", tmp_path / "out")
    _, lines, _ = command("scenarios", *options)
    series = Series(select(suite=suite, maps=flat))
    written = [load_scenario(line["file"]) for line in lines]
    assert [fingerprint(own) for own in written] == [
        fingerprint(series.scenario(index)) for index in range(2)
    ]
    wanted, goal = written[0].sources[0], written[0].goal
    assert {
        "home": not goal.labels,
        "named": goal.labels == (wanted.name,) and written[0].sources[1].name in ("alarm", "shout"),
        "brief": np.diff(wanted.on_s).tolist() == [[pytest.approx(3)]] and wanted.answers,
        "moving": wanted.person and wanted.walk,
        "idle": goal.watch and wanted.on_s[0][0] >= 290 and len(written[0].sources) == 5,
    }[suite]
    assert command("scenarios", *options)[0] == 2


def test_the_splits_share_no_building_and_no_sound():
    first, second = (
        Series(select(suite="home", split=split)).document(0) for split in ("validation", "test")
    )
    assert first["map"] != second["map"] and first["sources"][0]["sound"] != second["sources"][0]["sound"]


def test_recordings_play_the_kinds_that_they_are_named_for(tmp_path):
    (tmp_path / "phone").mkdir()
    soundfile.write(tmp_path / "phone/mine.wav", np.sin(np.arange(8000)), 8000)
    assert (
        Series(select(suite="home", sounds=tmp_path)).document(0)["sources"][0]["sound"].endswith("mine.wav")
    )
    soundfile.write(tmp_path / "what.wav", np.sin(np.arange(8000)), 8000)
    with pytest.raises(InputError, match=r"what\.wav: .* what kind"):
        Series(select(suite="home", sounds=tmp_path)).check()


def test_no_episode_leads_through_a_door_that_is_too_narrow(flat):
    flat.write_text(flat.read_text().replace("3.5", "3.95"))  # 0.55 m: the base fits, with nothing to spare
    series = Series(select(suite="moving", maps=flat))
    assert all(
        (own.start.x_m < 5) == (own.sources[0].place.x_m < 5) for own in map(series.scenario, range(4))
    )


def test_a_map_that_is_too_small_gives_way_to_the_next(flat, tmp_path):
    (cupboard := tmp_path / "cupboard.json").write_text('{"verts": [[0, 0], [2, 0], [2, 2], [0, 2]]}')
    assert Series(select(suite="home", maps=[cupboard, flat])).scenario(0).scene.name == str(flat)
    with pytest.raises(InputError, match=r"cupboard\.json: it is too small"):
        Series(select(suite="home", maps=cupboard)).scenario(0)


def test_no_walker_is_sent_behind_a_wall_that_is_too_long_to_plan_round(tmp_path):
    corners = [(0, 0), (21, 0), (21, 4.2), (0, 4.2), (0, 2.2), (19, 2.2), (19, 2), (0, 2)]
    (tmp_path / "hairpin.json").write_text(json.dumps({"verts": corners}))
    series = Series(select(suite="moving", maps=tmp_path / "hairpin.json"))
    assert all(series.scenario(index).sources[0].walk for index in (1, 3, 5, 7))
