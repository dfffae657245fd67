"""Where frames come from: a sound card, or a file that stands in for one."""

import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from soundseek.audio.reading import Recording
from soundseek.audio.windows import BLOCK_S
from soundseek.errors import InputError

# PortAudio has no signal for an unplugged device: it just goes quiet.
_SILENT_S = 1.0
_RETRY_S = 1.0
# Room for the callback to be late. With more, a sound server hands over its audio in bigger, later lumps.
_BUFFER_S = 2 * BLOCK_S


class Chunk(NamedTuple):
    frames: np.ndarray  # (n, inputs)
    monotonic_s: float  # of the first frame
    after_loss: bool


Deliver = Callable[[Chunk], None]


class Source(Protocol):
    rate_hz: int
    problem: str

    def tend(self) -> None:
        """Call a few times a second: it starts the source, and keeps it going."""

    def close(self) -> None: ...


class Device:
    """A sound card by name. It is opened when it appears, and again whenever it is lost."""

    def __init__(self, name: str, rate_hz: int, inputs: int, deliver: Deliver) -> None:
        # The import fails without PortAudio, which a file does not need.
        import sounddevice

        self.rate_hz = rate_hz
        self.problem = f"{name} is not open yet"
        self._portaudio = sounddevice
        self._name, self._inputs, self._deliver = name, inputs, deliver
        self._stream: sounddevice.InputStream | None = None
        self._active_s = -_RETRY_S
        self._reopened = False

    def tend(self) -> None:
        idle_s = time.monotonic() - self._active_s
        if self._stream is None:
            if idle_s > _RETRY_S:
                self._open()
        elif idle_s > _SILENT_S:
            self.problem = f"{self._name} stopped sending audio: check its cable"
            self.close()

    def close(self) -> None:
        if self._stream is not None:
            self._stream.close()
            self._stream = None

    def _open(self) -> None:
        # Only these private calls make PortAudio list the devices again.
        self._portaudio._terminate()
        self._portaudio._initialize()
        self._reopened = True
        try:
            self._stream = self._portaudio.InputStream(
                device=self._name,
                samplerate=self.rate_hz,
                channels=self._inputs,
                dtype="float32",
                blocksize=round(BLOCK_S * self.rate_hz),
                latency=_BUFFER_S,
                callback=self._on_frames,
            )
            self._stream.start()
            self.problem = ""
        except (ValueError, self._portaudio.PortAudioError) as error:
            self.close()
            self.problem = f"cannot open the sound device {self._name}: {error}. {device_advice()}"
        self._active_s = time.monotonic()

    def _on_frames(self, frames: np.ndarray, count: int, times: Any, status: Any) -> None:
        self._active_s = time.monotonic()
        # PortAudio's times have an arbitrary origin. Through a sound server they leave out the block itself.
        taken_s = self._active_s - max(times.currentTime - times.inputBufferAdcTime, count / self.rate_hz)
        self._deliver(Chunk(frames.copy(), taken_s, status.input_overflow or self._reopened))
        self._reopened = False


def input_devices() -> list[str]:
    import sounddevice

    return [device["name"] for device in sounddevice.query_devices() if device["max_input_channels"] >= 2]


def device_advice() -> str:
    found = ", ".join(input_devices()) or "none"
    return f"Plug it in, close programs that hold it, or set `device`. Devices with two inputs: {found}"


class File:
    """A recording, played in real time and over and over."""

    def __init__(self, path: Path, deliver: Deliver) -> None:
        self._recording = Recording(path)
        self.rate_hz = self._recording.rate_hz
        self.problem = ""
        self._deliver = deliver
        self._closed = threading.Event()
        self._player = threading.Thread(target=self._play, daemon=True)

    def tend(self) -> None:
        if self._player.ident is None:
            self._player.start()

    def close(self) -> None:
        self._closed.set()

    def _play(self) -> None:
        due_s = time.monotonic()
        try:
            for frames in self._frames():
                taken_s, due_s = due_s, due_s + len(frames) / self.rate_hz
                if self._closed.wait(due_s - time.monotonic()):
                    return
                self._deliver(Chunk(frames, taken_s, False))
        except InputError as error:
            self.problem = str(error)

    def _frames(self) -> Iterator[np.ndarray]:
        count = round(BLOCK_S * self.rate_hz)
        kept = np.zeros((0, self._recording.channels), np.float32)
        while True:
            for block in self._recording.blocks(BLOCK_S):
                kept = np.concatenate([kept, block.T])
                if len(kept) >= count:
                    frames, kept = np.split(kept, [count])
                    yield frames
