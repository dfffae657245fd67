"""Seeks that once went wrong, with the shipped weights, in two simulated rooms and at a Stretch's speed."""

import math
from dataclasses import replace

import numpy as np
import pytest
import shapely
from scipy import signal

from soundseek.geometry import Pose
from soundseek.hearing.features import RATE_HZ
from soundseek_sim.acoustics import Source
from soundseek_sim.heads import load_head
from soundseek_sim.household_sounds import household_sound
from soundseek_sim.navigation.agents import make_agent
from soundseek_sim.navigation.rollout import run_continuously
from soundseek_sim.scenarios.scenario import Box, Scenario, ScenarioSource
from soundseek_sim.scenes.plan import raise_plan
from soundseek_sim.sounds import ringing_phone

FLOOR = shapely.box(0, 0, 5, 5) | shapely.box(5.12, 0, 10, 5) | shapely.box(4.9, 2.05, 5.2, 2.95)
START = Pose(1.5, 1, 0.5)
TIMES_S = np.arange(4 * RATE_HZ) / RATE_HZ


def sounding(sound, xyz_m=(8.5, 4, 0.9), level_db=74):
    return ScenarioSource("source", sound.astype(np.float32), Source(*xyz_m), level_db, wanted=True)


def seek(*sources, boxes=(), spoil=lambda window, time_s: window):
    """`spoil` changes what the microphones give."""
    scenario = Scenario("case", raise_plan("two rooms", FLOOR), load_head("adult"), START, sources, boxes)
    agent = make_agent("soundseek")
    spoiled = replace(
        agent, hear=lambda window, depth, time_s: agent.hear(spoil(window, time_s), depth, time_s)
    )
    run = run_continuously(replace(scenario, time_limit_s=150), spoiled, "depth+lidar")
    return run.record(), run.seek.result


def added(loop):
    def spoil(window, time_s):
        return window + loop.take(round(time_s * RATE_HZ) + np.arange(-RATE_HZ, 0), 1, mode="wrap").astype(
            "f4"
        )

    return spoil


def thump():
    ring = 0.2 * np.sin(math.tau * 70 * TIMES_S) * np.exp(-TIMES_S / 0.05)
    return np.outer([1, 0.7], np.pad(ring, (3 * RATE_HZ, 20 * RATE_HZ)))


def wind():
    rng = np.random.default_rng(1)
    rumble = signal.lfilter(*signal.butter(2, 150, fs=RATE_HZ), rng.normal(size=(2, len(TIMES_S))))
    gusts = rumble * abs(signal.resample(rng.normal(size=20), len(TIMES_S)))
    return gusts * 10 ** (-45 / 20) / gusts.std()


def hum():
    return sum(np.sin(math.tau * 120 * k * TIMES_S + k) / k for k in range(1, 11))


@pytest.mark.parametrize("noise", [thump, wind])
def test_what_is_no_source_moves_nothing(noise):
    record, _ = seek(spoil=added(noise()))
    assert (record["ending"], record["set_off_s"]) == ("nothing_heard", None)


@pytest.mark.parametrize(("sound", "level_db"), [(lambda: household_sound("speech"), 65), (hum, 40)])
def test_a_sound_on_the_body_is_named_after_a_turn(sound, level_db):
    riding = sounding(sound(), (*START.to_world((0.25, -0.15)), 0.8), level_db)
    record, _ = seek(replace(riding, rides=True, wanted=False))
    assert record["ending"] == "on_body" and record["path_m"] < 0.3


def test_an_ear_that_gives_hiss_is_named():
    rng = np.random.default_rng(1)

    def spoil(window, time_s):
        return np.stack([rng.normal(0, 1e-3, RATE_HZ).astype(np.float32), window[1]])

    record, _ = seek(sounding(household_sound("speech")), spoil=spoil)
    assert record["ending"] == "fault" and "left ear" in record["reason"] and record["path_m"] < 0.3


def test_swapped_ears_are_named():
    record, _ = seek(sounding(ringing_phone()), spoil=lambda window, time_s: window[::-1].copy())
    assert record["ending"] == "fault" and "swapped" in record["reason"] and record["path_m"] < 6


@pytest.mark.parametrize("xyz_m", [(8.5, 4, 0.9), (7, 1, 1.2)])
def test_it_arrives_at_a_steady_tone(xyz_m):
    record, _ = seek(sounding(np.sin(math.tau * 3100 * TIMES_S), xyz_m))
    assert record["success"]


def test_it_arrives_at_the_edge_of_a_table_and_reports_the_offset():
    table = Box((6.8, 9.2), (1.8, 4.2), 0.75)
    record, result = seek(sounding(ringing_phone(), (8, 3, 0.85)), boxes=(table,))
    assert record["success"] and record["path_m"] < 14
    assert result.offset_m == pytest.approx(math.dist(record["poses"][-1][:2], (8, 3)), abs=0.5)
