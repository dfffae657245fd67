import pytest

from soundseek.errors import InputError
from soundseek.support.tables import read_index


def row_with(folder, header):
    (folder / "index.csv").write_text(f"file,{header}\na.wav,7\n")
    return read_index(folder / "index.csv", ("file",))[0]


@pytest.mark.parametrize(
    ("header", "wanted"),
    [
        ("elevator", "elevation_deg"),
        ("distortion", "distance_m"),
        ("roll_call", "roll_deg"),
        ("m", "tilt_deg"),
    ],
)
def test_an_unrelated_column_leaves_the_default(tmp_path, header, wanted):
    assert row_with(tmp_path, header).number(wanted, 0) == 0


@pytest.mark.parametrize(
    "header",
    [
        "elevation",
        "Elev.",
        "el_deg",
        "elevation_rad",
        "elevaton_deg",
        "Elevation (°)",
        "Elevation angle",
        "elevation in degrees",
    ],
)
def test_a_column_by_another_name_is_not_passed_over(tmp_path, header):
    with pytest.raises(InputError, match="Rename el"):
        row_with(tmp_path, header).number("elevation_deg", 0)
