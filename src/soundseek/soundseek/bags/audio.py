"""A bag's audio as the stream of blocks that the capture node would have sent."""

import heapq
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from soundseek.audio.capture import SampleClock
from soundseek.audio.reading import Recording, check_rate, ear_rows
from soundseek.audio.windows import HOP_S, Block
from soundseek.bags.bag import Bag, Message
from soundseek.bags.definitions import AUDIO, COMMON
from soundseek.errors import InputError
from soundseek.messages.convert import block_of, seconds

_BYTES = (f"{COMMON}AudioData", f"{COMMON}AudioDataStamped")
_TYPES = (AUDIO, *_BYTES, f"{COMMON}Audio", f"{COMMON}AudioStamped")
_TYPED_ARRAYS = {1: "float32_data", 2: "int32_data", 8: "int16_data", 16: "int8_data", 32: "uint8_data"}
_PCM = re.compile(r"([SU]8|[SU](?:16|24|32)[LB]E|F(?:32|64)[LB]E):(\d+):([1-9]\d*)")
_REORDERED_S = 1.0  # a stamp that is farther from the last one is a jump of the clock
_MOST_HELD = 2000
# A message's time that is this far from its sample's tells of a gap: by its stamp, or by when it came.
_STAMPED_GAP_S, _UNSTAMPED_GAP_S = 0.2, 1.0


class Choice(NamedTuple):
    """What to read, where a bag leaves it open."""

    topic: str | None = None
    channels: tuple[int, int] | None = None  # the left and right ear's, from 1
    format: str | None = None  # of bytes with no AudioInfo: mp3, or such as S16LE:48000:2


class Received(NamedTuple):
    received_s: float
    block: Block  # in another package's audio, `first_sample` is -1 until it is counted


def audio_topic(bag: Bag, wanted: str | None) -> str:
    topics = bag.topics_of(*_TYPES)
    if not topics:
        kinds = "soundseek_msgs/Audio or audio_common_msgs, as `soundseek record` does"
        raise InputError(
            bag.path, f"it has no audio topic. It holds {bag.listing(bag.types)}. Record {kinds}"
        )
    matching = [topic for topic in topics if not wanted or topic.lstrip("/") == wanted.lstrip("/")]
    if len(matching) != 1:
        problem = f"no audio topic {wanted}" if wanted else "several audio topics"
        raise InputError(bag.path, f"it has {problem}. Pass --audio-topic with one of {bag.listing(topics)}")
    return matching[0]


def audio_blocks(bag: Bag, choice: Choice) -> Iterator[Received]:
    topic = audio_topic(bag, choice.topic)
    try:
        if bag.types[topic] == AUDIO:
            for m in _in_order(bag.messages([topic])):
                block = block_of(m.value)
                yield Received(m.received_s, replace(block, samples=_ears(block.samples, choice)))
        else:
            read = _from_bytes if bag.types[topic] in _BYTES else _from_arrays
            pieces = _aligned(partial(read, bag, topic, choice))
            stamped = bag.types[topic].endswith("Stamped")
            yield from _counted(pieces, _STAMPED_GAP_S if stamped else _UNSTAMPED_GAP_S)
    except InputError as error:
        if error.args[0] == str(bag.path):
            raise
        others = set(bag.topics_of(*_TYPES)) - {topic}
        advice = f". --audio-topic can name {bag.listing(others)}" if others else ""
        raise InputError(bag.path, f"{bag.listing([topic])}: {error.args[1]}{advice}") from error


def _stamp_s(message: Message) -> float:
    """Some senders leave the stamp at zero."""
    header = getattr(message.value, "header", None)
    return (header and seconds(header.stamp)) or 0.0


def _in_order(messages: Iterable[Message]) -> Iterator[Message]:
    """By stamp, for those that came a little out of order. A message that came twice goes once."""
    held: list[tuple[float, int, Message]] = []
    numbers, sent_s = count(), 0.0

    def release(before_s: float) -> Iterator[Message]:
        nonlocal sent_s
        while held and (held[0][0] < before_s or len(held) > _MOST_HELD):
            stamp_s, _, message = heapq.heappop(held)
            index = getattr(message.value, "first_sample", None)
            if index is None or stamp_s != sent_s or not stamp_s:
                yield message
            sent_s = stamp_s

    for message in messages:
        stamp_s = _stamp_s(message)
        yield from release(np.inf if held and stamp_s < held[0][0] - _REORDERED_S else stamp_s - _REORDERED_S)
        heapq.heappush(held, (stamp_s, next(numbers), message))
    yield from release(np.inf)


def _aligned(read: Callable[[], Iterator[Received | None]]) -> Iterator[Received | None]:
    """`read` gives None for a message that ends in mid-frame. A frame is one sample of each channel.

    One such message is damaged, and becomes a gap. Several may come from a sender that splits frames between
    messages, and then nothing tells which ear a message starts with.
    """
    for piece in read():
        if piece is None and (ragged := sum(other is None for other in read())) > 1:
            raise InputError(
                "audio",
                f"{ragged} messages end in mid-frame, so the left ear cannot be told from the right. "
                "Check the format and the number of channels, and have the sender publish whole frames",
            )
        yield piece


