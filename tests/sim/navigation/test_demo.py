import imageio_ffmpeg
import numpy as np
import pytest
import soundfile
from PIL import Image
from simple_policies import QUITTER, STANDER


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


def test_a_scenario_can_be_watched_and_heard(command, write_scenario, tmp_path):
    tv = {"sound": "tv", "name": "$^ TV", "xyz_m": [9, 1, 1], "level_db": 40}
    phone = {"sound": "phone", "xyz_m": [1, 3, 1.25], "on_s": [[2, 4]], "wanted": True}
    file = write_scenario(tv, phone, goal={"at_s": 4}, time_limit_s=5)
    status, [result], _ = command(
        "demo", "--scenario", file, "--policy", STANDER, "--audio", "--video", "--out", tmp_path
    )
    assert (status, result["arrived"], result["ending"]) == (0, False, "timed_out")
    audio, rate_hz = soundfile.read(result["audio"])
    assert audio.shape == (5 * rate_hz, 2)
    assert audio[2 * rate_hz : 3 * rate_hz].std() > 10 * audio[: 2 * rate_hz].std()
    _, [located], _ = command("locate", result["audio"])
    assert located["azimuth_deg"] == pytest.approx(90, abs=20)
    with Image.open(result["picture"]) as picture:
        colours = {colour for _, colour in picture.convert("RGB").getcolors(10**6)}
    assert {(214, 39, 40), (44, 160, 44)} <= colours  # the wanted source, and the other
