"""The capture node and the recorder, in this process, while its view of the system's clock is stepped."""

import itertools
import time

import numpy as np
import pytest
import soundfile

from rig.listening import Listener, knocks_from
from soundseek.bags.bag import open_bag
from soundseek_head.capture import CaptureNode
from soundseek_ros.node import ros_session
from soundseek_ros.processes import Processes
from soundseek_ros.recorder import record


@pytest.fixture
def ears(tmp_path):
    soundfile.write(tmp_path / "ears.wav", knocks_from(40, duration_s=1), 48_000)
    return tmp_path / "ears.wav"


@pytest.mark.parametrize("step_s", [3600, -3600])
def test_the_stamps_follow_and_no_audio_counts_as_lost(tmp_path, ears, step_s):
    with ros_session(["--ros-args", "-p", f"file:={ears}"]) as session, Processes(tmp_path) as processes:
        listener, capture = Listener(session, processes), CaptureNode()
        session.executor.add_node(capture)
        listener.wait(lambda: len(listener.blocks) > 3)
        capture.now_s = lambda: time.time() + step_s
        listener.wait(lambda: abs(listener.blocks[-1].time_s - capture.now_s()) < 5, 20)
        capture.close()
        assert not capture.health().problems and capture.health().values["lost_samples"] == 0
    assert all(a.end_sample == b.first_sample for a, b in itertools.pairwise(listener.blocks))


def test_a_bag_stays_in_order_when_the_clock_is_set_back(tmp_path, ears, monkeypatch):
    with Processes(tmp_path) as processes:
        processes.start_node("capture", {"file": str(ears)})
        while "ready" not in processes.log("capture"):
            processes.check()
            time.sleep(0.1)
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", itertools.count(time.time(), -60).__next__)
            record(tmp_path / "bag", "soundseek", [], 5)
    with open_bag(tmp_path / "bag") as bag:
        firsts = [message.value.first_sample for message in bag.messages(["/soundseek/audio"])]
    assert len(firsts) > 3 and (np.diff(firsts) > 0).all()
