import os
import shutil
import unicodedata
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from scipy import signal
from spherical_head import binaural

from soundseek.errors import InputError
from soundseek.hearing import Hearing
from soundseek.hearing.labels import (
    DEFAULT_LABEL_WEIGHTS,
    LABEL_THRESHOLD,
    LABELS,
    Labeller,
    examples,
    load_label_weights,
)
from soundseek.hearing.stft import long_spectrogram
from soundseek.hearing.weights_file import DEFAULT_WEIGHTS
from soundseek.recordings import hear_blocks

RATE_HZ = 32000
TIMES_S = np.arange(3 * RATE_HZ) / RATE_HZ


def tune(*pitches_hz, note_s=0.15):
    hz = np.array(pitches_hz)[(TIMES_S / note_s).astype(int) % len(pitches_hz)]
    phase = 2 * np.pi * np.cumsum(hz) / RATE_HZ
    return 0.3 * (np.sin(phase) + 0.3 * np.sin(2 * phase)) * np.exp(-(TIMES_S % note_s) / 0.08)


MINE, THEIRS = tune(880, 1319, 1109, 1760), tune(587, 740, 659, 988, 494, note_s=0.11)
# ISO 8201's beeps, and a siren's yelp.
SMOKE_ALARM = np.sin(2 * np.pi * 3150 * TIMES_S) * (TIMES_S % 1 < 0.5)
YELP = signal.chirp(np.abs(TIMES_S % 0.3 - 0.15), 1500, 0.15, 700)
HUM = sum(np.sin(2 * np.pi * 100 * order * TIMES_S + order**2) / order for order in range(1, 9))


def in_a_room(sound, seed=0):
    rng = np.random.default_rng(seed)
    response = np.append(20, rng.normal(size=16000) * np.exp(-np.arange(16000) / 2300))
    heard = signal.fftconvolve(sound, response)[: len(sound)]
    return heard / heard.std() + 0.03 * rng.normal(size=len(sound))


def powers(*sounds, from_s=1.0, seconds=1.0):
    samples = np.array(sounds, np.float32)[:, round(from_s * RATE_HZ) : round((from_s + seconds) * RATE_HZ)]
    return np.abs(long_spectrogram(samples)) ** 2


def named(labeller, sound):
    probabilities, _ = labeller.label(powers(in_a_room(sound)), 15000)
    return dict(zip(labeller.names, probabilities[0], strict=True))


@pytest.fixture(scope="module")
def labeller():
    return Labeller()


@pytest.mark.parametrize(
    ("sound", "label"), [(SMOKE_ALARM, "alarm"), (YELP, "alarm"), (MINE, "phone"), (HUM, "machine")]
)
def test_names_sounds_in_a_room(labeller, sound, label):
    probabilities = named(labeller, sound)
    assert [name for name in LABELS if probabilities[name] >= LABEL_THRESHOLD] == [label]


def test_gain_company_and_treble_change_nothing(labeller):
    both = powers(in_a_room(MINE), in_a_room(HUM))
    changed = both[:1] * np.float32(1e-12)
    changed[..., 241:] = 1
    for together, alone in zip(labeller.label(both, 15000), labeller.label(changed, 7520), strict=True):
        assert alone[0] == pytest.approx(together[0], abs=1e-3)


@pytest.mark.parametrize("sources", [0, 2])
@pytest.mark.parametrize("frames", [1, 60, 61, 62, 620])
def test_takes_any_length_and_silence(labeller, sources, frames):
    probabilities, timbres = labeller.label(np.zeros((sources, frames, 513), np.float32), 15000)
    assert probabilities.shape == (sources, 13) and ((probabilities >= 0) & (probabilities <= 1)).all()
    assert np.linalg.norm(timbres, axis=1) == pytest.approx(np.ones(sources), abs=1e-4)


def test_a_short_sound_names_a_long_window(labeller):
    sound = np.concatenate([1e-3 * in_a_room(HUM), 1e-3 * in_a_room(HUM), in_a_room(SMOKE_ALARM)])
    probabilities, _ = labeller.label(powers(sound, from_s=0, seconds=7), 15000)
    assert LABELS[probabilities.argmax()] == "alarm"


def test_names_a_sound_of_which_a_louder_one_hides_most(labeller):
    own, noise = powers(in_a_room(MINE), 3 * np.random.default_rng(1).normal(size=len(MINE)))
    mixture = own + noise
    probabilities, _ = labeller.label((mixture * (own / mixture) ** 2)[None], 15000, mixture)
    assert LABELS[probabilities.argmax()] == "phone"


def test_weights_are_read_again_only_when_they_change(tmp_path):
    path = Path(shutil.copy(DEFAULT_LABEL_WEIGHTS, tmp_path))
    assert load_label_weights(path) is load_label_weights(path)
    shutil.copy(DEFAULT_WEIGHTS, path)
    os.utime(path, (0, 0))
    with pytest.raises(InputError, match="no label network"):
        load_label_weights(path)


def test_timbres_follow_the_sound_and_not_the_room(labeller):
    _, (mine, again, theirs) = labeller.label(
        powers(in_a_room(MINE), in_a_room(MINE, 1), in_a_room(THEIRS)), 15000
    )
    assert mine @ again > 0.8 and mine @ theirs < 0.6


@pytest.mark.parametrize("gain", [1, 0.01])
def test_a_long_window_is_the_mean_of_its_seconds_by_amplitude(labeller, gain):
    seconds = powers(in_a_room(SMOKE_ALARM), in_a_room(HUM))
    seconds /= seconds[..., :240].sum(axis=(1, 2), keepdims=True)
    (alarm, hum), _ = labeller.label(seconds, 15000)
    (both,), _ = labeller.label(np.concatenate([seconds[0], gain**2 * seconds[1]])[None], 15000)
    assert both == pytest.approx((alarm + gain * hum) / (1 + gain), abs=0.03)


