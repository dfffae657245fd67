import numpy as np
import pytest
from spherical_head import binaural

from soundseek.calibration.gap import GRID_POINTS_M, Trial, load_trials
from soundseek.errors import InputError
from soundseek.hearing.bands import BandErrors


def test_misses_are_the_peak_s_angle_and_distance():
    field_db = np.zeros((9, 9))
    field_db[7, 7] = 1
    assert Trial("", None, 0, np.array([1.5, 0])).misses(field_db) == pytest.approx((np.pi / 4, 1.5))
    field_db[8, 8] = 2
    assert Trial("", None, 0, np.array([1.5, 1.5]), on_grid=True).misses(field_db) == (0, 0)


@pytest.mark.parametrize(
    "text",
    [
        "file,azimuth_deg,distance_m\na.wav,-36.9,2.5\n",
        "\ufeffKitchen;;\r\n\r\nFile; Azimuth_deg;distance_m;\r\n.\\a.wav;\N{MINUS SIGN}36,9;2,5;\r\n;;;\r\n",
        'distance_m\tnote\tfile\tazimuth_deg\n2.5\t"a, b"\ta.wav\t323.1',
    ],
)
def test_index_reads_as_spreadsheets_save_it(save, tmp_path, text):
    save("a.wav", binaural(-37))
    (tmp_path / "index.csv").write_bytes(text.encode())
    assert load_trials(tmp_path)[0].peak_xy_m.tolist() == [2, -1.5]


@pytest.mark.parametrize(
    ("row", "cause"),
    [("a.wav,left,2", "line 2: azimuth_deg"), ("a.wav,30,1,5", "decimal comma"), ("b.wav,3,1", "no such")],
)
def test_bad_index_is_named(save, tmp_path, row, cause):
    save("a.wav", binaural(-37))
    (tmp_path / "index.csv").write_text(f"file,azimuth_deg,distance_m\n{row}\n")
    with pytest.raises(InputError, match=cause):
        load_trials(tmp_path)


def test_gap_takes_the_ears_from_four_channels(run, save, tmp_path):
    save("two/a.wav", binaural(-37))
    save("four/a.wav", np.vstack([binaural(60), binaural(-37)]))
    errors_m = []
    for name, options in (("two", ()), ("four", ("--channels", 3, 4))):
        (tmp_path / name / "index.csv").write_text("file,azimuth_deg,distance_m\na.wav,-37,2.5")
        errors_m.append(
            run("gap", tmp_path / name, "--out", tmp_path / f"{name}.json", *options)[1][0]["errors_m"]
        )
    assert errors_m[0] == errors_m[1]


def test_gap_measures_a_grid_and_writes_what_hearing_loads(run, save, tmp_path):
    rows = ["file,position,x_m,y_m"]
    for number, (x_m, y_m) in enumerate(GRID_POINTS_M):
        save(f"grid/{number}.wav", binaural(90, 8000) / np.hypot(x_m, y_m - 2), 8000)
        rows.append(f"{number}.wav,left,{x_m},{y_m}")
    (tmp_path / "grid/index.csv").write_text("\n".join(rows))
    assert load_trials(tmp_path / "grid")[0].peak_xy_m.tolist() == [0, 1.5]
    options = "--validation", tmp_path / "grid", "--plot", tmp_path / "gap.png"
    status, [line], _ = run("gap", tmp_path / "grid", "--out", tmp_path / "errors.json", *options)
    assert (status, line["true_peak"], line["bands_hz"]) == (0, "measured", [[0, 1600], [1600, 3200]])
    assert BandErrors.load(tmp_path / "errors.json").errors_m == line["errors_m"]
    assert (tmp_path / "gap.png").exists()
    assert run("gap", tmp_path / "grid", "--out", tmp_path / "grid/0.wav")[0] == 2