def _counted(pieces: Iterable[Received | None], gap_s: float) -> Iterator[Received]:
    clock, lag_s, after_loss = None, 0.0, False
    for piece in pieces:
        if piece is None:
            after_loss = True
            continue
        received_s, block = piece
        check_rate("audio", block.rate_hz)
        if clock is None or clock.rate_hz != block.rate_hz:
            clock = SampleClock(block.rate_hz, gap_s)
        # Stamps that jump while the messages keep coming tell of a clock that was set, and not of a gap.
        if abs(received_s - block.time_s - lag_s) > 2 * _REORDERED_S:
            lag_s = received_s - block.time_s
        counted, after_loss = clock.stamp(block.samples, block.time_s + lag_s, after_loss), False
        yield Received(received_s, replace(counted, time_s=counted.time_s - lag_s))


def _piece(message: Message, samples: np.ndarray, rate_hz: int) -> Received:
    check_rate("audio", rate_hz)
    time_s = _stamp_s(message) or message.received_s - samples.shape[1] / rate_hz
    return Received(message.received_s, Block(samples, rate_hz, -1, time_s))


def _from_arrays(bag: Bag, topic: str, choice: Choice) -> Iterator[Received | None]:
    for message in _in_order(bag.messages([topic])):
        audio = getattr(message.value, "audio", message.value)
        if audio.info.format not in _TYPED_ARRAYS or audio.info.channels < 1:
            raise InputError(
                topic, f"format {audio.info.format} in {audio.info.channels} channels is unknown"
            )
        values = getattr(audio.audio_data, _TYPED_ARRAYS[audio.info.format])
        if len(values) % audio.info.channels:
            yield None
        else:
            yield _piece(message, _ears(_frames(values, audio.info.channels), choice), audio.info.rate)


def _from_bytes(bag: Bag, topic: str, choice: Choice) -> Iterator[Received | None]:
    form = choice.format or _announced_format(bag, topic)
    messages = _in_order(bag.messages([topic]))
    if form.lower() in ("mp3", "flac"):
        yield from _decoded(messages, choice)
        return
    if not (match := _PCM.fullmatch(form.upper())):
        raise InputError(topic, f"its format is {form}. Pass --audio-format as mp3, or such as S16LE:48000:2")
    sample, rate_hz, channels = match[1], int(match[2]), int(match[3])
    width = int(sample[1:].rstrip("LBE")) // 8
    for message in messages:
        data = _bytes_of(message.value)
        if data.startswith(b"RIFF"):
            data = data[data.find(b"data") + 8 :]
        if len(data) % (width * channels):
            yield None
        else:
            yield _piece(message, _ears(_frames(_unpack(data, sample, width), channels), choice), rate_hz)


def _bytes_of(value: Any) -> bytes:
    if not hasattr(audio := getattr(value, "audio", value), "data"):
        raise InputError("audio", "an AudioData of typed arrays says no rate. Record its AudioStamped topic")
    return audio.data.tobytes()


def _announced_format(bag: Bag, topic: str) -> str:
    infos = bag.topics_of(f"{COMMON}AudioInfo")
    beside = [info for info in infos if info.rpartition("/")[0] == topic.rpartition("/")[0]] or infos
    if len(beside) != 1:
        raise InputError(
            topic, "no AudioInfo says its format. Pass --audio-format as mp3, or such as S16LE:48000:2"
        )
    info = next(bag.messages(beside)).value
    raw = info.coding_format.lower() in ("wave", "wav", "raw", "pcm", "")
    return f"{info.sample_format}:{info.sample_rate}:{info.channels}" if raw else info.coding_format


def _decoded(messages: Iterator[Message], choice: Choice) -> Iterator[Received]:
    """A compressed stream is decoded whole, so a gap in it does not show."""
    first = next(messages)
    with TemporaryDirectory(prefix="soundseek-") as scratch:
        with (stream := Path(scratch, "stream")).open("wb") as file:
            file.write(_bytes_of(first.value))
            file.writelines(_bytes_of(message.value) for message in messages)
        recording, time_s = Recording(stream), 0.0
        for samples in recording.blocks(HOP_S):
            block = Block(_ears(samples, choice), recording.rate_hz, -1, time_s)
            time_s = block.end_s
            stamp_s = block.time_s + (_stamp_s(first) or first.received_s)
            yield Received(first.received_s + time_s, replace(block, time_s=stamp_s))


def _unpack(data: bytes, sample: str, width: int) -> np.ndarray:
    order, kind = ">" if sample.endswith("BE") else "<", {"S": "i", "U": "u", "F": "f"}[sample[0]]
    if width != 3:
        return np.frombuffer(data, f"{order}{kind}{width}")
    low_byte = (0, 1) if order == ">" else (1, 0)
    return (
        np.pad(np.frombuffer(data, np.uint8).reshape(-1, 3), [(0, 0), low_byte])
        .view(f"{order}{kind}4")
        .ravel()
    )


def _frames(values: np.ndarray, channels: int) -> np.ndarray:
    """Interleaved samples as float32 (channels, n), with full scale at 1."""
    frames = values.reshape(-1, channels).T.astype(np.float32, order="C")
    if values.dtype.kind != "f":
        frames *= np.float32(2.0 ** (1 - 8 * values.dtype.itemsize))
    return frames - 1 if values.dtype.kind == "u" else frames


def _ears(frames: np.ndarray, choice: Choice) -> np.ndarray:
    rows = ear_rows("audio", len(frames), choice.channels)
    return frames if rows == [0, 1] and len(frames) == 2 else frames[rows]
