"""What a head hears of several sources, standing or on the move."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy import fft

from soundseek.estimate import WINDOW_S
from soundseek.geometry import Pose
from soundseek.hearing.features import RATE_HZ
from soundseek_sim.acoustics import Acoustics
from soundseek_sim.heads import Head
from soundseek_sim.sounds import as_sound

WINDOW_SAMPLES = round(WINDOW_S * RATE_HZ)
FULL_SCALE_DB_SPL = 96.0

# A sound that is cut off would click, and a click is easier to place than most sounds.
_FADE_SAMPLES = RATE_HZ // 200
_LONGEST_RESPONSE = 2 * RATE_HZ
_SHORTEST_PIECE = RATE_HZ // 20


@dataclass(eq=False)
class Emitter:
    """A source that loops a sound. To move it, give it new `acoustics` between two blocks."""

    acoustics: Acoustics
    sound: np.ndarray  # mono
    level_db: float = -26.0  # its mean power at 1 m in the open while it sounds, relative to full scale
    # The start and end of each turn, in order. Each plays the sound from its start. None: it never stops.
    on_s: Sequence[tuple[float, float]] | None = None
    rate_hz: int = RATE_HZ  # of `sound`, which is resampled if need be

    def __post_init__(self) -> None:
        self.sound, self.rate_hz = as_sound(self.sound, self.rate_hz, "an Emitter's sound"), RATE_HZ
        self._amplitude = float(np.sqrt(self.sound @ self.sound / len(self.sound)))

    def turns_between(self, start: int, end: int) -> list[tuple[int, int]]:
        """The first and the end sample of each turn that sounds from sample `start` up to `end`."""
        if self.on_s is None:
            return [(start - start % len(self.sound) - len(self.sound) * _FADE_SAMPLES, end + _FADE_SAMPLES)]
        first = bisect_left(self.on_s, start / RATE_HZ, key=lambda turn: turn[1])
        last = bisect_left(self.on_s, end / RATE_HZ, key=lambda turn: turn[0])
        return [(round(on * RATE_HZ), round(min(off, 1e9) * RATE_HZ)) for on, off in self.on_s[first:last]]

    def played(self, start: int, end: int) -> np.ndarray:
        """What it sends out from sample `start` up to `end`."""
        samples = np.zeros(end - start, np.float32)
        gain = np.float32(10 ** (self.level_db / 20) / self._amplitude)
        for on, off in self.turns_between(start, end):
            _add_turn(samples, self.sound, gain, on - start, off - start)
        return samples


@njit(cache=True, fastmath=True)
def _add_turn(samples: np.ndarray, sound: np.ndarray, gain: np.float32, on: int, off: int) -> None:
    at, end = max(on, 0), min(off, len(samples))
    while at < end:
        piece = sound[(at - on) % len(sound) :][: end - at]
        out = samples[at:]
        if at - on >= _FADE_SAMPLES and off - at - len(piece) >= _FADE_SAMPLES:
            for i in range(len(piece)):
                out[i] += gain * piece[i]
        else:
            for i in range(len(piece)):
                out[i] += gain * piece[i] * min(at + i - on, off - at - i, _FADE_SAMPLES) / _FADE_SAMPLES
        at += len(piece)


class Soundscape:
    def __init__(
        self,
        head: Head,
        emitters: Sequence[Emitter],
        seed: int = 0,
        hiss_db: float = -90.0,
        ambience: np.ndarray | None = None,
    ) -> None:
        """`hiss_db` is the microphones' own noise. `ambience` is a loop (2, n) that is heard everywhere."""
        self.head, self.emitters = head, list(emitters)
        self._rng, self._hiss = np.random.default_rng(seed), 10 ** (hiss_db / 20)
        self._ambience = ambience
        self._sample = 0
        self._standing: dict[Emitter, tuple[Pose, Acoustics, np.ndarray]] = {}
        self._streams: dict[Emitter, _Stream] = {}

    def window(self, pose: Pose, end_s: float) -> np.ndarray:
        """The second that ends at `end_s`, heard standing at `pose`."""
        end = round(end_s * RATE_HZ)
        audio = self._noise(end, WINDOW_SAMPLES)
        for emitter in self._audible(end, WINDOW_SAMPLES):
            if self._standing.get(emitter, ())[:2] != (pose, emitter.acoustics):
                self._standing[emitter] = pose, emitter.acoustics, emitter.acoustics.response(pose, self.head)
            response = self._standing[emitter][2]
            dry = emitter.played(end - _transform_size(response, WINDOW_SAMPLES), end)
            audio += _convolved(dry, response, WINDOW_SAMPLES)
        return audio

    def advance(self, pose: Pose, n_samples: int) -> np.ndarray:
        """The next block of a continuous stream, during which the head moves on to `pose`."""
        self._sample += n_samples
        audio, piece = self._noise(self._sample, n_samples), max(n_samples, _SHORTEST_PIECE)
        self._streams = {
            emitter: self._streams.get(emitter) or _Stream(emitter, self.head)
            for emitter in self._audible(self._sample, n_samples)
        }
        if not self._streams:
            return audio
        # Both ears, through the responses at the block's start and at its end.
        size = fft.next_fast_len(2 * piece, real=True)
        spectra = np.zeros((2, 2, size // 2 + 1), np.complex64)
        wanted = [
            own for stream in self._streams.values() for own in stream.move_on(pose, self._sample, piece)
        ]
        # All in one call, since the library transforms several rows for the price of one.
        rows = fft.rfft(np.concatenate([own.samples for own in wanted]), overwrite_x=True)
        for own in wanted:
            own.spectra, rows = rows[: len(own.samples)], rows[len(own.samples) :]
        for stream in self._streams.values():
            stream.add_to(spectra)
        _add_faded(audio, fft.irfft(spectra, size)[..., size - n_samples :])
        return audio

    def _audible(self, end: int, n_samples: int) -> list[Emitter]:
        start = end - n_samples - _LONGEST_RESPONSE
        return [emitter for emitter in self.emitters if emitter.turns_between(start, end)]

    def _noise(self, end: int, n_samples: int) -> np.ndarray:
        # Uniform noise is as white as Gaussian, and three times as quick to draw.
        noise = (self._rng.random((2, n_samples), np.float32) - 0.5) * np.float32(self._hiss * 12**0.5)
        return noise if self._ambience is None else noise + looped(self._ambience, end - n_samples, n_samples)


@dataclass(eq=False)
class _Rows:
    samples: np.ndarray
    spectra: np.ndarray | None = None  # once they are transformed


class _Stream:
    """One emitter on its way to the ears, by partitioned convolution.

    The response is cut into pieces of a block's length, and each piece meets the sound of that many blocks
    ago. So a block needs new transforms only for the newest sound, and for the pieces that have changed.
    """

    def __init__(self, emitter: Emitter, head: Head) -> None:
        self._emitter, self._head = emitter, head
        self._acoustics: Acoustics | None = None
        self._piece = 0
        self._parts: list[tuple[np.ndarray, _Rows]] = []
        self._dry: dict[int, _Rows] = {}  # by the sample at which each ends

    def move_on(self, pose: Pose, end: int, piece: int) -> list[_Rows]:
        """Go on to the block that ends at sample `end`. Returns what must be transformed for `add_to`."""
        if self._acoustics is not self._emitter.acoustics:
            self._acoustics = self._emitter.acoustics
            self._follow = self._acoustics.follow(self._head)
        if piece != self._piece:
            self._piece, self._parts, self._dry = piece, [], {}
        size, earlier = fft.next_fast_len(2 * piece, real=True), self._parts
        kept = {id(part): pieces for part, pieces in earlier}
        self._parts = [(part, kept.get(id(part)) or _cut(part, piece, size)) for part in self._follow(pose)]
        self._ends = [[pieces for _, pieces in parts] for parts in (earlier or self._parts, self._parts)]
        ages = max(len(pieces.samples) // 2 for parts in self._ends for pieces in parts)
        self._dry = {
            at: self._dry.get(at) or _Rows(self._emitter.played(at - size, at)[None])
            for at in range(end, end - ages * piece, -piece)
        }
        return [rows for rows in (*self._ends[1], *self._dry.values()) if rows.spectra is None]

    def add_to(self, spectra: np.ndarray) -> None:
        for ears, parts in zip(spectra, self._ends, strict=True):
            for pieces in parts:
                assert pieces.spectra is not None
                for response, dry in zip(
                    pieces.spectra.reshape(-1, *ears.shape), self._dry.values(), strict=False
                ):
                    assert dry.spectra is not None
                    _add_product(ears, response, dry.spectra[0])


def _cut(response: np.ndarray, piece: int, size: int) -> _Rows:
    """Both ears' first piece, then their second, and so on, each padded to `size`."""
    starts = range(0, response.shape[1], piece)
    pieces = np.zeros((len(starts), 2, size), np.float32)
    for padded, start in zip(pieces, starts, strict=True):
        padded[:, : min(piece, response.shape[1] - start)] = response[:, start : start + piece]
    return _Rows(pieces.reshape(-1, size))


@njit(cache=True, fastmath=True)
def _add_product(ears: np.ndarray, response: np.ndarray, dry: np.ndarray) -> None:
    for ear in range(2):
        for f in range(len(dry)):
            ears[ear, f] += response[ear, f] * dry[f]


@njit(cache=True, fastmath=True)
def _add_faded(audio: np.ndarray, blocks: np.ndarray) -> None:
    """Fade from the first block to the second, so that motion does not click."""
    step = np.float32(1 / max(audio.shape[1] - 1, 1))
    for ear in range(2):
        before, after = blocks[0, ear], blocks[1, ear]
        for i in range(audio.shape[1]):
            audio[ear, i] += before[i] + np.float32(i) * step * (after[i] - before[i])


def looped(samples: np.ndarray, start: int, n_samples: int) -> np.ndarray:
    """`n_samples` from sample `start` on, of (..., n) samples that have always looped."""
    first = samples[..., start % samples.shape[-1] :][..., :n_samples]
    whole, rest = divmod(n_samples - first.shape[-1], samples.shape[-1])
    return np.concatenate([first, *[samples] * whole, samples[..., :rest]], axis=-1)


def play_looped(sound: np.ndarray, response: np.ndarray, end: int, n_samples: int) -> np.ndarray:
    """The `n_samples` before sample `end`, of a sound that has always looped through `response`."""
    size = _transform_size(response, n_samples)
    return _convolved(looped(sound, end - size, size), response, n_samples)


def _transform_size(response: np.ndarray, n_samples: int) -> int:
    # Few different sizes, so that the transforms' plans are used again.
    return fft.next_fast_len(-(-(n_samples + response.shape[1]) // 4096) * 4096, real=True)


def _convolved(dry: np.ndarray, response: np.ndarray, n_samples: int) -> np.ndarray:
    return fft.irfft(fft.rfft(response, len(dry)) * fft.rfft(dry), len(dry))[:, len(dry) - n_samples :]