def between_pauses(sound):
    return np.concatenate([np.zeros(len(sound)), sound, np.zeros(len(sound))]) + 0.01 * np.tile(HUM, 3)


@pytest.mark.parametrize(
    ("name", "samples", "rate_hz", "subtype"),
    [
        ("ring.wav", MINE, RATE_HZ, "PCM_16"),
        ("ring.WAV", 0.01 * MINE + 0.2, 8000, "PCM_16"),
        ("ring.flac", np.stack([MINE, -MINE], 1), 96000, "PCM_24"),
        ("ring.mp3", np.stack([0 * MINE, MINE], 1), 44100, None),
        ("ring/take 1.ogg", 0.1 * in_a_room(MINE, 2), 48000, None),
        ("ring/old/short.wav", MINE[: RATE_HZ * 7 // 10], 22050, "PCM_U8"),
        ("ring.wav", between_pauses(MINE), 16000, "FLOAT"),
    ],
    ids=["plain", "offset", "opposite phase", "one side", "in a room", "short", "with pauses"],
)
def test_learns_from_one_recording_as_users_save_it(tmp_path, name, samples, rate_hz, subtype):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(tmp_path / name, soxr.resample(samples, RATE_HZ, rate_hz), rate_hz, subtype)
    (tmp_path / "__MACOSX").mkdir()
    for clutter in ("notes.txt", "._ring.wav", ".DS_Store", "Thumbs.db"):
        (tmp_path / name).with_name(clutter).write_text("no audio")
    taught = Labeller(tmp_path)
    assert taught.names == (*LABELS, "ring")
    mine = named(taught, MINE)
    assert max(mine, key=mine.get) == "ring" and mine["phone"] >= LABEL_THRESHOLD
    assert max(named(taught, sound)["ring"] for sound in (THEIRS, HUM, SMOKE_ALARM)) < LABEL_THRESHOLD


def test_an_example_extends_a_built_in_label(tmp_path, save, labeller):
    save("Doorbell.wav", MINE, RATE_HZ)
    save(unicodedata.normalize("NFD", "réveil.wav"), THEIRS, RATE_HZ)
    taught = Labeller(tmp_path)
    assert taught.names == (*LABELS, "réveil")
    assert named(labeller, MINE)["doorbell"] < LABEL_THRESHOLD < named(taught, MINE)["doorbell"]
    assert named(taught, HUM)["machine"] == named(labeller, HUM)["machine"]


def test_locate_finds_a_taught_sound(tmp_path, save, run):
    save("examples/mine.wav", MINE, RATE_HZ)
    for sound, heard in ((MINE, True), (THEIRS, False)):
        clip = save("clip.wav", binaural(40, RATE_HZ, 3, sound=in_a_room(sound)), RATE_HZ)
        _, (answer,), _ = run("locate", clip, "--for", "mine", "--examples", tmp_path / "examples")
        assert answer["heard"] is heard


@pytest.mark.parametrize(
    ("chances", "heard"),
    [([0.25], True), ([0.25] + [0] * 8, False), ([0.9] + [0] * 8, True), ([0.25, 0, 0] * 3, True)],
    ids=["short", "one doubtful window", "one sure window", "often doubtful"],
)
def test_a_long_recording_needs_more_than_one_doubtful_window(monkeypatch, chances, heard):
    hearing, script = Hearing(), iter(chances)
    label = hearing.labeller.label

    def scripted(*args):
        probabilities, timbres = label(*args)
        probabilities[:, LABELS.index("dog")] = next(script)
        return probabilities, timbres

    monkeypatch.setattr(hearing.labeller, "label", scripted)
    samples = binaural(40, RATE_HZ, 0.1 + 1.9 * len(chances))
    assert hear_blocks([samples], RATE_HZ, hearing, label="dog").heard is heard


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("notes.txt", b"text", "holds no recording"),
        ("bell/notes.txt", b"text", "bell: it holds no WAV"),
        ("memo.m4a", b"\0\0\0\x1cftypM4A " + bytes(99), "memo.m4a: cannot read it as audio"),
        (" .wav", np.ones(8000), "its name is blank"),
        ("bell.wav", b"", "bell.wav: the file is empty"),
        ("bell.wav", np.full(8000, 0.25), "bell.wav: it is silent"),
        ("bell.wav", np.full(8000, np.nan), "bell.wav: it has a sample that is NaN"),
        ("bell.wav", np.zeros(8000 * 601, np.float32), "bell.wav: it lasts 601 s"),
    ],
    ids=["no audio", "empty label", "voice memo", "blank name", "empty", "silent", "NaN", "too long"],
)
def test_refuses_bad_examples(tmp_path, name, content, cause):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    if isinstance(content, bytes):
        (tmp_path / name).write_bytes(content)
    else:
        soundfile.write(tmp_path / name, content, 8000, "FLOAT")
    with pytest.raises(InputError, match=cause):
        Labeller(tmp_path)


def test_refuses_other_paths(tmp_path, save):
    with pytest.raises(InputError, match="no such folder"):
        Labeller(tmp_path / "missing")
    with pytest.raises(InputError, match="it is a file"):
        Labeller(save("ring.wav", MINE))
    with pytest.raises(InputError, match="no label network"):
        Labeller(weights=DEFAULT_WEIGHTS)
    for number in range(examples.MOST_FILES):
        (tmp_path / f"{number}.wav").touch()
    with pytest.raises(InputError, match="501 recordings"):
        Labeller(tmp_path)
