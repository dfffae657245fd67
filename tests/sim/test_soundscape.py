import math

import numpy as np
import pytest
from scipy import signal

from soundseek.errors import InputError
from soundseek.geometry import Pose
from soundseek.hearing.features import RATE_HZ
from soundseek_sim.acoustics import Source, trace
from soundseek_sim.heads import parametric_head
from soundseek_sim.scenes import load_scene
from soundseek_sim.soundscape import Emitter, Soundscape

HEAD = parametric_head()


@pytest.fixture
def room(tmp_path):
    (tmp_path / "room.json").write_text('{"verts": [[0, 0], [8, 0], [8, 3], [4, 3], [4, 7], [0, 7]]}')
    return load_scene(tmp_path / "room.json")


def tone(frequency_hz):
    return np.sin(math.tau * frequency_hz * np.arange(RATE_HZ) / RATE_HZ).astype(np.float32)


def test_blocks_join_into_the_plain_convolution(room):
    sound, pose = np.random.default_rng(0).standard_normal(5001, np.float32), Pose(2, 2, 1)
    emitter = Emitter(trace(room, Source(6, 1, 1)), sound, 20 * math.log10(np.sqrt(np.mean(sound**2))))
    soundscape = Soundscape(HEAD, [emitter], hiss_db=-200)
    stream = np.hstack([soundscape.advance(pose, size) for size in (1, 999, 7000, 24000)])
    expected = signal.fftconvolve(np.tile(sound, 20)[None], emitter.acoustics.response(pose, HEAD), axes=1)
    assert stream == pytest.approx(expected[:, 50010:][:, :RATE_HZ], abs=1e-4)
    assert soundscape.window(pose, 1.0) == pytest.approx(stream, abs=1e-4)


def test_moving_head_and_source_make_no_clicks(room):
    emitter = Emitter(trace(room, Source(7, 1, 1)), tone(400))
    soundscape, blocks = Soundscape(HEAD, [emitter], hiss_db=-200), []
    for step in range(20):
        if step % 5 == 4:
            emitter.acoustics = trace(room, Source(7 - step / 20, 1, 1))
        blocks.append(soundscape.advance(Pose(2, 2 + step / 8, step / 10), 1600))
    stream = np.hstack(blocks)
    highs = signal.sosfilt(signal.butter(8, 3000, "high", fs=RATE_HZ, output="sos"), stream)[:, 1000:]
    assert np.abs(highs).max() < 0.003 * np.abs(stream).max()


def test_sources_add(room):
    emitters = [Emitter(trace(room, Source(x_m, 1, 1)), tone(hz)) for x_m, hz in ((7, 400), (1, 900))]
    both, *each = (
        Soundscape(HEAD, some, hiss_db=-200).window(Pose(2, 5), 2)
        for some in (emitters, emitters[:1], emitters[1:])
    )
    assert both == pytest.approx(each[0] + each[1], abs=1e-6)
    assert min(np.std(each, axis=(1, 2))) > 1e-3


def test_engine_agrees_on_time_side_and_level_and_prints_nothing(room, capfd):
    pytest.importorskip("rlr_audio_propagation")
    ours, engine = (trace(room, Source(3, 2.5, 1.25), backend=name) for name in ("builtin", "soundspaces"))
    responses = [acoustics.response(Pose(3, 1), HEAD) for acoustics in (ours, engine)]
    assert np.abs(responses[1][0]).argmax() == pytest.approx(np.abs(responses[0][0]).argmax(), abs=48)
    assert responses[1][0].std() > 1.2 * responses[1][1].std()
    points_m = np.array([[3, 2.0], [3, 1], [7, 1], [1, 6]])
    assert engine.levels_db(points_m)[0] == pytest.approx(ours.levels_db(points_m)[0], abs=2.5)
    assert capfd.readouterr().out == ""


def test_a_moving_head_hears_nearly_the_exact_response(room):
    acoustics = trace(room, Source(7, 1, 1))
    follow = acoustics.follow(HEAD)
    for step in range(24):
        pose = Pose(2.5, 1 + 0.065 * step, 0.05 * step)
        (early, tail), exact = follow(pose), acoustics.response(pose, HEAD)
        afresh = acoustics.follow(HEAD)(pose).early
        first = round(math.dist(pose[:2], (7, 1)) / 343 * RATE_HZ) + 48  # the end of the first arrival
        assert np.abs(early[:, :first] - afresh[:, :first]).max() < 0.02 * np.abs(afresh[:, :first]).max()
        assert 10 * math.log10(((early**2).sum() + (tail**2).sum()) / (exact**2).sum()) == pytest.approx(
            0, abs=1.5
        )
    early, tail = follow(pose)  # standing
    assert tail + np.pad(early, [(0, 0), (0, tail.shape[1] - early.shape[1])]) == pytest.approx(
        exact, abs=1e-6
    )


def test_each_turn_plays_the_sound_from_its_start_and_loops(room):
    ramp = np.linspace(1, 2, RATE_HZ // 2, dtype=np.float32)
    played = Emitter(trace(room, Source(6, 1, 1)), ramp, 0, [(0.3, 1.0), (1.1, 1.2)]).played(0, 2 * RATE_HZ)
    at = [round(time_s * RATE_HZ) for time_s in (0.29, 0.35, 0.75, 0.85, 1.05, 1.15, 1.5)]
    assert played[at] * np.sqrt(np.mean(ramp**2)) == pytest.approx([0, 1.1, 1.9, 1.1, 0, 1.1, 0], abs=1e-3)


def test_an_array_at_another_rate_keeps_its_pitch_or_is_refused(room):
    acoustics, sound = trace(room, Source(6, 1, 1)), np.sin(math.tau * 440 * np.arange(48000) / 48000)
    assert np.abs(np.fft.rfft(Emitter(acoustics, sound, rate_hz=48000).played(0, RATE_HZ))).argmax() == 440
    for wrong in ((sound, 48000), np.stack([sound, sound], axis=1)):
        with pytest.raises(InputError, match="rate_hz"):
            Emitter(acoustics, wrong)


@pytest.mark.parametrize("place", [(6, 5, 1), (-3, 1, 1), (4.05, 5, 1), (2, 2, 3), (2, 2, -0.1)])
def test_a_source_that_nobody_could_hear_is_refused(room, place):
    with pytest.raises(InputError, match=r"outside it|between the floor and the ceiling"):
        trace(room, Source(*place))


@pytest.mark.parametrize("place", [(4, 5, 1), (3.99, 5, 1), (2, 2, 2.6), (2, 2, 0)])
def test_a_source_on_a_wall_the_ceiling_or_the_floor_sounds(room, place):
    assert trace(room, Source(*place)).levels_db(np.array([[2.0, 4]]))[0] > -8
