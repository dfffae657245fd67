import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from spherical_head import binaural

from soundseek.errors import InputError
from soundseek.estimate import LATERALS_RAD
from soundseek.hearing import Hearing
from soundseek.hearing.beeps import network as beeps
from soundseek.hearing.network import forward
from soundseek.hearing.predictors import load_networks
from soundseek.hearing.separation import network as separator
from soundseek.hearing.weights_file import DEFAULT_WEIGHTS, load_weights
from soundseek.vision.camera import Camera, DepthImage

torch = pytest.importorskip("torch")

from soundseek_sim.training import loop  # noqa: E402
from soundseek_sim.training.cue_model import CueModel  # noqa: E402
from soundseek_sim.training.rendering import Ingredients  # noqa: E402
from soundseek_sim.training.run import Recipe, train  # noqa: E402


def test_torch_and_numpy_run_the_same_network():
    arrays, rng = load_weights(DEFAULT_WEIGHTS).arrays, np.random.default_rng(0)
    inputs = rng.uniform(-0.3, 0.3, (3, 120, 22)).astype("f4"), rng.random((3, 32), "f4")
    tensors = forward(
        {name: torch.from_numpy(array) for name, array in arrays.items()}, *map(torch.from_numpy, inputs)
    )
    for ours, theirs in zip(forward(arrays, *inputs), tensors, strict=True):
        assert ours == pytest.approx(theirs.numpy(), abs=2e-3)


def test_training_learns_left_from_right_and_resumes_exactly(data, tmp_path, monkeypatch):
    soundfile.write(tmp_path / "fan.wav", binaural(0, top_hz=400).T, 48000)
    ingredients, recipe = Ingredients(robot_noises=(tmp_path / "fan.wav",)), Recipe(2000, 12)
    path, provenance = train(data, tmp_path / "run", recipe, ingredients, 1)
    assert [np.sign(Hearing(path).hear(binaural(side), 48000).azimuth_rad) for side in (45, -45)] == [1, -1]
    assert provenance["robot_noises"][0][0] == "fan.wav"

    unbroken, store = path.read_bytes(), loop._store
    next(path.parent.glob("checkpoint*")).unlink()

    def interrupted(*arguments):
        store(*arguments)
        if arguments[-1] == 5:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "_store", interrupted)
    with pytest.raises(KeyboardInterrupt):
        train(data, tmp_path / "run", recipe, ingredients, 1)
    assert train(data, tmp_path / "run", recipe, ingredients, 1)[0].read_bytes() == unbroken
    with pytest.raises(InputError, match="another robot_noises"):
        train(data, tmp_path / "run", recipe, Ingredients(), 1)


def test_separator_trains_and_numpy_runs_what_torch_trained(data, tmp_path):
    path, provenance = train(data, tmp_path, Recipe(200, 5, "separator"), Ingredients(), 1)
    # Before training, each of the 38 owners of a patch is as likely, at a weight of nearly 3.
    assert provenance["validation_losses"]["patches"] < 2 * np.log(38)
    arrays, cues = (
        load_weights(path).arrays,
        np.load(next(tmp_path.glob("train/*.npz")))["cues"][:2] / np.float32(127),
    )
    operations = separator.Operations(torch.relu, lambda x: x.softmax(-1), torch.as_tensor)
    tensors = separator.forward(
        {name: torch.from_numpy(a) for name, a in arrays.items()}, torch.from_numpy(cues), operations
    )
    for ours, theirs in zip(separator.forward(arrays, cues), tensors, strict=True):
        assert np.abs(ours - theirs.numpy()).max() < 2e-3


def test_beep_network_trains_and_replaces_the_shipped_one(data, tmp_path):
    path, _ = train(data, tmp_path, Recipe(200, 30, "beeps"), Ingredients(), 1)
    examples = dict(np.load(next(tmp_path.glob("train/*.npz"))))
    truths_rad = examples.pop("lateral_rad")
    logits = beeps.forward(load_networks(path).beeps.arrays, **examples)
    assert np.corrcoef(LATERALS_RAD[logits.argmax(axis=1)], truths_rad)[0, 1] > 0.5


def test_torchrun_trains_one_model_in_two_processes(data, tmp_path):
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    launch += ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1", "-m", "soundseek"]
    options = [
        "train",
        data,
        "--out",
        tmp_path,
        "--examples",
        "400",
        "--epochs",
        "15",
        "--workers",
        "1",
        "--json",
    ]
    printed = subprocess.check_output(
        [*launch, *options], env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"}, timeout=400
    )
    [result] = map(json.loads, printed.splitlines())
    model = CueModel()
    model.start_from(load_weights(Path(result["weights"])).arrays)
    # An untrained network's loss is the logarithm of its 792 bearings. These few it learns by heart.
    assert loop.evaluate(model, list(tmp_path.glob("train/*.npz")))["bearing"] < np.log(792) - 1


def test_paper_s_network_trains_sees_and_stores_no_resnet(data, tmp_path):
    path, _ = train(data, tmp_path, Recipe(200, 3, "paper"), Ingredients(), 1)
    assert path.stat().st_size < 1 << 20
    depth = DepthImage(np.full((128, 128), 2, np.float32), Camera.level())
    blind, seeing = (Hearing(path).hear(binaural(40), 48000, image) for image in (None, depth))
    assert np.abs(blind.field_db - seeing.field_db).max() > 1e-3
    assert seeing.bearings.sum() == pytest.approx(1)
