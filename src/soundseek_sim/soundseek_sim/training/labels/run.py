"""One training run of the label network, from folders of recordings to a weights file."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from tqdm import tqdm

from soundseek.hearing.labels import load_label_weights
from soundseek.hearing.labels.network import ARCHITECTURE
from soundseek.hearing.predictors import load_networks
from soundseek.hearing.weights_file import DEFAULT_SEPARATOR, Weights, load_weights, save_weights
from soundseek_sim.folders import claim_folder, write_arrays
from soundseek_sim.heads import load_head
from soundseek_sim.training.labels.library import labelled_files, load_recording
from soundseek_sim.training.labels.model import LabelModel
from soundseek_sim.training.labels.pairs import Sources, make_pairs
from soundseek_sim.training.labels.teacher import Teacher
from soundseek_sim.training.loop import fit

FORMAT, VERSION = "soundseek label training run", 2
_PAIRS_PER_CHUNK = 4000
_FINE_TUNING_RATE = 0.2  # of the learning rate, so that a short run keeps what its first weights knew


class Recipe(NamedTuple):
    pairs: int
    epochs: int
    seed: int = 0
    bfloat16: bool = False
    teacher: Path | None = None
    start_from: Path | None = None
    learning_rate: float | None = None


def train_labels(sounds: Sequence[Path], heads: Sequence[Path], folder: Path, recipe: Recipe) -> Path:
    """Train in `folder`, or go on from what it holds. Returns the weights' path."""
    files = labelled_files(sounds)
    teacher = Teacher(recipe.teacher) if recipe.teacher else None
    start = load_label_weights(recipe.start_from) if recipe.start_from else None
    provenance = {
        "seed": recipe.seed,
        "sounds": {label: [len(paths), _hash_of(paths)] for label, paths in files.items()},
        "heads": [len(heads), _hash_of(heads)],
        "separator": _hash_of([DEFAULT_SEPARATOR]),
        "teacher": _hash_of([recipe.teacher]) if recipe.teacher else None,
    }
    counts = [
        min(_PAIRS_PER_CHUNK, recipe.pairs - first) for first in range(0, recipe.pairs, _PAIRS_PER_CHUNK)
    ]
    chunks = [folder / "pairs" / f"{number:06}-{count}.npz" for number, count in enumerate(counts)]
    missing = [number for number, chunk in enumerate(chunks) if not chunk.exists()]
    # Reading them first makes a bad one fail before the folder is claimed.
    recordings = {label: {p: load_recording(p) for p in paths} for label, paths in files.items() if missing}
    for head in heads if missing else ():
        load_head(head)
    sources = Sources(recordings, heads, load_networks(None), teacher)
    claim_folder(folder, {"format": FORMAT, "version": VERSION, **provenance})
    for number in tqdm(missing, desc="mix", unit=" chunks"):
        rng = np.random.default_rng([recipe.seed, number])
        write_arrays(chunks[number], make_pairs(sources, counts[number], rng))
    del recordings, sources

    torch.manual_seed(recipe.seed)
    model = LabelModel(teacher.classes if teacher else 0)
    # More pairs or epochs in the same folder reuse what is mixed, and keep the earlier weights.
    stem, parent = f"{recipe.pairs}x{recipe.epochs}{'-bfloat16' * recipe.bfloat16}", None
    if start and recipe.start_from:
        model.start_from(
            {name: value.detach().numpy() for name, value in model.weights().items()} | dict(start)
        )
        model.learning_rate *= _FINE_TUNING_RATE
        parent = _hash_of([recipe.start_from])
        stem += f"-from-{parent}"
    if recipe.learning_rate:
        model.learning_rate = recipe.learning_rate
        stem += f"-rate-{recipe.learning_rate:g}"
    fit(model, chunks, recipe.epochs, folder / f"checkpoint-{stem}.safetensors", recipe.seed, recipe.bfloat16)
    path = folder / f"weights-{stem}.safetensors"
    provenance = recipe._asdict() | provenance | {"start_from": parent}
    if recipe.start_from:
        provenance["earlier"] = load_weights(recipe.start_from).provenance
    save_weights(path, Weights(ARCHITECTURE, model.arrays(), provenance))
    return path


def _hash_of(paths: Sequence[Path]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(path.read_bytes()).digest() for path in paths)).hexdigest()[
        :16
    ]
