"""One training run, from a data set to a weights file."""

import hashlib
import os
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import distributed

from soundseek.errors import InputError
from soundseek.hearing.features import SETTINGS
from soundseek.hearing.weights_file import Weights, load_weights, save_weights
from soundseek_sim import dataset
from soundseek_sim.folders import claim_folder, read_manifest
from soundseek_sim.heads import load_head
from soundseek_sim.sounds import load_sound
from soundseek_sim.training.beep_model import BeepModel
from soundseek_sim.training.beeps import beeps
from soundseek_sim.training.chunks import ExampleMixer, Mixer, mix_chunks
from soundseek_sim.training.crowds import crowds
from soundseek_sim.training.cue_inputs import encode_cues
from soundseek_sim.training.cue_model import CueModel
from soundseek_sim.training.loop import device, evaluate, fit, rank
from soundseek_sim.training.noises import load_robot_noise
from soundseek_sim.training.paper_model import PaperModel, encode_paper
from soundseek_sim.training.point_model import PeakModel, SourceModel
from soundseek_sim.training.rendering import Ingredients
from soundseek_sim.training.separator_model import SeparatorModel

FORMAT, VERSION = "soundseek training run", 1
# Each architecture's model and inputs. Those with the same inputs can share a folder.
_MODELS: dict[str, tuple[Any, str]] = {
    "beeps": (BeepModel, "beeps"),
    "cues": (CueModel, "cues"),
    "paper": (PaperModel, "paper"),
    "peak": (PeakModel, "cues"),
    "separator": (SeparatorModel, "separator"),
    "source": (SourceModel, "cues"),
}
_MIXERS: dict[str, Mixer] = {
    "beeps": beeps,
    "cues": ExampleMixer(encode_cues, with_rivals=True),
    "paper": ExampleMixer(encode_paper, with_rivals=False),
    "separator": crowds,
}
_VALIDATION_EXAMPLES = 6000


class Recipe(NamedTuple):
    examples: int
    epochs: int
    architecture: str = "cues"
    seed: int = 0
    bfloat16: bool = False
    start_from: Path | None = None
    learning_rate: float | None = None  # the architecture's own, if None


def train(
    data: Path, folder: Path, recipe: Recipe, ingredients: Ingredients, workers: int | None = None
) -> tuple[Path, dict[str, Any]]:
    """Train in `folder`, or go on from what it holds. Returns the weights' path and their provenance."""
    shards = {split: dataset.shard_paths(data, split) for split in ("train", "validation")}
    source = read_manifest(data, dataset.FORMAT, dataset.VERSION)
    model_class, inputs = _MODELS[recipe.architecture]
    provenance = {
        "data": {key: source[key] for key in ("seed", "maps", "samples")},
        "architecture": inputs,
        "seed": recipe.seed,
        **_described(ingredients),
    }
    if "RANK" in os.environ and not distributed.is_initialized():  # started by torchrun
        # The others wait for the first to mix, which can take hours.
        distributed.init_process_group(
            "nccl" if device().type == "cuda" else "gloo", timeout=timedelta(days=2)
        )
    if workers:
        torch.set_num_threads(workers)
    torch.manual_seed(recipe.seed)
    model = model_class()
    model.learning_rate = recipe.learning_rate or model.learning_rate
    parent = None
    if recipe.start_from:
        weights = load_weights(recipe.start_from)
        if weights.architecture != inputs or inputs == "paper":
            cause = "a network can start only from weights of its own kind, and the paper's from none"
            raise InputError(recipe.start_from, cause)
        model.start_from(weights.arrays)
        parent = _hash_of(recipe.start_from)

    def chunks(split: str, examples: int) -> list[Path]:
        seed, mixer = (recipe.seed, list(shards).index(split)), _MIXERS[inputs]
        return (
            mix_chunks(folder / split, shards[split], examples, ingredients, mixer, seed, workers)
            if shards[split]
            else []
        )

    def prepare() -> tuple[list[Path], list[Path]]:
        claim_folder(folder, {"format": FORMAT, "version": VERSION, "features": SETTINGS, **provenance})
        return chunks("train", recipe.examples), chunks(
            "validation", min(_VALIDATION_EXAMPLES, recipe.examples // 5)
        )

    prepared = [prepare() if rank() == 0 else ([], [])]
    if distributed.is_initialized():
        distributed.broadcast_object_list(prepared)
    training, validation = prepared[0]
    # More examples or epochs in the same folder reuse what is mixed, and keep the earlier weights.
    stem = f"{recipe.examples}x{recipe.epochs}"
    if recipe.bfloat16:
        stem += "-bfloat16"
    if recipe.architecture != inputs:
        stem += f"-{recipe.architecture}"
    if recipe.learning_rate:
        stem += f"-rate-{recipe.learning_rate:g}"
    if parent:
        stem += f"-from-{parent}"
    fit(
        model,
        training,
        recipe.epochs,
        folder / f"checkpoint-{stem}.safetensors",
        recipe.seed,
        recipe.bfloat16,
    )
    provenance |= {**recipe._asdict(), "start_from": parent, "validation_losses": evaluate(model, validation)}
    path = folder / f"weights-{stem}.safetensors"
    if rank() == 0:
        save_weights(path, Weights(recipe.architecture, model.arrays(), provenance))
    return path, provenance


def _described(ingredients: Ingredients) -> dict[str, Any]:
    """Each file's name and hash. Reading them here makes a bad one fail now, and not hours into the run."""
    if ingredients.label not in ("energy", "peak"):
        raise InputError(ingredients.label, "no such label; choose energy or peak")
    described: dict[str, Any] = {"label": ingredients.label}
    for kind, load in (("heads", load_head), ("sounds", load_sound), ("robot_noises", load_robot_noise)):
        described[kind] = []
        for path in getattr(ingredients, kind):
            load(path)
            described[kind].append([path.name, _hash_of(path)])
    return described


def _hash_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]
