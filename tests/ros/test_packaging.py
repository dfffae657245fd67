"""The two other ways to install: colcon without --symlink-install, and pip. `make build` is the third."""

import configparser
import os
import subprocess
import sys
import zipfile
from importlib.metadata import distribution

from rig.stack import ROOT

WEIGHTS = "soundseek/weights/afp.safetensors"
_SHOW = """
import soundseek, soundseek_ros.config, soundseek.cli, soundseek_bringup.plan as plan
print(soundseek.__file__, soundseek_ros.config.DEFAULTS, plan.config_folder())
print(plan.configure({"robot": "stretch4"}))
soundseek.cli.main(["--help"])
"""


def test_colcon_installs_copies_that_stand_alone(tmp_path):
    packages = ["soundseek", "soundseek_ros", "soundseek_seek", "soundseek_sim", "soundseek_bringup"]
    others = {path.name for path in (ROOT / "src").iterdir()} - {*packages}
    build = [sys.executable, "-m", "colcon", "build", "--merge-install", "--base-paths", str(ROOT / "src")]
    subprocess.run([*build, "--packages-ignore", *others], cwd=tmp_path, check=True, capture_output=True)
    install = tmp_path / "install"
    (modules,) = install.glob("lib/python*/*-packages")
    assert (modules / WEIGHTS).read_bytes() == (ROOT / "models/afp.safetensors").read_bytes()
    assert not [path for path in install.rglob("*") if path.is_symlink()]
    assert (install / "share/soundseek_bringup/launch/stretch.launch.py").is_file()
    assert os.access(install / "lib/soundseek_seek/seek", os.X_OK)
    # Only the fresh install is on these paths, so the commands that show are its own.
    environment = os.environ | {"PYTHONPATH": str(modules), "AMENT_PREFIX_PATH": str(install)}
    shown = subprocess.check_output([sys.executable, "-c", _SHOW], env=environment, cwd=tmp_path, text=True)
    assert shown.count(str(install)) == 3 and "/joint_states" in shown
    assert all(f" {command} " in shown for command in ("seek", "demo", "doctor"))


def entry_points_in(text):
    parser = configparser.ConfigParser()
    parser.read_string(text)
    return {(group, *entry) for group in parser.sections() for entry in parser.items(group)}


def test_a_wheel_holds_the_weights_the_same_commands_and_no_ros(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert wheel.read(WEIGHTS) == (ROOT / "models/afp.safetensors").read_bytes()
        assert {name.split("/")[0] for name in wheel.namelist() if "dist-info" not in name} == {
            "soundseek",
            "soundseek_sim",
        }
        declared = wheel.read(next(name for name in wheel.namelist() if name.endswith("entry_points.txt")))
    by_colcon = (distribution(name).read_text("entry_points.txt") for name in ("soundseek", "soundseek_sim"))
    assert entry_points_in(declared.decode()) == set().union(*map(entry_points_in, by_colcon))
