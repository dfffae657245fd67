import math

import numpy as np
import pytest

from soundseek.geometry import Pose
from soundseek.hearing.features import RATE_HZ
from soundseek_sim.acoustics import Source
from soundseek_sim.episodes import Episode
from soundseek_sim.heads import parametric_head
from soundseek_sim.navigation.baselines import beamform
from soundseek_sim.navigation.scenarios import Show, Stage
from soundseek_sim.soundscape import Soundscape

START = Pose(5, 1)
HISS = np.random.default_rng(0).standard_normal(RATE_HZ, np.float32)


@pytest.fixture
def show(corner):
    def make(scenario):
        episode = Episode(START, Source(6.0, 1.0, 1.25), -20, 1.0, False, 0)
        return Show(Stage(corner, episode, parametric_head(), HISS, scenario, other_sound=lambda: HISS), 0.9)

    return make


def level_db(window):
    return 10 * math.log10(window.var())


def sounding(show):
    """For each of 16 seconds, whether it is within 6 dB of the first."""
    levels_db = np.array([level_db(show.window(START, end_s)) for end_s in range(1, 17)])
    return (levels_db > levels_db[0] - 6).tolist()


def test_an_intermittent_sound_is_on_a_quarter_of_the_time_at_its_full_level(show):
    assert sounding(show("intermittent")) == 2 * ([True] * 2 + [False] * 6)
    on_db, plain_db = (level_db(show(name).window(START, 2)) for name in ("intermittent", "plain"))
    assert on_db == pytest.approx(plain_db, abs=0.3)


def test_a_brief_sound_never_comes_back(show):
    assert sounding(show("brief")) == [True] * 5 + [False] * 11


def test_noise_is_5_db_under_the_sound(show):
    plain, noisy = (show(name).window(START, 1) for name in ("plain", "noise"))
    assert level_db(plain) - level_db(noisy - plain) == pytest.approx(5, abs=0.01)


def test_the_second_source_is_quieter_at_the_start(show):
    soundscape = show("two-sources").soundscape
    first_db, second_db = (
        level_db(Soundscape(soundscape.head, [emitter]).window(START, 1)) for emitter in soundscape.emitters
    )
    assert first_db - second_db > 5.9


def test_a_moving_source_walks_at_a_third_of_the_robots_speed(show):
    moving = show("moving")
    moving.set_time(6)
    assert math.dist(moving.source[:2], (6, 1)) == pytest.approx(1.8, abs=0.5)


@pytest.mark.parametrize("azimuth_deg", [-40, 0, 25])
def test_the_beamformer_finds_a_near_source(show, azimuth_deg):
    estimate = beamform(show("plain").window(Pose(5, 1, -math.radians(azimuth_deg)), 1), 1)
    assert math.degrees(estimate.azimuth_rad) == pytest.approx(azimuth_deg, abs=8)
