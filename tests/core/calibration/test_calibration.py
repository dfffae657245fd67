"""The ears here are a textbook sphere's, on a mount that is turned 12 degrees to the left."""

import math
from unittest.mock import Mock

import numpy as np
import pytest
import soundfile
from PIL import Image
from spherical_head import binaural, lateral_deg

from soundseek.calibration.online import Learner
from soundseek.geometry import unit_vectors
from soundseek.hearing import Hearing, features
from soundseek.hearing.features import ModelWindow

MOUNT_DEG = 12
AZIMUTHS_DEG = np.arange(-65, 80, 5)


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("takes")
    for number, azimuth_deg in enumerate(AZIMUTHS_DEG):
        soundfile.write(folder / f"{number}.wav", binaural(azimuth_deg - MOUNT_DEG, seed=number).T, 48000)
    return folder


def listed(takes, folder, values, header="file,azimuth_deg,elevation_deg"):
    rows = (f"{takes / f'{number}.wav'},{value},0" for number, value in enumerate(values))
    (folder / "index.csv").write_text("\n".join([header, *rows]))
    return folder


@pytest.mark.parametrize("method", ["network", "ridge"])
def test_a_fit_corrects_locate_and_the_field(run, save, takes, tmp_path, method):
    out = tmp_path / "ears.safetensors"
    status, (fit,), _ = run(
        "calibrate", "fit", listed(takes, tmp_path, AZIMUTHS_DEG), "--out", out, "--method", method
    )
    # The textbook head has no pinnae, so a take may be heard behind. The median leaves that one out.
    assert status == 0 and fit["after"]["median_deg"] < 5 < 10 < fit["before"]["median_deg"]
    file = save("new.wav", binaural(32 - MOUNT_DEG, seconds=3, seed=99))
    _, (found,), _ = run("locate", file, "--calibration", out)
    assert lateral_deg(found["azimuth_deg"], found["elevation_deg"]) == pytest.approx(32, abs=1.5)
    _, (field,), _ = run("field", file, "--calibration", out)
    assert np.sum(field["field"], axis=0) @ np.arange(-4, 5) > 0


def test_a_calibration_shares_the_networks_spectrogram(run, takes, tmp_path, monkeypatch):
    run("calibrate", "fit", listed(takes, tmp_path, AZIMUTHS_DEG), "--out", tmp_path / "ears")
    monkeypatch.setattr(features, "spectrogram", spy := Mock(wraps=features.spectrogram))
    assert Hearing(calibration=tmp_path / "ears").hear(binaural(20), 48000).refined_rad
    assert spy.call_count == 1


def test_an_old_calibration_and_any_other_file_are_kept(run, takes, tmp_path):
    out, folder = tmp_path / "ears.safetensors", listed(takes, tmp_path, AZIMUTHS_DEG)
    run("calibrate", "fit", folder, "--out", out, "--method", "ridge")
    first = out.read_bytes()
    _, (fit,), _ = run("calibrate", "fit", folder, "--out", out)
    assert (tmp_path / "ears.old1.safetensors").read_bytes() == first != out.read_bytes()
    assert fit["old"].endswith("old1.safetensors")
    status, _, message = run("calibrate", "fit", folder, "--out", folder / "index.csv")
    assert (
        status == 2
        and "not a calibration" in message
        and (folder / "index.csv").read_text().startswith("file")
    )
    assert (
        "soundseek calibration, not soundseek weights" in run("locate", takes / "0.wav", "--weights", out)[2]
    )


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        (-AZIMUTHS_DEG, "positive to the left"),
        (np.radians(AZIMUTHS_DEG), "in degrees"),
        (np.random.default_rng(0).permutation(AZIMUTHS_DEG), "do not fit"),
        (AZIMUTHS_DEG[:4], "needs 10"),
    ],
    ids=["clockwise", "radians", "shuffled", "few"],
)
@pytest.mark.parametrize("method", ["network", "ridge"])
def test_labels_that_do_not_fit_are_refused(run, takes, tmp_path, labels, words, method):
    out = tmp_path / "ears.safetensors"
    status, _, message = run(
        "calibrate", "fit", listed(takes, tmp_path, labels), "--out", out, "--method", method
    )
    assert status == 2 and words in message and str(tmp_path) in message and not out.exists()


def test_a_fit_that_is_worse_on_held_back_takes_is_refused(run, takes, tmp_path):
    held = np.arange(len(AZIMUTHS_DEG)) * 0.618034 % 1 < 0.2
    labels = AZIMUTHS_DEG - MOUNT_DEG * held
    status, _, message = run("calibrate", "fit", listed(takes, tmp_path, labels), "--out", tmp_path / "ears")
    assert status == 2 and "held-back" in message and not (tmp_path / "ears").exists()


def test_known_turns_teach_the_ears_their_width(run, save, tmp_path):
    def narrow(azimuth_deg, seed):
        return binaural(0.75 * azimuth_deg, seed=seed)

    pans = np.arange(-40, 85, 5)
    rows = [f"{save(f'{pan}.wav', narrow(20 - pan, n))},{pan}" for n, pan in enumerate(pans)]
    (tmp_path / "index.csv").write_text("\n".join(["file,pan_deg", *rows]))
    status, _, message = run("calibrate", "fit", tmp_path, "--out", tmp_path / "ears")
    assert status == 0, message
    found = Hearing(calibration=tmp_path / "ears").hear(narrow(48, 99), 48000)
    assert math.degrees(math.asin(found.direction[1])) == pytest.approx(48, abs=4)


