"""A sound card for the guided recordings. The capture node streams from one in its own way."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import sounddevice

from soundseek.errors import InputError


class SoundCard:
    """Recordings are (n, 2 ears). `channels` count from 1."""

    def __init__(self, device: str | None, channels: Sequence[int], rate_hz: int) -> None:
        self._device, self._channels, self._rate_hz = device, list(channels), rate_hz
        with self._naming_faults():
            sounddevice.check_input_settings(device, max(channels), samplerate=rate_hz)

    def record(self, time_s: float) -> np.ndarray:
        with self._naming_faults():
            count = round(time_s * self._rate_hz)
            return sounddevice.rec(
                count, self._rate_hz, mapping=self._channels, device=self._device, blocking=True
            )

    def play_and_record(self, mono: np.ndarray) -> np.ndarray:
        """It plays on the first output alone, since two loudspeakers would be two sources."""
        with self._naming_faults():
            frames = np.column_stack([mono, 0 * mono])
            return sounddevice.playrec(
                frames, self._rate_hz, input_mapping=self._channels, device=self._device, blocking=True
            )

    @contextmanager
    def _naming_faults(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, sounddevice.PortAudioError) as error:
            raise InputError(
                self._device or "the default sound device", f"cannot record ({error})"
            ) from error
