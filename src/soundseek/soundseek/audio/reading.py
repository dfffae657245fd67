"""Read recordings of any length, a block at a time."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from soundseek.errors import InputError

MIN_RATE_HZ, MAX_RATE_HZ = 8000, 192000


def check_rate(subject: object, rate_hz: float) -> None:
    if not MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
        raise InputError(
            subject, f"its sample rate is {rate_hz} Hz, outside {MIN_RATE_HZ} to {MAX_RATE_HZ} Hz"
        )


class Recording:
    """A WAV, FLAC, OGG or MP3 file, or any other that libsndfile reads."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        if not self.path.is_file():
            raise InputError(
                path, "it is a folder, not a recording" if self.path.is_dir() else "no such file"
            )
        if not self.path.stat().st_size:
            raise InputError(path, "the file is empty")
        with self._open() as file:
            self.rate_hz: int = file.samplerate
            self.channels: int = file.channels
            self.duration_s: float = file.frames / file.samplerate
        if not self.duration_s:
            raise InputError(path, "it is empty: it holds no samples")
        check_rate(path, self.rate_hz)

    def blocks(self, block_s: float = 4.0) -> Iterator[np.ndarray]:
        """All its channels, as float32 (channels, n)."""
        done = 0
        with self._open() as file:
            try:
                while len(block := file.read(round(block_s * self.rate_hz), "float32", always_2d=True)):
                    if not np.isfinite(block).all():
                        time_s = (done + np.isfinite(block).all(axis=1).argmin()) / self.rate_hz
                        raise InputError(
                            self.path, f"it has a sample that is NaN or infinite at {time_s:.2f} s"
                        )
                    done += len(block)
                    yield np.ascontiguousarray(block.T)
            except soundfile.LibsndfileError as error:
                cause = f"it is damaged or cut off after {done / self.rate_hz:.0f} s ({error.error_string})"
                raise InputError(self.path, cause) from error

    def _open(self) -> soundfile.SoundFile:
        try:
            return soundfile.SoundFile(bytes(self.path))
        except (soundfile.LibsndfileError, TypeError) as error:
            raise InputError(self.path, "cannot read it as audio; give WAV, FLAC, OGG or MP3") from error


def ear_blocks(recording: Recording, channels: tuple[int, int] | None = None) -> Iterator[np.ndarray]:
    """The two ears' samples, a block at a time."""
    rows = ear_rows(recording.path, recording.channels, channels)
    return (block[rows] for block in recording.blocks())


def ear_rows(path: object, count: int, channels: tuple[int, int] | None) -> list[int]:
    """Which of `count` channels are the ears, from 0."""
    if count == 1:
        raise InputError(path, "it is mono, and a bearing needs two ears")
    if count > 2 and not channels:
        raise InputError(
            path, f"it has {count} channels. Say which are the ears with --channels LEFT RIGHT, from 1"
        )
    if channels and not 1 <= min(channels) <= max(channels) <= count:
        raise InputError(path, f"it has only the channels 1 to {count}")
    return [channel - 1 for channel in channels or (1, 2)]