def test_evaluate_draws_the_papers_figures(run, takes, tmp_path):
    folder = listed(takes, tmp_path, AZIMUTHS_DEG)
    run("calibrate", "fit", folder, "--out", tmp_path / "ears", "--method", "ridge")
    _, (scores,), _ = run(
        "calibrate", "evaluate", folder, "--calibration", tmp_path / "ears", "--figures", tmp_path
    )
    assert scores["after"]["lateral_deg"] < 2
    figures = sorted(tmp_path.glob("fig*.png"))
    assert [figure.name[3] for figure in figures] == list("346789") and Image.open(figures[0]).width > 500


def test_online_learning_withstands_wrong_labels():
    rng, learner = np.random.default_rng(0), Learner()
    for number in range(60):
        face_deg = rng.uniform(-35, 35)
        sound_deg = 60 if number % 5 == 1 else face_deg
        label = unit_vectors(math.radians(face_deg + rng.normal(0, 2)), 0)
        learner.add(binaural(sound_deg - MOUNT_DEG, seed=number), 48000, label)
    audio = binaural(20 - MOUNT_DEG, 32000, seed=99)
    found = learner.calibration.correct(
        Hearing().hear(audio, 32000), learner.calibration.measure(ModelWindow(audio, 15000))
    )
    assert math.degrees(math.asin(found.direction[1])) == pytest.approx(20, abs=2)


@pytest.mark.parametrize("face_spread_deg", [1, 30])
def test_a_silent_face_beside_a_radio_teaches_nothing(face_spread_deg):
    rng, learner = np.random.default_rng(0), Learner()
    for number in range(30):
        label = unit_vectors(math.radians(rng.uniform(-1, 1) * face_spread_deg), 0)
        learner.add(binaural(15, seed=number), 48000, label)
    assert learner.calibration is None and "not changed" in learner.verdict


def test_headers_as_people_type_them(run, takes, tmp_path):
    def fit(header):
        return run(
            "calibrate", "fit", listed(takes, tmp_path, AZIMUTHS_DEG, header), "--out", tmp_path / "ears"
        )

    assert fit("File,Azimuth (deg),Elevation Deg")[1][0]["windows"] == len(AZIMUTHS_DEG)
    assert "no column elevation_deg. Rename elevation" in fit("file,azimuth_deg,elevation")[2]


@pytest.mark.parametrize(("section", "options"), [("/**", ()), ("/robot1/neck", ("--namespace", "robot1"))])
def test_record_finds_the_necks_section(run, tmp_path, section, options):
    (tmp_path / "mine.yaml").write_text(f"{section}:\n  ros__parameters:\n    servo: no-such-servo\n")
    options += ("--port", tmp_path / "no port")
    status, _, message = run("calibrate", "record", tmp_path, "--config", tmp_path / "mine.yaml", *options)
    assert status == 2 and "no-such-servo" in message


def beside_a_radio(azimuth_deg, radio_deg, seed):
    """The radio is the louder, and its bursts fall between the source's."""
    return binaural(azimuth_deg, seed=seed) + 1.4 * np.roll(
        binaural(radio_deg, seed=seed + 500), 4800, axis=1
    )


def lateral_with(calibration, azimuth_deg):
    return math.degrees(
        Hearing(calibration=calibration).hear(binaural(azimuth_deg, seed=99), 48000).lateral_rad
    )


def test_a_fit_learns_from_the_labelled_source_and_not_from_a_louder_one(run, save, tmp_path):
    for number, azimuth_deg in enumerate(AZIMUTHS_DEG):
        # The radio alone would pass for a mount that is turned by 55 degrees, where it is on the right.
        radio_deg = azimuth_deg - MOUNT_DEG + (55 if azimuth_deg < 0 else -55)
        save(f"{number}.wav", beside_a_radio(azimuth_deg - MOUNT_DEG, radio_deg, number))
    status, fits, message = run(
        "calibrate", "fit", listed(tmp_path, tmp_path, AZIMUTHS_DEG), "--out", tmp_path / "ears"
    )
    assert status == 0 and fits[0]["after"]["lateral_deg"] < 4, message
    assert lateral_with(tmp_path / "ears", 32 - MOUNT_DEG) == pytest.approx(32, abs=3)


def test_turns_beside_two_sources_follow_one_of_them(run, save, tmp_path):
    rows = [
        f"{save(f'{pan}.wav', beside_a_radio(0.75 * (30 - pan), 0.75 * (-30 - pan), n))},{pan}"
        for n, pan in enumerate(np.arange(-48, 50, 2))
    ]
    (tmp_path / "index.csv").write_text("\n".join(["file,pan_deg", *rows]))
    status, _, message = run("calibrate", "fit", tmp_path, "--out", tmp_path / "ears")
    assert status == 0, message
    assert [lateral_with(tmp_path / "ears", 0.75 * deg) for deg in (-16, 16)] == pytest.approx(
        [-16, 16], abs=4
    )


@pytest.mark.parametrize(("face_deg", "learnt"), [(20, 1), (-5, 0)])
def test_online_learning_passes_over_a_face_between_two_sounds(face_deg, learnt):
    learner = Learner()
    learner.add(beside_a_radio(20, -30, 0), 48000, unit_vectors(math.radians(face_deg), 0))
    assert learner.labels == learnt
