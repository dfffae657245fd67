"""Name a sound: with the labels that the network knows, and with those that a user teaches by example."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

import numpy as np
from scipy.special import expit

from soundseek.errors import InputError
from soundseek.estimate import UNNAMED
from soundseek.hearing.labels.examples import MOST_FILES, example_files, example_windows
from soundseek.hearing.labels.network import ARCHITECTURE, LABELS, SHAPES, TIMBRE_SIZE, forward
from soundseek.hearing.labels.spectra import BANDS, FRAMES, band_powers, seconds_of
from soundseek.hearing.weights_file import MAX_MB, SHIPPED, load_weights
from soundseek.support.files import within_limit

__all__ = [
    "DEFAULT_LABEL_WEIGHTS",
    "LABELS",
    "LABEL_THRESHOLD",
    "Labeller",
    "load_label_weights",
]

DEFAULT_LABEL_WEIGHTS = SHIPPED / "labels.safetensors"
# The values below were tuned on validation sounds under speech, through Hearing in the validation rooms.
# A source is taken for a label from this probability up. An absent sound then passes in 2% of clips.
LABEL_THRESHOLD = 0.2
# A timbre this like an example's has a probability of 0.5, and this much more multiplies its odds by e.
_TAUGHT_LIKENESS, _TAUGHT_SOFTNESS = 0.6, 0.06
_BEHIND_TAUGHT = 0.98  # the most that a built-in label gets, of a taught one that matches
# In log odds. Training's widest mix of real recordings is "other", so the network gives it all that is new.
_OTHER_HANDICAP = 0.7
_SPEECH, _SHOUT, _OTHER = map(LABELS.index, ("speech", "shout", UNNAMED))
_BATCH = 8  # windows at a time, which fit in a core's cache


class Labeller:
    def __init__(self, examples: Path | None = None, weights: Path | None = None) -> None:
        """The shipped network unless another is given, and the sounds in a folder of examples."""
        self._weights = load_label_weights(Path(weights or DEFAULT_LABEL_WEIGHTS))
        files = example_files(Path(examples)) if examples else {}
        if (count := sum(map(len, files.values()))) > MOST_FILES:
            raise InputError(examples, f"it holds {count} recordings; the limit is {MOST_FILES}")
        self.names: tuple[str, ...] = tuple(dict.fromkeys([*LABELS, *files]))
        self._taught = {
            self.names.index(name): np.concatenate([self._learn(path) for path in paths])
            for name, paths in files.items()
        }

    def label(
        self, powers: np.ndarray, limit_hz: float, mixture: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each source's probabilities over `names`, and its timbre as a unit vector.

        `powers` is (sources, frames, bins), from `long_spectrogram`, at any gain. If the sources were
        separated, `mixture` is the (frames, bins) that they came from.
        """
        if not len(powers):
            return np.zeros((0, len(self.names)), np.float32), np.zeros((0, TIMBRE_SIZE), np.float32)
        seconds = seconds_of(band_powers(powers, limit_hz))
        around = seconds if mixture is None else seconds_of(band_powers(mixture[None], limit_hz))
        windows = (np.broadcast_to(x, seconds.shape).reshape(-1, FRAMES, BANDS) for x in (seconds, around))
        known, timbres = self._predict(*windows)
        probabilities = self._with_taught(known, timbres)
        if seconds.shape[1] == 1:
            return probabilities, timbres
        levels_db = 10 * np.log10(seconds.sum(axis=(2, 3)) + 1e-30)
        by_source = (*levels_db.shape, -1)
        timbres = _by_amplitude(timbres.reshape(by_source), levels_db)
        return _by_amplitude(probabilities.reshape(by_source), levels_db), _unit(timbres)

    def _predict(self, windows: np.ndarray, mixtures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        parts = [
            forward(self._weights, windows[at : at + _BATCH], mixtures[at : at + _BATCH])
            for at in range(0, len(windows), _BATCH)
        ]
        logits, timbres, _ = map(np.concatenate, zip(*parts, strict=True))
        logits[:, _OTHER] -= _OTHER_HANDICAP
        probabilities = expit(logits)
        # Lively talk is a little like a shout, and a home has far more of it. It must not raise an alert.
        lead = probabilities[:, _SHOUT] / (probabilities[:, _SPEECH] + 1e-6)
        probabilities[:, _SHOUT] *= np.minimum(lead, 1) ** 2
        return probabilities, _unit(timbres)

    def _learn(self, path: Path) -> np.ndarray:
        """The timbres of an example's windows."""
        windows = example_windows(path)
        probabilities, timbres = self._predict(windows, windows)
        # People often talk before or after the sound that they record.
        talk = probabilities.argmax(axis=1) == _SPEECH
        return timbres[~talk] if talk.mean() < 0.5 else timbres

    def _with_taught(self, known: np.ndarray, timbres: np.ndarray) -> np.ndarray:
        if not self._taught:
            return known
        taught = np.zeros((len(known), len(self.names)), np.float32)
        for column, examples in self._taught.items():
            likeness = (timbres @ examples.T).max(axis=1)
            taught[:, column] = expit((likeness - _TAUGHT_LIKENESS) / _TAUGHT_SOFTNESS)
        # A user's own ringtone is still a phone, but the name that they gave it comes first.
        best = taught.max(axis=1, keepdims=True)
        known = np.minimum(known, np.where(best >= 0.5, _BEHIND_TAUGHT * best, 1))
        taught[:, : len(LABELS)] = np.maximum(taught[:, : len(LABELS)], known)
        return taught


def load_label_weights(path: Path) -> Mapping[str, np.ndarray]:
    """A file is read again only if it has changed."""
    return _read(path, within_limit(path, MAX_MB).stat().st_mtime_ns)


@lru_cache(4)
def _read(path: Path, _modified_ns: int) -> Mapping[str, np.ndarray]:
    architecture, arrays, _ = load_weights(path)
    if architecture != ARCHITECTURE or any(np.shape(arrays.get(name, ())) != SHAPES[name] for name in SHAPES):
        raise InputError(path, "it holds no label network, such as `soundseek train-labels` writes")
    return arrays


def _by_amplitude(rows: np.ndarray, levels_db: np.ndarray) -> np.ndarray:
    """Loud windows count for more, since a quiet one holds only the sound's edge or its echo."""
    shares = 10 ** ((levels_db - levels_db.max(axis=-1, keepdims=True)) / 20)[..., None]
    return (rows * shares).sum(axis=-2) / shares.sum(axis=-2)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)
