import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from bag_maker import Maker
from spherical_head import binaural, lateral_deg

from soundseek_sim.acoustics.engine import _as_sofa
from soundseek_sim.heads import load_head

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(*command, **environment):
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr[-2000:]
    return done.stdout


def test_where_was_it(tmp_path):
    soundfile.write(tmp_path / "call.wav", binaural(-30).T, 48000)
    azimuth_deg = float(run(sys.executable, EXAMPLES / "where_was_it.py", tmp_path / "call.wav").split()[0])
    assert lateral_deg(azimuth_deg) == pytest.approx(-30, abs=7)


def test_tune_my_ears(tmp_path):
    (takes := tmp_path / "my takes").mkdir()
    azimuths_deg = np.arange(-50, 75, 5)
    for number, azimuth_deg in enumerate(azimuths_deg):
        soundfile.write(takes / f"{azimuth_deg}.wav", binaural(azimuth_deg - 10, seed=number).T, 48000)
    rows = (f"{azimuth_deg}.wav,{azimuth_deg},2" for azimuth_deg in azimuths_deg)
    (takes / "index.csv").write_text("\n".join(["file,azimuth_deg,distance_m", *rows]))
    bag = Maker().add_audio(binaural(20, seconds=2)).write(tmp_path / "my run")
    assert run(EXAMPLES / "tune_my_ears.sh", takes, bag, tmp_path / "out").count("heard_share 1.0") == 2
    assert len(list((tmp_path / "out").iterdir())) == 4


def test_research(tmp_path):
    plans, sounds, head = tmp_path / "plans", tmp_path / "sounds", tmp_path / "head.sofa"
    plans.mkdir(), sounds.mkdir()
    (plans / "flat.json").write_text(json.dumps({"verts": [[0, 0], [7, 0], [7, 3], [3, 3], [3, 6], [0, 6]]}))
    soundfile.write(sounds / "knocks.wav", binaural(0)[0], 48000)
    head.write_bytes(_as_sofa(load_head("adult")))
    printed = run(
        EXAMPLES / "research.sh", plans, sounds, head, tmp_path / "out", EXAMPLES="400", EPISODES="1"
    )
    assert printed.count("1 episodes: success") == 3 and "soundseek, 1 episodes: success 1.00" in printed


def test_an_agent_from_the_environment_reaches_the_benchmark(command, room, write_scenario, monkeypatch):
    monkeypatch.chdir(room.parent)
    run(sys.executable, EXAMPLES / "my_agent.py", "300", room)
    robot = {"x_m": 0.6, "y_m": 1, "yaw_deg": -50}
    file = write_scenario(
        {"sound": "phone", "xyz_m": [4, 1.5, 1]}, map=room.name, robot=robot, time_limit_s=10
    )
    agent = f"{EXAMPLES / 'my_agent.py'}:MyAgent"
    _, [line], _ = command("bench", "navigation", "--agent", agent, "--scenario", file, "--motion", "steps")
    assert line["soft_spl"] > 0.5  # it turned to the phone, and drove most of the way


def test_the_scenario_fits_in_ten_lines_and_is_scored(command):
    file = EXAMPLES / "phone_and_tv.yaml"
    _, [line], _ = command("bench", "navigation", "--scenario", file)
    assert len(file.read_text().splitlines()) <= 10 and (line["episodes"], line["sighted"]) == (1, 1)
