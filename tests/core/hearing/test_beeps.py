"""Beepers, on a head that training never met, with echoes that scramble a steady tone."""

import math
from dataclasses import replace

import numpy as np
import pytest
from flat_world import hear
from scipy import signal
from spherical_head import binaural

from soundseek.geometry import Pose
from soundseek.hearing import Hearing
from soundseek.hearing.beeps import Beeper
from soundseek.hearing.features import RATE_HZ, ModelWindow
from soundseek.hearing.pooling import SourcePools

TIMES_S = np.arange(RATE_HZ) / RATE_HZ
BEEP = np.clip(np.minimum(TIMES_S - 0.3, 0.8 - TIMES_S) / 0.004, 0, 1)


def tone(pitch_hz, envelope=BEEP):
    return np.sin(math.tau * pitch_hz * TIMES_S) * envelope


def talk():
    buzz = signal.sawtooth(math.tau * 130 * (TIMES_S + 0.02 * np.sin(9 * TIMES_S)))
    syllables = np.exp(-5 * (3 * TIMES_S % 1))
    return signal.lfilter(*signal.butter(2, [300, 1500], "bandpass", fs=RATE_HZ), buzz) * syllables


def in_a_room(sound, azimuth_deg, seed=0):
    """The direct sound, and twelve echoes from all round that together are louder."""
    rng, heard = np.random.default_rng(seed), binaural(azimuth_deg, RATE_HZ, sound=sound)
    for delay in rng.integers(RATE_HZ // 200, RATE_HZ // 25, 12):
        heard += 0.4 * binaural(rng.uniform(-180, 180), RATE_HZ, sound=np.roll(sound, delay))
    return heard


def found(sound):
    hiss = 1e-3 * np.random.default_rng(0).standard_normal((2, RATE_HZ))
    return Beeper.find(ModelWindow((sound + hiss).astype(np.float32), 15000))


@pytest.mark.parametrize("pitch_hz", [2200, 3100, 3190, 4400])
@pytest.mark.parametrize("under_db", [-20, 10])
def test_a_beeper_is_found_at_its_pitch_over_talk_and_under_it(pitch_hz, under_db):
    beep = tone(pitch_hz) * talk().std() / tone(pitch_hz).std() * 10 ** (-under_db / 20)
    assert found(talk() + beep).pitch_hz == pytest.approx(pitch_hz, abs=20)


@pytest.mark.parametrize(
    "sound",
    [talk(), tone(800), tone(2300) + tone(3500) + tone(4100), talk() + 0.01 * tone(3000, 1)],
    ids=["talk", "a low note", "a chime", "a faint whine"],
)
def test_other_sounds_are_no_beeper(sound):
    assert found(sound) is None


@pytest.mark.parametrize(("alarm_deg", "talker_deg"), [(50, -30), (-35, 25), (10, -55), (-60, 20)])
def test_an_alarm_does_not_take_the_bearing_of_a_quieter_talker(alarm_deg, talker_deg):
    mixture = in_a_room(tone(3100), alarm_deg) + 0.15 * binaural(talker_deg, RATE_HZ, sound=talk())
    alarm, talker, *_ = Hearing().hear(mixture, RATE_HZ).sources
    assert alarm.label == "alarm" and talker.labels["alarm"] < 0.25
    assert np.degrees([alarm.lateral_rad, talker.lateral_rad]) == pytest.approx(
        [alarm_deg, talker_deg], abs=15
    )


@pytest.mark.parametrize(
    ("second_timbre", "count"), [((1.0, 0.0), 1), ((0.0, 1.0), 2)], ids=["same", "another"]
)
def test_windows_that_disagree_on_a_doubtful_angle_are_one_source_if_they_sound_the_same(
    second_timbre, count
):
    pools = SourcePools()
    for xy_m, timbre in (((3, 1), (1.0, 0.0)), ((1, 3), second_timbre)):
        source = hear(Pose(0, 0), xy_m)
        doubtful = 0.3 * source.bearings + 0.7 / source.bearings.size
        pools.add((replace(source, bearings=doubtful, timbre=np.array(timbre)),), alone=True)
    assert len(pools.sources()) == count
