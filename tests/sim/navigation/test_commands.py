import json
import math
import subprocess
import sys
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
import shapely
import soundfile
from PIL import Image

from soundseek.geometry import Pose
from soundseek.hearing.features import RATE_HZ
from soundseek.hearing.weights_file import load_weights
from soundseek.orders import Ending, Stop
from soundseek.policies import Policy
from soundseek_sim.acoustics import Source, trace
from soundseek_sim.heads import parametric_head
from soundseek_sim.materials import Finish, material
from soundseek_sim.scenes.plan import raise_plan

BENCH = ("bench", "navigation", "--workers", 1)


class Quitter(Policy):
    def decide(self, observation):
        return Stop(Ending.ARRIVED, "it is surely here")


QUITTER = f"{__name__}:Quitter"
MINE = """
from soundseek.orders import Ending, Stop
from soundseek.policies import Policy

class Mine(Policy):
    def decide(self, observation):
        return Stop(Ending.{}, "so it says")
"""


@pytest.fixture
def room(tmp_path):
    """A ROS map of one room, 4.5 x 2.5 m."""
    Image.fromarray(np.pad(np.full((50, 90), 254, np.uint8), 2)).save(tmp_path / "room.png")
    file = tmp_path / "room $x^$.yaml"
    file.write_text("{image: room.png, resolution: 0.05, origin: [0, 0, 0], negate: 0, free_thresh: 0.196}")
    return file


def test_the_demo_reaches_a_phone_in_another_room(command, tmp_path):
    (tmp_path / "demo-1.png").write_text("an earlier run")
    status, [result], said = command("demo", "--out", tmp_path)
    assert (status, result["arrived"]) == (0, True)
    assert result["distance_m"] < 1 and result["path_m"] > 4
    assert "out of sight" in said and "driving" in said
    with Image.open(result["picture"]) as picture:
        assert np.asarray(picture).std() > 10
    assert (tmp_path / "demo-1.png").read_text() == "an earlier run"


def test_a_filmed_demo_arrives_at_a_stretchs_speed_with_sound(command, room, tmp_path):
    _, [result], _ = command("demo", "--map", room, "--video", "--out", tmp_path)
    assert result["arrived"]
    frames = imageio_ffmpeg.read_frames(result["video"])
    film = next(frames)
    frames.close()
    assert film["audio_codec"] == "aac"
    assert film["duration"] > result["path_m"] / 0.26


def test_a_false_claim_is_no_arrival(command, room, tmp_path):
    _, [result], _ = command("demo", "--map", room, "--policy", QUITTER, "--out", tmp_path)
    assert (result["ending"], result["arrived"]) == ("arrived", False)


def test_stored_episodes_score_the_same_again(command, room, tmp_path):
    out = tmp_path / "out"
    _, lines, _ = command(
        *BENCH, "--map", room, "--episodes", 2, "--agent", "soundseek", "direction", "--out", out
    )
    assert [line["agent"] for line in lines] == ["soundseek", "direction"]
    for line in lines:
        spl = []
        for file in (out / line["agent"]).glob("*.json"):
            record = json.loads(file.read_text())
            path_m, source_m = np.array(record["poses"])[:, :2], record["source_m"][:2]
            # In one convex room, the way is a straight line.
            shortest_m = math.dist(path_m[0], source_m)
            driven_m = np.linalg.norm(np.diff(path_m, axis=0), axis=1).sum()
            success = record["ending"] == "arrived" and math.dist(path_m[-1], source_m) < 1
            spl.append(success * shortest_m / max(shortest_m, driven_m))
        assert len(spl) == line["episodes"] == 2
        assert line["spl"] == pytest.approx(np.mean(spl), abs=0.02)
    assert lines[0]["success"] == 1


def test_a_run_resumes_and_extends_to_the_same_result(command, tmp_path):
    quitter = (*BENCH, "--agent", QUITTER, "--episodes")
    command(*quitter, 2, "--out", tmp_path / "a", "--pictures")
    first, second = sorted((tmp_path / "a").glob("*/*.json"))
    assert first.with_suffix(".png").exists()
    written = first.stat().st_mtime_ns
    second.unlink()
    _, [resumed], _ = command(*quitter, 3, "--out", tmp_path / "a")
    command(*quitter, 3, "--out", tmp_path / "b")
    assert first.stat().st_mtime_ns == written
    assert resumed["failures"] == {"wrong_place": 3}
    a, b = (
        [
            json.loads(file.read_text()) | {"decisions_ms": None}
            for file in sorted((tmp_path / name).glob("*/*.json"))
        ]
        for name in "ab"
    )
    assert a == b


