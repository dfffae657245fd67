"""Folders that really refuse a write, even to root."""

import os
import subprocess

# Put before a command. Without this capability, root heeds a folder's mode as any user does.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.geteuid() == 0 else []
_OWN_FOLDERS = (
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "MPLCONFIGDIR",
    "NUMBA_CACHE_DIR",
    "ROS_HOME",
    "ROS_LOG_DIR",
)


def locked_home(folder):
    """Make `folder` read-only, and give the variables that make it the home."""
    folder.mkdir(exist_ok=True)
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    assert subprocess.run([*UNPRIVILEGED, "mkdir", folder / "probe"], capture_output=True).returncode
    return dict.fromkeys(_OWN_FOLDERS, "") | {"HOME": str(folder)}
