"""Find a bag's files, and make readable copies of those that are compressed or were cut off.

metadata.yaml is not read: a killed recorder leaves none, and the files hold all that matters.
"""

import re
import shutil
import sqlite3
import struct
from contextlib import closing, suppress
from pathlib import Path

import zstandard

from soundseek.errors import InputError

MAX_UNPACKED_BYTES = 200 << 30
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_NAME = re.compile(r"([^.].*?)(?:_(\d+))?\.(?:db3|mcap|bag)(?:\.zstd)?")
_MCAP_MAGIC = b"\x89MCAP0\r\n"
_MCAP_DATA_END = 0x0F
_MCAP_EMPTY_FOOTER = struct.pack("<BQ20x", 2, 20) + _MCAP_MAGIC


def storage_files(bag: Path) -> list[Path]:
    """The parts of one bag, in order."""
    if not bag.exists():
        raise InputError(bag, "no such file or folder")
    names = _names(bag) if bag.is_dir() else {bag: match} if (match := _NAME.fullmatch(bag.name)) else {}
    if not names:
        raise InputError(bag, "it is not a bag. Give a rosbag2 folder, or a .db3, .mcap or .bag file")
    # A recorder that is killed while it compresses a part leaves the part too.
    files = [file for file in names if file.suffix != ".zstd" or file.with_suffix("") not in names]
    return sorted(files, key=lambda file: int(names[file][2] or 0))


def bags_in(path: Path) -> list[Path]:
    """The bags in a folder of bags, or else `path` itself."""
    if not path.is_dir() or (path / "metadata.yaml").exists():
        return [path]
    names = _names(path)
    folders = [folder for folder in path.iterdir() if folder.is_dir() and _names(folder)]
    parts = sorted(int(match[2] or 0) for match in names.values())
    one_bag = len({match[1] for match in names.values()}) <= 1 and parts == list(range(len(parts)))
    return [path] if one_bag and not folders else sorted([*folders, *names])


def is_bag(path: Path) -> bool:
    return path.is_file() or bool(_names(path))


def _names(folder: Path) -> dict[Path, re.Match]:
    return {
        file: match for file in folder.iterdir() if (match := _NAME.fullmatch(file.name)) and file.is_file()
    }


def readable(file: Path, stem: Path) -> Path:
    """A link to the file, or a mended copy, at `stem` plus its suffix. The file itself is never changed."""
    if file.suffix == ".zstd":
        file = _unpacked(file, stem.with_name(f"{stem.name}-unpacked{Path(file.stem).suffix}"))
    copy = stem.with_suffix(file.suffix)
    if file.suffix == ".mcap" and _ends_early(file):
        _mend_mcap(file, copy)
    elif file.suffix == ".db3" and _was_left_open(file):
        _mend_sqlite(file, copy)
    else:
        # The reader puts the path into a URI, which a ? or a # would end.
        copy.symlink_to(file.resolve())
    return copy


def _unpacked(file: Path, copy: Path) -> Path:
    with zstandard.open(file) as packed, copy.open("wb") as plain:
        while data := packed.read(1 << 22):
            if plain.tell() > MAX_UNPACKED_BYTES:
                raise InputError(
                    file, f"it unpacks to over {MAX_UNPACKED_BYTES >> 30} GB, which is the limit"
                )
            plain.write(data)
    return copy


def _ends_early(file: Path) -> bool:
    with file.open("rb") as mcap:
        started = mcap.read(len(_MCAP_MAGIC)) == _MCAP_MAGIC
        mcap.seek(max(file.stat().st_size - len(_MCAP_MAGIC), 0))
        return started and mcap.read() != _MCAP_MAGIC


def _mend_mcap(file: Path, copy: Path) -> None:
    """Keep the whole records, and close them with a footer that has no index."""
    shutil.copyfile(file, copy)
    end, size = len(_MCAP_MAGIC), file.stat().st_size
    with copy.open("r+b") as mcap:
        while end + 9 <= size:
            mcap.seek(end)
            kind, length = struct.unpack("<BQ", mcap.read(9))
            if kind in (0, _MCAP_DATA_END) or end + 9 + length > size:
                break
            end += 9 + length
        mcap.truncate(end)
        mcap.seek(end)
        mcap.write(_MCAP_EMPTY_FOOTER)


def _logs_of(file: Path) -> list[Path]:
    logs = (file.with_name(file.name + ending) for ending in ("-wal", "-journal"))
    return [log for log in logs if log.exists() and log.stat().st_size]


def _was_left_open(file: Path) -> bool:
    with file.open("rb") as database:
        page_bytes, pages = struct.unpack(">16xH10xI", database.read(32).ljust(32, b"\0"))
    return bool(_logs_of(file)) or file.stat().st_size < page_bytes * pages


def _mend_sqlite(file: Path, copy: Path) -> None:
    """Let SQLite finish from its log, and copy the rows up to the first that is lost."""
    left = copy.with_suffix(".left")
    shutil.copyfile(file, left)
    for log in _logs_of(file):
        shutil.copyfile(log, left.with_name(left.name + log.name.removeprefix(file.name)))
    with closing(sqlite3.connect(left)) as old, closing(sqlite3.connect(copy)) as new:
        old.execute(
            "PRAGMA writable_schema = ON"
        )  # or it refuses a file that is shorter than its header says
        for name, schema in old.execute(
            "SELECT name, sql FROM sqlite_master WHERE type = 'table'"
        ).fetchall():
            if name in ("schema", "topics", "message_definitions", "messages"):
                new.execute(schema)
                with suppress(sqlite3.DatabaseError):
                    rows = old.execute(f"SELECT * FROM {name}")
                    new.executemany(
                        f"INSERT INTO {name} VALUES ({','.join('?' * len(rows.description))})", rows
                    )
        new.execute("CREATE INDEX timestamp_idx ON messages (timestamp)")
        new.commit()
    left.unlink()
