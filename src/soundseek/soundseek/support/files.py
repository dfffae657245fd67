"""Refuse files that are too large to read, and write files so that a kill never leaves half of one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from soundseek.errors import InputError


def within_limit(path: Path, limit_mb: int) -> Path:
    """`path`, once it is known to be a file that can be read whole."""
    if not path.is_file():
        raise InputError(path, "no such file")
    if path.stat().st_size > limit_mb << 20:
        raise InputError(path, f"it is over {limit_mb:,} MB, which is the limit")
    return path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A hidden path to write to, which becomes `path` if all goes well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.getpid()}-{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
