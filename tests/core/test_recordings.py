import numpy as np
import pytest
from PIL import Image
from spherical_head import binaural, lateral_deg

from soundseek.cli import main
from soundseek.recordings import hear_file


@pytest.mark.parametrize(
    ("name", "rate_hz", "options"),
    [("a.wav", 8000, {}), ("a.WAV", 192000, {"subtype": "PCM_24"}), ("a.wav", 44100, {"subtype": "FLOAT"}),
     ("é $x^$.flac", 48000, {}), ("a.ogg", 44100, {}), ("a.mp3", 48000, {})],
)  # fmt: skip
def test_locate_reads_each_format(run, save, name, rate_hz, options):
    path = save(name, binaural(-30, rate_hz, 2.5), rate_hz, **options)
    status, [line], _ = run("locate", path)
    assert (status, line["file"], line["heard"]) == (0, str(path), True)
    assert lateral_deg(line["azimuth_deg"], line["elevation_deg"]) == pytest.approx(-30, abs=7)
    assert 0 < line["confidence"] <= 1


def test_silence_has_no_angles(run, save):
    status, [line], _ = run("locate", save("a.wav", np.zeros((2, 100000))))
    assert status == 0
    assert (line["heard"], line["azimuth_deg"], line["elevation_deg"]) == (False, None, None)


@pytest.mark.parametrize(("before", "after"), [(1000, 0), (30000, 500000), (191999, 3000), (400000, 200000)])
def test_padding_changes_nothing(save, before, after):
    samples = binaural(25, seconds=1.4)
    clean = hear_file(save("a.wav", samples, subtype="FLOAT"))
    padded = hear_file(save("b.wav", np.pad(samples, [(0, 0), (before, after)]), subtype="FLOAT"))
    assert padded.field_db == pytest.approx(clean.field_db, abs=1e-3)


@pytest.mark.parametrize(("start_s", "seconds"), [(0, 0.3), (7.85, 0.4), (19.6, 0.4)])
def test_short_sound_is_found_anywhere_in_a_long_hiss(save, start_s, seconds):
    samples = 3e-4 * np.random.default_rng(1).standard_normal((2, 20 * 48000))
    sound = binaural(40, seconds=seconds)
    samples[:, round(start_s * 48000) :][:, : sound.shape[1]] += sound
    estimate = hear_file(save("a.wav", samples))
    assert lateral_deg(*np.degrees([estimate.azimuth_rad, estimate.elevation_rad])) == pytest.approx(
        40, abs=7
    )


def test_bad_files_are_named_and_the_rest_are_answered(run, save, tmp_path):
    sound = binaural(20)
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.mp3").write_text("hello")
    cut = save("cut.flac", binaural(20, seconds=3))
    cut.write_bytes(cut.read_bytes()[:50000])
    causes = {
        save("mono.wav", sound[0]): "mono",
        save("twin.wav", sound[[0, 0]]): "identical",
        save("dead.wav", sound * [[1], [0]]): "right channel is dead",
        save("four.wav", np.vstack([sound, sound])): "--channels",
        save("none.wav", sound[:, :0]): "no samples",
        save("blip.wav", sound[:, :100]): "too short",
        save("slow.wav", sound, 4000): "sample rate",
        save("nan.wav", np.where(np.arange(48000) == 24000, np.nan, sound), subtype="FLOAT"): "at 0.50 s",
        cut: "cut off",
        tmp_path / "empty.wav": "empty",
        tmp_path / "text.mp3": "cannot read",
        tmp_path / "missing.wav": "no such file",
        tmp_path: "folder",
    }
    status, lines, messages = run("locate", *causes, save("good.wav", sound))
    assert (status, [line["heard"] for line in lines]) == (2, [True])
    for (path, cause), message in zip(causes.items(), messages.splitlines(), strict=True):
        assert f"{path}: " in message
        assert cause in message


def test_channels_picks_the_ears(run, save):
    sound = binaural(30)
    _, [clean], _ = run("locate", save("a.wav", sound))
    _, [picked], _ = run("locate", save("b.wav", np.vstack([sound[::-1], 0 * sound])), "--channels", 2, 1)
    assert picked["azimuth_deg"] == clean["azimuth_deg"]


def test_field_s_peak_is_its_largest_cell(run, save):
    _, [line], _ = run("field", save("a.wav", binaural(60)))
    i, j = np.unravel_index(np.argmax(line["field"]), (9, 9))
    assert line["peak_xy_m"] == [(i - 4) * 0.5, (j - 4) * 0.5]
    assert j > 4


def test_depth_counts_and_reads_the_same_in_millimetres_and_metres(run, save, tmp_path):
    path, depth_mm = (
        save("a.wav", binaural(10)),
        np.tile(np.linspace(600, 3000, 160), (120, 1)).astype(np.uint16),
    )
    Image.fromarray(depth_mm).save(tmp_path / "mm.png")
    Image.fromarray(depth_mm / np.float32(1000)).save(tmp_path / "m.tiff")
    np.save(tmp_path / "m.npy", depth_mm[..., None] / 1000)
    fields = [
        run("field", path, "--depth", tmp_path / name)[1][0]["field"]
        for name in ("mm.png", "m.tiff", "m.npy")
    ]
    assert np.ptp(fields, axis=0).max() < 0.01
    assert np.abs(np.subtract(fields[0], run("field", path)[1][0]["field"])).max() > 0.1

    np.save(tmp_path / "wrong.npy", depth_mm.astype(float))
    Image.new("RGB", (9, 9)).save(tmp_path / "colour.png")
    for name, cause in (
        ("wrong.npy", "must be metres"),
        ("colour.png", "not a depth image"),
        ("a.wav", "cannot read"),
    ):
        status, lines, message = run("field", path, "--depth", tmp_path / name)
        assert (status, lines) == (2, [])
        assert cause in message


@pytest.mark.parametrize("command", ["locate", "field"])
def test_plot_draws_and_never_over_a_recording(run, save, tmp_path, command):
    files = save(r"$\bad$.wav", binaural(60)), save("quiet.wav", np.zeros((2, 9000)))
    assert run(command, *files, "--plot", tmp_path / "out.png")[0] == 0
    assert np.asarray(Image.open(tmp_path / "out.png")).std() > 10
    before = files[0].read_bytes()
    with pytest.raises(SystemExit, match="2"):
        main([command, "--plot", *map(str, files)])
    assert files[0].read_bytes() == before


def test_other_files_are_not_weights(run, save):
    path = save("a.wav", binaural(10))
    status, _, message = run("locate", path, "--weights", path)
    assert status == 2
    assert "not weights" in message
