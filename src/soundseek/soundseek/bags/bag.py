"""A bag's topics and messages, whatever its storage."""

import sqlite3
import struct
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import apsw
import zstandard
from rosbags import rosbag1, rosbag2
from rosbags.serde import SerdeError
from rosbags.typesys import TypesysError

from soundseek.bags.definitions import typestore_for
from soundseek.bags.storage import ZSTD_MAGIC, readable, storage_files
from soundseek.errors import InputError

_MAX_MESSAGE_BYTES = 1 << 30
# The readers leave much of a damaged file to the libraries under them.
_DAMAGE = (
    *(rosbag1.ReaderError, rosbag2.ReaderError, SerdeError, TypesysError, apsw.Error, sqlite3.Error),
    *(zstandard.ZstdError, struct.error, AssertionError, KeyError, RuntimeError, TypeError, ValueError),
)


class Message(NamedTuple):
    received_s: float
    topic: str
    value: Any


class Bag:
    """Make one with `open_bag`. `types` has the topics that hold a message."""

    def __init__(self, path: Path, scratch: Path) -> None:
        self.path = path
        self.types: dict[str, str] = {}
        self._files = []
        files = storage_files(path)
        # A recorder that is killed as it starts a new part leaves that part empty.
        for number, file in enumerate(file for file in files if file.stat().st_size or len(files) == 1):
            with self._naming_damage():
                self._files.append(readable(file, scratch / str(number)))
                with _reader(self._files[-1]) as reader:
                    for connection in reader.connections:
                        if connection.msgcount:
                            self.types[connection.topic] = connection.msgtype

    def topics_of(self, *types: str) -> list[str]:
        return sorted(topic for topic, kind in self.types.items() if kind in types)

    def listing(self, topics: Collection[str]) -> str:
        return ", ".join(f"{topic} ({self.types[topic]})" for topic in sorted(topics)) or "no messages"

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        """In the order in which they were received."""
        for file in self._files:
            with self._naming_damage(), _reader(file) as reader:
                wanted = [connection for connection in reader.connections if connection.topic in topics]
                stores = {connection.id: typestore_for(connection) for connection in wanted}
                for connection, time_ns, raw in reader.messages(wanted) if wanted else ():
                    store = stores[connection.id]
                    if file.suffix == ".bag":
                        value = store.deserialize_ros1(raw, connection.msgtype)
                    else:
                        value = store.deserialize_cdr(_plain(raw), connection.msgtype)
                    yield Message(time_ns / 1e9, connection.topic, value)

    @contextmanager
    def _naming_damage(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            raise InputError(self.path, f"it is damaged, or is not a bag ({error})") from error


@contextmanager
def open_bag(path: str | Path) -> Iterator[Bag]:
    with TemporaryDirectory(prefix="soundseek-") as scratch:
        yield Bag(Path(path), Path(scratch))


def _reader(file: Path) -> rosbag1.Reader | rosbag2.Reader:
    return rosbag1.Reader(file) if file.suffix == ".bag" else rosbag2.Reader(file)


def _plain(raw: bytes) -> bytes:
    """rosbag2 can compress each message, and says so only in metadata.yaml. CDR never starts like this."""
    if raw[:4] != ZSTD_MAGIC:
        return raw
    if zstandard.frame_content_size(raw) > _MAX_MESSAGE_BYTES:
        raise ValueError("a message unpacks to over 1 GB")
    return zstandard.decompress(raw, _MAX_MESSAGE_BYTES)
