"""The launch files, under the real `ros2 launch`. The wheels lack it, so these run on a sourced ROS."""

import shutil
import signal
import subprocess
import sys

import pytest
import soundfile
from servo_bus import RX, Bus

from rig.listening import knocks_from

pytestmark = [
    pytest.mark.skipif(not shutil.which("ros2"), reason="ros2 launch is not installed"),
    pytest.mark.skipif(
        " " in sys.executable, reason="colcon's executables cannot name a Python with a space"
    ),
]
LAUNCH = ["ros2", "launch", "soundseek_bringup"]


@pytest.mark.parametrize("name", ["head", "listen", "replay", "robot", "sim", "stretch"])
def test_each_file_describes_its_arguments(name):
    shown = subprocess.check_output([*LAUNCH, f"{name}.launch.py", "--show-args"], text=True)
    assert all(f"'{argument}'" in shown for argument in ("config", "namespace", "use_sim_time", "network"))


def run_launch(listener, arguments, done):
    listener.processes.start("launch", [*LAUNCH, *arguments])
    try:
        listener.wait(done)
        listener.session.spin_until(lambda: False, 1.5)  # launch can miss a SIGINT while it prints
    finally:
        launch = listener.processes.running.pop("launch")
        launch.send_signal(signal.SIGINT)
        assert launch.wait(30) == 0
    assert "Traceback" not in listener.processes.log("launch")


def test_listening_to_a_file_in_another_namespace(listener, tmp_path):
    soundfile.write(tmp_path / "12: ears.wav", knocks_from(40), 48_000)
    arguments = ["listen.launch.py", f"file:={tmp_path / '12: ears.wav'}", "namespace:=robot1"]
    run_launch(listener, arguments, lambda: listener.says("afp", "ready"))
    assert not listener.hearings  # the listener is in the default namespace


def test_the_simulation_gets_ready(listener):
    run_launch(
        listener, ["sim.launch.py", "seed:=1"], lambda: listener.says("bridge", "ready") and listener.hearings
    )
    assert listener.hearings[0].header.stamp.sec < 1000  # simulated time


def test_the_head_is_recorded_and_its_bag_replays(listener, tmp_path):
    bus = Bus(RX)
    soundfile.write(tmp_path / "ears.wav", knocks_from(40), 48_000)
    (tmp_path / "mine.yaml").write_text(
        f"/soundseek/neck: {{ros__parameters: {{port: {bus.port}, latency_s: 0.3}}}}"
    )
    given = {"file": "ears.wav", "config": "mine.yaml", "record": "my run"}
    arguments = ["head.launch.py", *(f"{name}:={tmp_path / file}" for name, file in given.items())]
    run_launch(listener, arguments, lambda: bus.degrees[0] > 20 and len(listener.hearings) > 30)
    bus.unplug()
    listener.hearings.clear()
    arguments = ["replay.launch.py", f"bag:={tmp_path / 'my run'}", "namespace:=soundseek"]
    run_launch(listener, arguments, lambda: listener.says("play", "ready") and len(listener.hearings) > 3)
    assert listener.hearings[-1].heard
