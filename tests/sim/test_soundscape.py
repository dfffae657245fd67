import math

import numpy as np
import pytest
from gymnasium import make
from gymnasium.utils.env_checker import check_env
from scipy import signal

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


@pytest.mark.filterwarnings("ignore:.*Box")
def test_environment_passes_gymnasium_s_check():
    check_env(make("soundseek_sim.env:soundseek/AudioGoal-v0").unwrapped, skip_render_check=True)


def test_environment_moves_by_the_task_s_steps_and_scores_a_stop(room):
    env = make("soundseek_sim.env:soundseek/AudioGoal-v0", maps=[room.name])
    env.reset(seed=1)
    assert env.step(1)[0]["pose"] == pytest.approx([0.25, 0, 0], abs=1e-5)
    assert env.step(2)[0]["pose"] == pytest.approx([0.25, 0, math.radians(10)], abs=1e-5)
    _, reward, stopped, timed_out, scores = env.step(0)
    assert (reward, stopped, timed_out, scores["success"]) == (-0.01, True, False, 0)
