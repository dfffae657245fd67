import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from read_only import UNPRIVILEGED, locked_home
from spherical_head import binaural

import soundseek
from soundseek.support.caches import redirect_unwritable_caches

VARIABLES = {"XDG_CACHE_HOME", "MPLCONFIGDIR", "ROS_LOG_DIR"}


def test_a_read_only_install_and_home_compile_and_draw(tmp_path, save):
    home, command = tmp_path / "home", ["field", save("a.wav", binaural(30)), "--plot", tmp_path / "a.png"]
    shutil.copytree(Path(soundseek.__file__).parent, home / "soundseek", ignore=lambda *_: ["__pycache__"])
    environment = os.environ | locked_home(home) | {"PYTHONPATH": str(home), "TMPDIR": str(tmp_path)}
    ended = subprocess.run(
        [*UNPRIVILEGED, sys.executable, "-m", "soundseek", *command], env=environment, capture_output=True
    )
    assert ended.returncode == 0, ended.stderr
    assert b"MPLCONFIGDIR" not in ended.stderr and (tmp_path / "a.png").exists()
    assert list(tmp_path.glob("soundseek-user-*/**/*.nbc"))


@pytest.fixture
def environment(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(os, "environ", {})
    return os.environ


def test_folders_that_can_be_written_stay(tmp_path, environment):
    environment["HOME"] = str(tmp_path)
    redirect_unwritable_caches()
    assert not environment.keys() & VARIABLES and not list(tmp_path.iterdir())


def test_with_no_home_the_users_own_choice_stays(tmp_path, environment):
    environment["ROS_HOME"] = str(tmp_path / "ros")
    redirect_unwritable_caches()
    assert environment.keys() & VARIABLES == {"XDG_CACHE_HOME", "MPLCONFIGDIR"}


def test_a_folder_that_others_can_write_is_not_used(tmp_path, environment):
    (shared := tmp_path / f"soundseek-user-{os.getuid()}").mkdir()
    shared.chmod(0o777)
    redirect_unwritable_caches()
    used = Path(environment["XDG_CACHE_HOME"]).parent
    assert used != shared and used.stat().st_mode & 0o777 == 0o700
