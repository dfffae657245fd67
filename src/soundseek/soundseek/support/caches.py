"""Give the libraries somewhere to write where the home is read-only or missing, as for a service's user."""

import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path


def redirect_unwritable_caches() -> None:
    """Set each library's variable to a temporary folder, unless its usual folder can be written."""
    home = Path(os.environ.get("HOME") or os.devnull)  # in which nothing can be made
    usual = {
        # For matplotlib, the model hub, and numba where it cannot write beside the source.
        "XDG_CACHE_HOME": home / ".cache",
        "MPLCONFIGDIR": Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "matplotlib"),
        "ROS_LOG_DIR": Path(os.environ.get("ROS_HOME") or home / ".ros", "log"),
    }
    lacking = [name for name in usual if not _is_writable(Path(os.environ.get(name) or usual[name]))]
    if lacking:
        # With no temporary folder either, a library that must write says so itself.
        with suppress(OSError):
            spare = _spare_folder()
            os.environ.update({name: str(spare / name.lower()) for name in lacking})


def _is_writable(folder: Path) -> bool:
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.access(path, os.F_OK))
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)


def _spare_folder() -> Path:
    """The same one each time, so that numba compiles once. It loads code from there, so it is private."""
    folder = Path(tempfile.gettempdir(), f"soundseek-user-{os.getuid()}")
    with suppress(FileExistsError):
        folder.mkdir(0o700)
    found = folder.lstat()
    if found.st_uid == os.getuid() and found.st_mode == stat.S_IFDIR | 0o700:
        return folder
    return Path(tempfile.mkdtemp(prefix="soundseek-"))
