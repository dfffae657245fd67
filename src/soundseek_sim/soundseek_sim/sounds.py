"""Sounds for a source to play: a user's files, and synthetic ones. All are mono float32 at RATE_HZ."""

import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import soxr
from scipy import fft

from soundseek.audio.reading import Recording, check_rate
from soundseek.errors import InputError
from soundseek.estimate import WINDOW_S
from soundseek.hearing.beeps import PITCHES_HZ
from soundseek.hearing.features import RATE_HZ

MAX_SOUND_S = 600.0
_LOOP = 2 * RATE_HZ
_TIMES_S = np.arange(_LOOP, dtype=np.float32) / RATE_HZ


def load_sound(path: str | Path) -> np.ndarray:
    recording = Recording(path)
    if recording.duration_s > MAX_SOUND_S:
        raise InputError(
            path, f"it lasts {recording.duration_s:.0f} s; a source's limit is {MAX_SOUND_S:.0f} s"
        )
    mono = np.concatenate([block.mean(axis=0) for block in recording.blocks()])
    return as_sound(mono - mono.mean(), recording.rate_hz, path)


def as_sound(samples: np.ndarray, rate_hz: int, name: object) -> np.ndarray:
    """Mono samples as float32 at RATE_HZ."""
    if not (isinstance(samples, np.ndarray) and samples.ndim == 1):
        advice = f"Give its rate as rate_hz, unless that is {RATE_HZ}. load_sound(path) reads any recording"
        raise InputError(name, f"it must be an array of one channel. {advice}")
    check_rate(name, rate_hz)
    sound = samples.astype(np.float32, copy=False)
    if not np.isfinite(sound).all():
        raise InputError(name, "it has samples that are NaN or infinite")
    sound = sound if rate_hz == RATE_HZ else soxr.resample(sound, rate_hz, RATE_HZ)
    if not sound.any():
        raise InputError(name, "it is silent")
    return np.ascontiguousarray(sound)


def load_sounds(paths: Iterable[str | Path]) -> list[np.ndarray]:
    """With no paths, the ringing phone."""
    return [load_sound(file) for file in sound_files(paths)] or [ringing_phone()]


def sound_files(paths: Iterable[str | Path]) -> list[Path]:
    return files_under(map(Path, paths), (".flac", ".mp3", ".ogg", ".wav"))


def files_under(paths: Iterable[Path], suffixes: tuple[str, ...]) -> list[Path]:
    """Each file that is named, and those with these suffixes in each folder."""
    files = []
    for path in paths:
        if not path.exists():
            raise InputError(path, "no such file or folder")
        # Hidden files include the stubs that macOS leaves beside each copy.
        found = (
            [path]
            if path.is_file()
            else sorted(f for f in path.rglob("[!.]*") if f.suffix.lower() in suffixes)
        )
        if not found:
            raise InputError(path, f"it holds no {', '.join(suffixes)} file")
        files += found
    return files


