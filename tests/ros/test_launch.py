"""The launch files, under the real `ros2 launch`. The wheels lack it, so these run on a sourced ROS."""

import shutil
import signal
import subprocess
import sys

import pytest
import soundfile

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
