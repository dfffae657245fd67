import numpy as np
import pytest
import soundfile
import soxr

from soundseek.hearing.labels import (
    DEFAULT_LABEL_WEIGHTS,
    LABEL_THRESHOLD,
    LABELS,
    Labeller,
    load_label_weights,
)
from soundseek.hearing.labels.network import forward
from soundseek.hearing.labels.spectra import band_powers
from soundseek.hearing.predictors import load_networks
from soundseek.hearing.stft import long_spectrogram
from soundseek_sim.household_sounds import household_sound

torch = pytest.importorskip("torch")

from soundseek_sim.training.labels import library, mixtures, model, pairs, rooms, signals  # noqa: E402


def windows(name):
    sound = household_sound(name)
    starts = range(0, min(len(sound) - 32000, 96000), 16000)
    loud = [sound[start:][:32000] for start in starts if sound[start:][:32000].std() > 0.5 * sound.std()]
    return np.abs(long_spectrogram(np.array(loud))) ** 2


@pytest.fixture
def sounds(tmp_path):
    for folder, name in (("speech", "speech-1"), ("dog/pound", "shout-1"), ("unlabelled", "dishes-1")):
        (tmp_path / "sounds" / folder).mkdir(parents=True)
        soundfile.write(tmp_path / "sounds" / folder / "one.wav", household_sound(name), 32000, "FLOAT")
    return tmp_path / "sounds"


@pytest.mark.parametrize("kind", ["alarm", "doorbell", "knock", "phone", "shout", "speech", "water"])
def test_the_shipped_network_names_the_simulators_sounds(kind):
    probabilities, _ = Labeller().label(np.concatenate([windows(kind), windows(f"{kind}-3")]), 15000)
    assert {LABELS[best] for best in probabilities.argmax(axis=1)} == {kind}


@pytest.mark.parametrize("kind", ["tv", "fridge", "dishes", "speech"])
def test_everyday_sounds_are_no_emergency(kind):
    probabilities, _ = Labeller().label(np.concatenate([windows(f"{kind}-{n}") for n in range(3)]), 15000)
    assert (
        probabilities[:, [LABELS.index(name) for name in ("alarm", "shout", "baby")]].max() < LABEL_THRESHOLD
    )


def test_torch_and_numpy_run_the_same_network():
    arrays, bands = load_label_weights(DEFAULT_LABEL_WEIGHTS), band_powers(windows("tv"))
    tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
    mixture = bands + bands[::-1]
    theirs = forward(tensors, torch.from_numpy(bands), torch.from_numpy(mixture), torch, model._convolve)
    for ours, other in zip(forward(arrays, bands, mixture), theirs, strict=True):
        assert ours == pytest.approx(other.numpy(), abs=2e-3)


def test_training_sees_what_hearing_does_at_twice_the_rate():
    noise = np.random.default_rng(0).standard_normal(31744, np.float32)
    bands = band_powers(np.abs(long_spectrogram(noise[None])[0]) ** 2)
    levels_db = pairs._levels(soxr.resample(noise, 32000, 16000)) / -pairs.STEPS_PER_DB
    assert levels_db[1:-1, :-1] == pytest.approx(10 * np.log10(bands / bands.max())[1:-1, :-1], abs=0.5)


def test_a_separated_voice_belongs_to_the_sound_in_its_direction():
    rng, networks = np.random.default_rng(0), load_networks(None)
    room = rooms.random_room(rng, ())
    right, *_, left = sorted(room.places, key=lambda place: place.lateral_rad)
    # One sound has the first half of the second, and the other has the last.
    early, late = signals.white(rng, 24000) * [np.arange(24000) < 14000, np.arange(24000) > 16000]
    sounds = [mixtures.played(rng, early, left), mixtures.played(rng, late, right)]
    voices = [voice for _ in range(4) for voice in mixtures.separated(rng, networks, sounds, room.noises)]
    assert {voice.owner for voice in voices} == {0, 1}
    for voice in voices:
        assert (voice.bands[:30].sum() < voice.bands[30:].sum()) == voice.owner
        assert (voice.bands <= 1.001 * voice.mixture).all()


def test_every_maker_gives_a_sound(sounds):
    rng, files = np.random.default_rng(0), library.labelled_files([sounds])
    recordings = {label: {path: library.load_recording(path) for path in files[label]} for label in files}
    for makers in library.Library(recordings, rng)._makers.values():
        for sound in (make(rng) for make in makers for _ in range(3)):
            assert sound.shape == (signals.LENGTH,) and np.isfinite(sound).all() and sound.any()


def test_training_learns_a_label_and_repeats_exactly(sounds, tmp_path, command):
    words = "train-labels", sounds, "--out", tmp_path / "run", "--start-from", DEFAULT_LABEL_WEIGHTS
    words += "--pairs", 200, "--epochs", 8
    _, (record,), _ = command(*words)
    dog = LABELS.index("dog")
    before, after = (
        Labeller(weights=path).label(windows("shout-1"), 15000)[0] for path in (None, record["weights"])
    )
    assert after[:, dog].mean() > 5 * before[:, dog].mean()

    (weights,), (checkpoint,) = (tmp_path.glob(f"run/{name}*") for name in ("weights", "checkpoint"))
    first = weights.read_bytes()
    assert command(*words)[0] == 0 and weights.read_bytes() == first
    checkpoint.unlink()
    assert command(*words)[0] == 0 and weights.read_bytes() == first


def test_refuses_bad_folders_before_it_writes(sounds, tmp_path, command):
    def refusal(*words):
        status, _, said = command("train-labels", *words, "--out", tmp_path / "run")
        assert status == 2 and not (tmp_path / "run").exists()
        return said

    assert "a folder of recordings for each label" in refusal(sounds / "speech")
    assert "missing.tflite" in refusal(sounds, "--teacher", tmp_path / "missing.tflite")
    (tmp_path / "head.sofa").write_bytes(b"no head")
    assert "head.sofa" in refusal(sounds, "--hrtf", tmp_path / "head.sofa")
    (sounds / "speech" / "cut.wav").write_bytes(b"RIFF")
    assert "cut.wav: cannot read it" in refusal(sounds)
    (sounds / "cat").mkdir()
    assert "cat: no such label" in refusal(sounds)