def test_an_edited_policy_does_not_resume_its_old_run(command, room, tmp_path):
    failures = []
    for ending in ("ARRIVED", "UNREACHABLE"):
        (tmp_path / "mine.py").write_text(MINE.format(ending))
        words = (*BENCH, "--json", "--map", room, "--episodes", 1, "--out", "out", "--agent", "mine.py:Mine")
        output = subprocess.check_output([sys.executable, "-m", "soundseek", *map(str, words)], cwd=tmp_path)
        failures.append(json.loads(output)["failures"])
    assert failures == [{"wrong_place": 1}, {"unreachable": 1}]


def test_ppo_resumes_its_training_and_then_runs(command, room, tmp_path, monkeypatch):
    monkeypatch.setattr("soundseek_sim.navigation.ppo._ENVIRONMENTS", 2)
    monkeypatch.setattr("soundseek_sim.navigation.rollout.MAX_STEPS", 20)
    file = tmp_path / "ppo.safetensors"
    assert command("train-ppo", "--out", file, "--steps", 256)[1][0]["steps"] == 256
    first = load_weights(file).arrays["action_net.weight"]
    assert command("train-ppo", "--out", file, "--steps", 257)[1][0]["steps"] == 512
    # A second round moves the weights a little. New ones would be unrelated.
    assert 0.5 < np.corrcoef(first.ravel(), load_weights(file).arrays["action_net.weight"].ravel())[0, 1] < 1
    status, [line], _ = command(*BENCH, "--map", room, "--episodes", 1, "--agent", f"ppo={file}")
    assert (status, line["episodes"], line["success"]) == (0, 1, 0)
    before = room.read_bytes()
    assert command("train-ppo", "--out", room, "--steps", 1)[0] == 2 and room.read_bytes() == before


def test_another_runs_folder_is_left_alone(command, tmp_path):
    quitter = (*BENCH, "--agent", QUITTER, "--episodes", 1, "--out", tmp_path)
    command(*quitter)
    status, lines, said = command(*quitter, "--seed", 1)
    assert (status, lines) == (2, [])
    assert "another seed" in said
    next(tmp_path.glob("*/*.json")).write_text("{")
    assert "00000.json: it is damaged" in command(*quitter)[2]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("demo", "--map", "lost.yaml"), "lost.yaml: no such file"),
        (("demo", "--sound", "silence.wav"), "silence.wav: it is silent"),
        ((*BENCH, "--agent", "apf"), "apf: no such"),
        ((*BENCH, "--hrtf", "lost.sofa"), "lost.sofa"),
        ((*BENCH, "--sounds", "."), "silence.wav: it is silent"),
        ((*BENCH, "--sensors", "map", "--drift", 0.1), "--drift"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(command, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    soundfile.write("silence.wav", np.zeros(8000), 8000)
    status, lines, said = command(*words, "--out", "out")
    assert (status, lines) == (2, [])
    assert message in said
    assert not Path("out").exists()


def test_far_responses_bring_no_arrival(command, tmp_path):
    """Responses of a head in the open, 2 and 3 m from the source."""
    head, rows = parametric_head(), ["file,room,azimuth_deg,distance_m"]
    foam = material("foam", [1.0], [0.0])
    scene = raise_plan("open", shapely.box(-5, -5, 5, 5), finish=Finish(foam, foam, (foam,)))
    acoustics = trace(scene, Source(0, 0, 1.25))
    for distance_m, azimuth_deg in [(3, 0), *((2, azimuth_deg) for azimuth_deg in range(-90, 91, 10))]:
        response = acoustics.response(Pose(-distance_m, 0, -math.radians(azimuth_deg)), head)
        soundfile.write(tmp_path / f"{len(rows)}.wav", response.T, RATE_HZ, "FLOAT")
        rows.append(f"{len(rows)}.wav,open,{azimuth_deg},{distance_m}")
    (tmp_path / "index.csv").write_text("\n".join(rows))
    _, [turning, approach], _ = command("bench", "stopping", tmp_path)
    assert (turning["arrivals"], turning["facing_within_30_deg"]) == (0, 1)
    assert approach["arrivals_by_distance_m"] == {"3": 0, "2": 0}
    _, [turning, approach], _ = command("bench", "stopping", tmp_path, "--policy", QUITTER)
    assert (turning["arrivals"], approach["arrivals_by_distance_m"]["3"]) == (1, 1)