def ringing_phone() -> np.ndarray:
    """Two bells that a clapper strikes in turn, 20 times a second, for 1.2 s in every 1.6 s."""
    rng = np.random.default_rng(0)
    times_s = _TIMES_S[: int(0.4 * RATE_HZ)]
    ring = np.zeros(int(1.6 * RATE_HZ), np.float32)
    for strike in range(24):
        partials_hz = (880, 1110)[strike % 2] * np.array([[1], [1.51], [2.33], [3.17], [4.1], [5.43], [6.8]])
        bell = np.sin(math.tau * partials_hz * times_s + rng.uniform(0, 6, (7, 1))) * np.exp(
            -times_s * partials_hz / 90
        )
        clap = rng.standard_normal(len(times_s)) * np.exp(-times_s / 0.003)
        ring[strike * RATE_HZ // 20 :][: len(times_s)] += 0.08 * (bell.sum(axis=0) + 1.5 * clap)
    return ring


def random_sound(rng: np.random.Generator) -> np.ndarray:
    """Two seconds of noise, knocks, a call or a tune, for training to hear more than its recordings."""
    kind = rng.choice(4, p=[0.35, 0.2, 0.2, 0.25])
    noise = rng.standard_normal(_LOOP, np.float32)
    if kind == 0:
        return noise if rng.random() < 0.6 else noise * _pulses(rng, rng.uniform(0.05, 0.6))
    if kind == 1:
        return noise * _pulses(rng, log_uniform(rng, 0.002, 0.05))
    pitch_hz = np.full(_LOOP, log_uniform(rng, 90, 3000))
    if kind == 2:
        pitch_hz *= 2 ** (rng.uniform(0, 0.5) * np.sin(math.tau * rng.integers(1, 12) / 2 * _TIMES_S))
        envelope = _pulses(rng, rng.uniform(0.1, 1.5))
    else:
        notes = rng.integers(3, 24)
        note, within = np.divmod(_TIMES_S * notes / 2, 1)
        pitch_hz *= (2 ** (rng.integers(-6, 7, notes) / 12 * rng.integers(2)))[note.astype(int)]
        gate = np.minimum(within, rng.uniform(0.4, 1) - within) / log_uniform(rng, 0.003, 0.1)
        envelope = np.clip(gate, 0, 1) * np.exp(-within * rng.uniform(0, 5))
    phase = (np.cumsum(pitch_hz) / RATE_HZ % 1 * math.tau).astype(np.float32)
    harmonics = np.arange(1, min(int(rng.integers(2, 30)), int(14000 / pitch_hz.max()) + 1), dtype=np.float32)
    gains = (rng.random(len(harmonics)) * harmonics ** -rng.uniform(0, 2)).astype(np.float32)
    tone = gains @ np.sin(harmonics[:, None] * phase)
    return ((tone / tone.std() + noise * log_uniform(rng, 0.0003, 0.2)) * envelope).astype(np.float32)


def random_beeps(rng: np.random.Generator) -> np.ndarray:
    """Two seconds of a nearly pure tone, steady or in beeps."""
    pitch_hz = log_uniform(rng, *((2000, 4500) if rng.random() < 0.5 else (250, 6000)))
    phase = math.tau * (round(2 * pitch_hz) / 2 * _TIMES_S.astype(float) % 1)
    tone = np.sin(phase)
    for order in range(2, min(int(14000 / pitch_hz) + 1, rng.choice([2, 4, 8]))):
        tone += log_uniform(rng, 0.003, 0.3) * np.sin(order * phase)
    if rng.random() < 0.2:
        return tone.astype(np.float32)
    period_s = 2 / rng.choice([2, 2, 2, 3, 4, 8, 16])
    within_s = _TIMES_S % period_s
    edge = np.minimum(within_s, rng.uniform(0.2, 0.8) * period_s - within_s) / log_uniform(rng, 0.0003, 0.02)
    return (tone * edge.clip(0, 1)).astype(np.float32)


def random_beeper(rng: np.random.Generator) -> np.ndarray:
    """One period of a piezoelectric sounder: a beep and its pause, or a tone that never stops."""
    period_s = rng.choice([1.0, 1.0, 1.0, 0.5, 0.25, 0.125])
    times_s = _TIMES_S[: round(period_s * RATE_HZ)]
    pitch_hz = round(period_s * (rng.normal(3150, 200) if rng.random() < 0.5 else rng.uniform(*PITCHES_HZ)))
    # Many slide to their pitch as they start.
    slide = rng.normal(0, 1) * (rng.random() < 0.4) * np.exp(-times_s / log_uniform(rng, 0.005, 0.05))
    phase = (math.tau * (pitch_hz / period_s * times_s.astype(float) % 1 + slide)).astype(np.float32)
    tone = np.sin(phase)
    for order in (2, 3):
        tone += log_uniform(rng, 0.001, 0.3) * np.sin(order * phase + rng.uniform(0, math.tau))
    if rng.random() < 0.08:
        return tone
    edge = (
        np.minimum(times_s, rng.uniform(0.15, 0.7) * period_s - times_s) / log_uniform(rng, 5e-4, 0.02)
    ).clip(0)
    ramp = edge.clip(max=1)
    return tone * (ramp, ramp**2 * (3 - 2 * ramp), 1 - np.exp(-2 * edge))[rng.integers(3)].astype(np.float32)


def varied_sound(rng: np.random.Generator, sound: np.ndarray) -> np.ndarray:
    """A piece of a sound, at another speed and through another loudspeaker."""
    length = fft.next_fast_len(min(max(len(sound), RATE_HZ // 2), 3 * RATE_HZ), real=True)
    spectrum = fft.rfft(sound[rng.integers(max(len(sound) - length, 0) + 1) :][:length], length)
    length = fft.next_fast_len(int(length * 2 ** rng.normal(0, 0.15)), real=True)
    frequencies_hz = np.arange(len(spectrum), dtype=np.float32) * np.float32(RATE_HZ / length)
    spectrum *= random_colour(rng, frequencies_hz, rng.choice([0, 3, 6, 10]))
    if rng.random() < 0.2:  # as if it had once been stored at a lower rate
        spectrum *= np.clip((rng.choice([3900, 7800, 7800, 7800, 10800]) - frequencies_hz) / 300, 0, 1)
    return fft.irfft(spectrum, length)


def audible_end(rng: np.random.Generator, sound: np.ndarray) -> int:
    """Where to end a window, so that it is not all a pause."""
    loud = np.abs(sound[::64])
    return 64 * int(rng.choice(np.flatnonzero(loud >= 0.1 * loud.max()))) + int(
        rng.uniform(0.1, 0.95) * WINDOW_S * RATE_HZ
    )


def random_colour(rng: np.random.Generator, frequencies_hz: np.ndarray, spread_db: float) -> np.ndarray:
    """Gains that wander smoothly over frequency."""
    knots_hz = 62.5 * 2 ** np.arange(0, 8.1, 0.5)
    gains_db = spread_db * (rng.normal(size=17) * 0.6 + rng.normal() * np.linspace(-1.5, 1.5, 17))
    return np.interp(frequencies_hz, knots_hz, 10 ** (gains_db / 20)).astype(np.float32)


def _pulses(rng: np.random.Generator, decay_s: float) -> np.ndarray:
    starts_s = np.sort(rng.uniform(0, 2, rng.integers(2, 16))).astype(np.float32)
    latest = np.searchsorted(starts_s, _TIMES_S) - 1
    since_s = (_TIMES_S - starts_s[latest]) % 2
    attack = np.minimum(since_s / np.float32(decay_s * log_uniform(rng, 0.005, 0.3)), 1)
    fade = np.exp(-np.minimum(since_s / np.float32(decay_s), 20))
    return attack * fade * rng.uniform(0.3, 1, len(starts_s)).astype(np.float32)[latest]


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()
