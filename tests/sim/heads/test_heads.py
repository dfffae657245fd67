import math

import numpy as np
import pytest
import sofar

from soundseek.errors import InputError
from soundseek_sim.heads import load_head
from soundseek_sim.heads.head import FREQUENCIES_HZ, delayed
from soundseek_sim.heads.variation import random_head

RATE_HZ = 48000


def write_head(path, change=""):
    """Two pulses, 0.6 ms and 12 dB apart at the sides."""
    azimuths, elevations = np.radians(
        np.reshape(np.meshgrid(np.arange(0, 360, 15), [-30, 0, 30, 60]), (2, -1))
    )
    leftward = (np.sin(azimuths) * np.cos(elevations))[:, None] * [1, -1]
    delays = 40 - 0.0003 * RATE_HZ * leftward
    sofa = sofar.Sofa("SimpleFreeFieldHRIR")
    sofa.Data_SamplingRate = RATE_HZ
    if change == "delay field":
        sofa.Data_Delay, delays = delays, 0 * delays + 20
    offsets = np.arange(200) - delays[..., None]
    sofa.Data_IR = 2 ** leftward[..., None] * np.sinc(0.9 * offsets) * np.exp(-((offsets / 6) ** 2))
    sofa.SourcePosition = np.c_[np.degrees(azimuths), np.degrees(elevations), 0 * azimuths + 1.5]
    if change == "cartesian":
        flat = np.cos(elevations)
        sofa.SourcePosition = np.c_[flat * np.cos(azimuths), flat * np.sin(azimuths), np.sin(elevations)]
        sofa.SourcePosition_Type, sofa.SourcePosition_Units = "cartesian", "metre"
    if change == "radians":
        sofa.SourcePosition[:, :2] = np.c_[azimuths, elevations]
    if change == "turned":
        sofa.ListenerView = [0, 1, 0]
        sofa.SourcePosition[:, 0] = (sofa.SourcePosition[:, 0] + 90) % 360
    if change in ("wrong receiver signs", "right ear first"):
        sofa.ReceiverPosition = [[0, -0.09, 0], [0, 0.09, 0]]
    if change in ("right ear first", "mirrored"):
        sofa.Data_IR = sofa.Data_IR[:, ::-1]
    sofar.write_sofa(str(path.with_suffix(".sofa")), sofa)
    return path.with_suffix(".sofa").rename(path)


def interaural(head, azimuth_deg, frequency_hz):
    """How much earlier, in seconds, and louder, in dB, the left ear is."""
    left, right = delayed(*head.toward(np.radians([azimuth_deg]), np.zeros(1), np.array([100.0])))[0]
    index = np.searchsorted(FREQUENCIES_HZ, frequency_hz)
    phase = np.unwrap(np.angle(left * right.conj())[: index + 1])[-1]
    return phase / math.tau / frequency_hz, 20 * np.log10(abs(left[index] / right[index]))


@pytest.mark.parametrize(
    "change", ["", "delay field", "cartesian", "turned", "wrong receiver signs", "right ear first"]
)
def test_sofa_conventions_give_one_head(tmp_path, change):
    head = load_head(write_head(tmp_path / "head.SOFA", change))
    for azimuth_deg in (30, -52, 172):
        delay_s, difference_db = interaural(head, azimuth_deg, 2000)
        assert delay_s == pytest.approx(0.0006 * math.sin(math.radians(azimuth_deg)), abs=12e-6)
        assert difference_db == pytest.approx(12 * math.sin(math.radians(azimuth_deg)), abs=0.6)


def test_bad_sofa_is_named(tmp_path):
    (tmp_path / "text.sofa").write_text("hello")
    causes = {
        write_head(tmp_path / "a.sofa", "mirrored"): "mirrored",
        write_head(tmp_path / "b.sofa", "radians"): "in degrees",
        tmp_path / "text.sofa": "not a SOFA",
        "x": "no such",
    }
    for path, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            load_head(path)


def test_sphere_delays_low_frequencies_as_kuhn_found():
    assert interaural(load_head("adult"), 40, 125)[0] == pytest.approx(
        3 * 0.0875 / 343 * math.sin(math.radians(40)), rel=0.04
    )


def test_discs_delay_and_shade_less_than_a_skull():
    discs, skull = (
        np.array([interaural(load_head(name), 60, hz) for hz in (250, 1000)]) for name in ("3dio", "adult")
    )
    assert 0.17 / 343 * math.sin(math.radians(60)) < discs[0, 0] < 0.85 * skull[0, 0]
    assert 0 < discs[1, 1] < skull[1, 1] / 2


def test_random_heads_keep_left_on_the_left(tmp_path):
    rng, measured = np.random.default_rng(0), [load_head(write_head(tmp_path / "a.sofa"))]
    delays_s = np.array(
        [
            [interaural(head, side, 500)[0] for side in (60, 0, -60)]
            for head in (random_head(rng, measured) for _ in range(20))
        ]
    )
    assert (np.abs(delays_s - [5.5e-4, 0, -5.5e-4]) < [2.5e-4, 3e-5, 2.5e-4]).all()
    assert delays_s[:, 0].std() > 1e-5
