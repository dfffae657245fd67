import math

import numpy as np
import pytest

from soundseek.geometry import Pose
from soundseek.hearing.features import RATE_HZ
from soundseek_sim.acoustics import Source
from soundseek_sim.episodes import Episode
from soundseek_sim.heads import parametric_head
from soundseek_sim.navigation.baselines import beamform
from soundseek_sim.scenarios.audiogoal import plain_scenario, varied
from soundseek_sim.scenarios.world import World
from soundseek_sim.soundscape import Soundscape

START = Pose(5, 1)
HISS = np.random.default_rng(0).standard_normal(RATE_HZ, np.float32)


@pytest.fixture
def world(corner):
    def make(scenario):
        episode = Episode(START, Source(6.0, 1.0, 1.25), -20, 1.0, False, 0)
        return World(
            varied(plain_scenario(corner, episode, parametric_head(), HISS), scenario, 0.9, lambda: HISS)
        )

    return make


def level_db(window):
    return 10 * math.log10(window.var())


def sounding(world):
    """For each of 16 seconds, whether it is within 6 dB of the first."""
    levels_db = np.array([level_db(world.window(START, end_s)) for end_s in range(1, 17)])
    return (levels_db > levels_db[0] - 6).tolist()


def test_an_intermittent_sound_is_on_a_quarter_of_the_time_at_its_full_level(world):
    assert sounding(world("intermittent")) == 2 * ([True] * 2 + [False] * 6)
    on_db, plain_db = (level_db(world(name).window(START, 2)) for name in ("intermittent", "plain"))
    assert on_db == pytest.approx(plain_db, abs=0.3)


def test_a_brief_sound_never_comes_back(world):
    assert sounding(world("brief")) == [True] * 5 + [False] * 11


def test_noise_is_5_db_under_the_sound(world):
    plain, noisy = (world(name).window(START, 1) for name in ("plain", "noise"))
    assert level_db(plain) - level_db(noisy - plain) == pytest.approx(5, abs=0.01)


def test_the_second_source_is_quieter_at_the_start(world):
    soundscape = world("two-sources").soundscape
    first_db, second_db = (
        level_db(Soundscape(soundscape.head, [emitter]).window(START, 1)) for emitter in soundscape.emitters
    )
    assert first_db - second_db > 5.9


def test_a_moving_source_walks_at_a_third_of_the_robots_speed(world):
    moving = world("moving")
    moving.move_on(6, START)
    assert math.dist(moving.places[0][:2], (6, 1)) == pytest.approx(1.8, abs=0.5)


@pytest.mark.parametrize("azimuth_deg", [-40, 0, 25])
def test_the_beamformer_finds_a_near_source(world, azimuth_deg):
    estimate = beamform(world("plain").window(Pose(5, 1, -math.radians(azimuth_deg)), 1), 1)
    assert math.degrees(estimate.azimuth_rad) == pytest.approx(azimuth_deg, abs=8)
