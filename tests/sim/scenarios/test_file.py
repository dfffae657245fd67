import json
import math

import numpy as np
import pytest
import soundfile
import yaml

from soundseek.errors import InputError
from soundseek_sim.benchmarks.navigation.fingerprints import fingerprint
from soundseek_sim.scenarios.file import load_scenario

PHONE = {"sound": "phone", "xyz_m": [3, 3, 1]}
TYPED = """\
version: 1
map: flat.json
head: 3dio
robot: {x_m: 1.2, y_m: 0.8, yaw_deg: 90}
room_tone_db: 40
time_limit_s: 240
furniture:
  - {x_m: [7.0, 8.7], y_m: [1.0, 1.45], height_m: 0.25, person: true}
sources:
  - {sound: sounds/ring.wav, xyz_m: [4, 3, 0.8], level_db: 70, on_s: [[20, 22], [26, 28]], wanted: true}
  - {sound: shout, xyz_m: [7.2, 1.2, 0.3], level_db: 78, on_s: [[90, 93]], answers: true}
goal: {at_s: 23, for: phone, ask: false}
"""


@pytest.fixture
def typed(tmp_path, flat):
    (tmp_path / "sounds").mkdir()
    soundfile.write(tmp_path / "sounds/ring.wav", np.sin(np.arange(44100) * math.tau * 440 / 44100), 44100)

    def load(data, suffix=".yaml"):
        (tmp_path / f"home{suffix}").write_bytes(data if isinstance(data, bytes) else data.encode())
        return load_scenario(tmp_path / f"home{suffix}")

    return load


def test_a_file_says_what_it_seems_to(typed):
    scenario = typed(TYPED)
    ring, shout = scenario.sources
    assert scenario.start == pytest.approx((1.2, 0.8, math.pi / 2))
    assert (ring.name, ring.level_db, ring.on_s, ring.wanted) == ("ring", 70, ((20, 22), (26, 28)), True)
    assert np.abs(np.fft.rfft(ring.sound)).argmax() == 440
    assert (shout.answers, shout.wanted, scenario.goal.labels, scenario.goal.at_s) == (
        True,
        False,
        ("phone",),
        23,
    )
    assert scenario.scene.top_m[scenario.scene.grid.cells_of([(8, 1.2), (8, 1.6)])].tolist() == [0.25, 0]


@pytest.mark.parametrize(
    ("data", "suffix"),
    [
        (TYPED.replace("\n", "\r\n").encode("utf-8-sig"), ".yaml"),
        (TYPED.encode("utf-16"), ".YML"),
        (TYPED.replace("sounds/", "sounds\\").replace("240", "2.4e2").replace("70,", '"70",'), ".yaml"),
        (
            TYPED.replace("[[20, 22], [26, 28]]", "[[26, 28], [20, 22]]").replace("[[90, 93]]", "[90, 93]"),
            ".yaml",
        ),
        (json.dumps(yaml.safe_load(TYPED), indent="\t").encode("utf-8-sig"), ".json"),
    ],
)
def test_a_file_as_people_save_it_is_the_same_scenario(typed, data, suffix):
    assert fingerprint(typed(data, suffix)) == fingerprint(typed(TYPED))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (
            "level_db: 70",
            "levl_db: 70",
            "sources, number 1: there is no key 'levl_db'. Did you mean level_db",
        ),
        ("room_tone_db: 40", "room_tone_db: 40\nroom_tone_db: 50", "room_tone_db is given twice"),
        ("room_tone_db: 40", "room_tone_db:", "has no value"),
        ("x_m: 1.2", "x_m: 1,2", "decimal comma"),
        (
            "[4, 3, 0.8]",
            "[5.1, 2, 0.8]",
            r"sources, number 1: the source at \(5.1, 2, 0.8\): it is in a wall",
        ),
        ("[4, 3, 0.8]", "[14, 3, 0.8]", "outside it"),
        ("[4, 3, 0.8]", "[4, 3, 80]", "between the floor and the ceiling"),
        ("[4, 3, 0.8]", "[4, 3]", "a list of 3 numbers"),
        ("level_db: 70", "level_db: -20", "from 0 to 130"),
        ("level_db: 70", "level_db: .nan", "from 0 to 130"),
        ("[26, 28]", "[21, 28]", "overlap"),
        ("[26, 28]", "[28, 26]", "must end after"),
        ("wanted: true", "wanted: 1", "true or false"),
        ("ring.wav", "rign.wav", "rign.wav: no such file"),
        ("sounds/ring.wav", "flat.json", "cannot read it as audio"),
        ("map: flat.json", "map: lost.json", "lost.json: no such file"),
        ("x_m: 1.2", "x_m: 5.1", "robot: it has no room"),
        ("[7.0, 8.7]", "[17.0, 18.7]", "furniture, number 1: it is in a wall"),
        ("version: 1", "version: 2", "reads version 1"),
        ("version: 1", "", "needs the key version"),
        ("at_s: 23", "at_s: 300", "ends the episode before"),
        (", on_s: [[90, 93]]", "", "needs on_s"),
        ("answers: true", "walks: {to_m: [12, 1]}", "no way"),
        ("answers: true", "rides: true", "robot's frame"),
        ("goal: {", "goal: [", "cannot read it as YAML"),
    ],
)
def test_a_slip_is_named_with_its_file(typed, old, new, words):
    assert old in TYPED
    with pytest.raises(InputError, match=f"home.yaml: .*{words}"):
        typed(TYPED.replace(old, new))


def test_only_the_version_and_the_sources_are_needed(typed):
    scenario = typed(yaml.safe_dump({"version": 1, "sources": [PHONE]}))
    assert scenario.sources[0].wanted and math.dist(scenario.start[:2], (3, 3)) >= 2.9


def test_too_many_sources_are_refused(write_scenario):
    with pytest.raises(InputError, match="the limit is 64"):
        load_scenario(write_scenario(*[PHONE] * 65))
