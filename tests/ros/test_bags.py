"""Record the live nodes, then hear the bag again without ROS, and through the nodes."""

import math
import signal

import numpy as np
import pytest
import soundfile
from rosbags.highlevel import AnyReader

from rig.listening import knocks_from
from rig.stack import SOUNDSEEK
from soundseek.bags.replay import replay
from soundseek.messages.convert import seconds


def by_time(hearings):
    return {round(seconds(message.header.stamp), 3): message for message in hearings}


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_live_run_replays_to_the_same_estimates(listener, tmp_path, ending):
    soundfile.write(
        tmp_path / "ears.wav", np.vstack([knocks_from(deg, duration_s=1) for deg in (40, -20, 5)]), 48_000
    )
    processes, bag = listener.processes, tmp_path / "my run"
    processes.start("record", [*SOUNDSEEK, "record", str(bag)])
    processes.start_node("capture", {"file": str(tmp_path / "ears.wav")})
    processes.start_node("afp", {})
    listener.wait(lambda: listener.hearings and "recording" in processes.log("record"))
    listener.hearings.clear()
    listener.wait(lambda: len(listener.hearings) > 20)
    recorder = processes.running.pop("record")
    recorder.send_signal(ending)
    assert recorder.wait(30) == (0 if ending == signal.SIGINT else -9)
    processes.stop("capture")

    replayed = {round(moment.estimate.time_s, 3): moment.estimate for moment in replay(bag)}

    def check_alike(live):
        shared = live.keys() & replayed.keys()
        assert len(shared) >= 6
        for time_s in shared:
            assert math.isclose(live[time_s].azimuth_rad, replayed[time_s].azimuth_rad, abs_tol=1e-5)
            np.testing.assert_allclose(live[time_s].field_db, replayed[time_s].field_db.ravel(), atol=1e-4)

    check_alike(by_time(listener.hearings))
    if ending == signal.SIGINT:
        with AnyReader([bag]) as reader:
            rows = reader.messages([c for c in reader.connections if c.topic == "/soundseek/hearing"])
            check_alike(by_time(reader.deserialize(raw, c.msgtype) for c, _, raw in rows))
        processes.stop("afp")
        processes.start_node("afp", {"use_sim_time": True})
        listener.health.clear()
        listener.wait(lambda: listener.says("afp", "no audio"))
        listener.hearings.clear()
        processes.start_node("play", {"bag": str(bag)})
        listener.wait(lambda: listener.health.get("play", {}).get("ended") == "True")
        check_alike(by_time(listener.hearings))
