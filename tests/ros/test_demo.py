"""What `make demo` runs."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from PIL import Image


def demo(folder):
    command = [sys.executable, "-m", "soundseek_simbridge.demo", "--json", "--out", str(folder)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True
    )


def nodes_once_it_drives(process):
    assert any("driving" in line or "turning" in line for line in process.stderr)
    pids = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    assert len(pids) == 5
    return [Path("/proc", pid) for pid in pids]


def test_the_robot_reaches_the_phone(tmp_path):
    with demo(tmp_path) as process:
        nodes = nodes_once_it_drives(process)
        output, errors = process.communicate(timeout=600)
    assert process.returncode == 0, output + errors
    record = json.loads(output)
    assert record["arrived"] and record["distance_m"] < 1 and record["path_m"] > 3
    assert Image.open(record["picture"]).width > 500
    assert not any(node.exists() for node in nodes)


def test_ctrl_c_leaves_no_process(tmp_path):
    with demo(tmp_path) as process:
        nodes = nodes_once_it_drives(process)
        os.killpg(process.pid, signal.SIGINT)
        _, errors = process.communicate(timeout=60)
    assert process.returncode == 130 and "Traceback" not in errors
    assert not any(node.exists() for node in nodes)
