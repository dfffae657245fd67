"""A user's folder of examples, in which NAME.wav or the files in NAME/ make the label NAME."""

import unicodedata
from collections import defaultdict
from pathlib import Path

import numpy as np

from soundseek.audio.reading import Recording
from soundseek.errors import InputError
from soundseek.hearing.features import at_model_rate
from soundseek.hearing.labels.network import LABELS
from soundseek.hearing.labels.spectra import FRAMES, band_powers
from soundseek.hearing.stft import long_spectrogram

MOST_FILES, LONGEST_S = 500, 600.0
# The last few cannot be read. They are listed so that a voice memo is refused, and not passed over.
_AUDIO_SUFFIXES = {
    *(".wav", ".wave", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".aifc", ".au", ".caf"),
    *(".m4a", ".m4r", ".mp4", ".mov", ".aac", ".3gp", ".amr", ".wma", ".webm"),
}
_LAYOUT = "Give a folder that holds NAME.wav, or several recordings in NAME/, for each sound"
_BLOCK_S = 30.0
_SILENT_POWER = 1e-7  # of a frame. A 16-bit file's last bit gives about 1e-4
_STEP_FRAMES, _MOST_WINDOWS = 6, 160  # of one file
# A window holds the sound if it is this near the loudest one, and this far above the pauses. In a steady
# sound, which has no pauses, all that are about as loud as the loudest do.
_WITHIN_DB, _OVER_PAUSES_DB, _AS_LOUD_DB = 18.0, 5.0, 3.0


def example_files(folder: Path) -> dict[str, list[Path]]:
    """Each name's recordings."""
    if not folder.is_dir():
        raise InputError(folder, f"{'it is a file' if folder.exists() else 'no such folder'}. {_LAYOUT}")
    files: dict[str, list[Path]] = defaultdict(list)
    for path in sorted(folder.glob("[!.]*")):
        if path.is_dir() and path.name != "__MACOSX":
            found = sorted(filter(_is_audio, path.rglob("[!.]*")))
            if not found:
                raise InputError(path, "it holds no WAV, FLAC, OGG or MP3 file to learn from")
            files[_label(path, path.name)] += found
        elif _is_audio(path):
            files[_label(path, path.stem)].append(path)
    if not files:
        raise InputError(folder, f"it holds no recording. {_LAYOUT}")
    return dict(files)


def example_windows(path: Path) -> np.ndarray:
    """Band powers (windows, FRAMES, BANDS) of the parts of a recording that are no pause."""
    recording = Recording(path)
    if recording.duration_s > LONGEST_S:
        raise InputError(
            path, f"it lasts {recording.duration_s:.0f} s; an example's limit is {LONGEST_S:.0f} s"
        )
    bands = np.concatenate([_bands(block, recording.rate_hz) for block in recording.blocks(_BLOCK_S)])
    powers = bands.sum(axis=1)
    if powers.max() < _SILENT_POWER:
        raise InputError(path, "it is silent, so there is nothing to learn from it")
    pause = np.percentile(powers[powers >= _SILENT_POWER], 10)
    # A robot also hears the sound as it enters and leaves a window.
    margin = max(FRAMES // 2, FRAMES - len(bands))
    bands = np.pad(bands, [(margin, margin), (0, 0)])
    means = np.convolve(bands.sum(axis=1), np.ones(FRAMES) / FRAMES, "valid")[::_STEP_FRAMES]
    over_pauses = min(pause * 10 ** (_OVER_PAUSES_DB / 10), means.max() * 10 ** (-_AS_LOUD_DB / 10))
    starts = np.flatnonzero(means >= max(over_pauses, means.max() * 10 ** (-_WITHIN_DB / 10))) * _STEP_FRAMES
    starts = starts[np.linspace(0, len(starts) - 1, min(len(starts), _MOST_WINDOWS)).astype(int)]
    return bands[starts[:, None] + np.arange(FRAMES)]


def _bands(block: np.ndarray, rate_hz: int) -> np.ndarray:
    # Channels add as powers, since a pair in opposite phase would cancel as samples.
    spectra = long_spectrogram(at_model_rate(block - block.mean(axis=1, keepdims=True), rate_hz))
    return band_powers((np.abs(spectra) ** 2).sum(axis=0), rate_hz / 2)


def _is_audio(path: Path) -> bool:
    return path.suffix.lower() in _AUDIO_SUFFIXES and not path.is_dir()


def _label(path: Path, name: str) -> str:
    # macOS stores an accent apart from its letter, and a keyboard does not.
    name = unicodedata.normalize("NFC", name).strip()
    if not name:
        raise InputError(path, "its name is blank. Name it after the sound")
    return name.lower() if name.lower() in LABELS else name
