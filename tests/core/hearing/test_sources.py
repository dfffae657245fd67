"""Several sources at once, and what is no source, on a head and noises that training never met."""

import math
import shutil

import numpy as np
import pytest
from scipy import signal
from spherical_head import binaural

from soundseek.errors import InputError
from soundseek.hearing import Hearing
from soundseek.hearing.separation.voices import Voices
from soundseek.hearing.weights_file import DEFAULT_SEPARATOR, DEFAULT_WEIGHTS

RATE_HZ = 48000


def talker(azimuth_deg, pitch_hz, seconds=1.0, rate_hz=RATE_HZ):
    """A buzz and a breath, in syllables whose rhythm and colour depend on the pitch."""
    rng, times_s = np.random.default_rng(pitch_hz), np.arange(round(seconds * rate_hz)) / rate_hz
    buzz = signal.sawtooth(math.tau * pitch_hz * (times_s + 0.02 * np.sin(9 * times_s)))
    formants = signal.butter(2, [3 * pitch_hz, 20 * pitch_hz], "bandpass", fs=rate_hz)
    syllables = np.exp(-5 * ((pitch_hz / 45 * times_s + pitch_hz / 100) % 1))
    sound = signal.lfilter(*formants, buzz + 0.1 * rng.standard_normal(len(times_s))) * syllables
    return binaural(azimuth_deg, rate_hz, seconds, pitch_hz, sound=sound)


def beeps(azimuth_deg, seconds=1.0):
    times_s = np.arange(round(seconds * RATE_HZ)) / RATE_HZ
    return binaural(
        azimuth_deg, seconds=seconds, sound=np.sin(math.tau * 3100 * times_s) * ((times_s + 0.8) % 1 < 0.5)
    )


def hiss(level_db, seconds=1.0, seed=0):
    return np.random.default_rng(seed).standard_normal((2, round(seconds * RATE_HZ))) * 10 ** (level_db / 20)


def level_db(samples):
    return 10 * np.log10(samples.var())


def laterals_deg(estimate):
    return [math.degrees(source.lateral_rad) for source in estimate.sources]


@pytest.mark.parametrize("azimuths_deg", [(25,), (-20, 40), (-10, 15), (-40, 10, 45)])
def test_each_source_has_its_own_bearing_level_and_audio(azimuths_deg):
    parts = [
        talker(at, pitch, rate_hz=44100) * gain
        for at, pitch, gain in zip(azimuths_deg, (110, 185, 240), (1, 0.7, 0.5), strict=False)
    ]
    mixture = sum(parts)
    estimate = Hearing().hear(mixture, 44100, with_audio=True)
    assert sorted(laterals_deg(estimate)) == pytest.approx(azimuths_deg, abs=7)
    assert estimate.level_db == max(source.level_db for source in estimate.sources)
    for source, part in zip(sorted(estimate.sources, key=lambda s: s.lateral_rad), parts, strict=True):
        assert source.level_db == pytest.approx(level_db(part), abs=3)
        assert level_db(source.audio - part) < max(
            level_db(mixture - part + 1e-9 * part) - 1, level_db(part) - 20
        )


def test_each_field_is_louder_on_its_own_source_s_side():
    estimate = Hearing().hear(talker(60, 110) + 0.7 * talker(-60, 185), RATE_HZ)
    left, right = (
        source.field_db[:, 5:].mean() - source.field_db[:, :4].mean()
        for source in sorted(estimate.sources, key=lambda source: -source.lateral_rad)
    )
    assert left > 1 > -1 > right


def test_envelope_and_spectrum_say_when_and_where_a_sound_was():
    [source] = Hearing().hear(beeps(20) + hiss(-60), RATE_HZ).sources
    assert source.envelope_db[3:6] == pytest.approx(source.level_db + 3, abs=1)
    assert source.envelope_db[[0, 8, 9]].max() < source.level_db - 25
    assert source.spectrum_db.argmax() == 9  # from 2750 to 3250 Hz


@pytest.mark.parametrize("length", [640, 1023, 1024, 32000])
def test_masks_that_keep_everything_give_the_audio_back(length):
    samples = np.random.default_rng(0).standard_normal((2, length), np.float32)
    voices = Voices(samples, np.ones((1, 1, 20), np.float32))
    assert voices.audio(np.ones_like(voices.masks[0])) == pytest.approx(samples, abs=1e-5)


def gust(rng):
    rumble = signal.lfilter(
        *signal.butter(2, rng.uniform(80, 300), fs=RATE_HZ), rng.normal(size=(2, RATE_HZ))
    )
    return 0.3 * rumble * np.abs(signal.resample(rng.normal(size=6), RATE_HZ)) * [[1], [rng.choice([1, 0.1])]]


def thump(rng):
    times_s = (np.arange(RATE_HZ) / RATE_HZ - rng.uniform(0.1, 0.8)).clip(0)
    return np.outer([0.2, 0.14], np.sin(math.tau * rng.uniform(50, 120) * times_s) * np.exp(-times_s / 0.05))


@pytest.mark.parametrize("make", [gust, thump])
def test_what_touches_the_microphones_is_no_source_and_no_failed_ear(make):
    rng = np.random.default_rng(0)
    estimates = [Hearing().hear(make(rng) + hiss(-70, seed=seed), RATE_HZ) for seed in range(10)]
    assert [(estimate.heard, estimate.failed_ear) for estimate in estimates] == [(False, None)] * 10


def test_a_source_is_heard_through_a_gust():
    estimate = Hearing().hear(talker(-30, 110) + gust(np.random.default_rng(0)), RATE_HZ)
    assert laterals_deg(estimate) == pytest.approx([-30], abs=7)


@pytest.mark.parametrize(("channel", "ear"), [(0, "left"), (1, "right")])
def test_locate_names_an_ear_that_has_failed_to_hiss(run, save, channel, ear):
    samples = binaural(20, seconds=3)
    samples[channel] = hiss(-50, 3, seed=7)[0]
    status, lines, message = run("locate", save("a.wav", samples))
    assert (status, lines) == (2, [])
    assert f"the {ear} ear gives only noise" in message


def test_a_faint_sound_is_heard_once_it_is_as_much_louder_as_locate_said(run, save):
    def locate(under_db):
        sound = binaural(30)
        samples = sound * 10 ** ((-40 - under_db - level_db(sound)) / 20) + hiss(-40)
        return run("locate", save("a.wav", samples, subtype="FLOAT"))[1][0]

    threshold_db = next(under_db for under_db in range(30) if not locate(under_db)["heard"])
    line = locate(threshold_db + 2)
    assert (line["sources"], line["label"]) == ([], None)
    assert line["level_db"] == pytest.approx(-40, abs=0.5)
    assert line["under_threshold_db"] == pytest.approx(2.5, abs=2)


def test_locate_lists_sources_that_take_turns(run, save):
    _, [line], _ = run("locate", save("a.wav", np.hstack([talker(45, 110, 3), talker(-30, 185, 2)])))
    laterals = [math.sin(math.radians(source["azimuth_deg"])) for source in line["sources"]]
    assert laterals == pytest.approx([0.71, -0.5], abs=0.12)
    assert line["azimuth_deg"] == line["sources"][0]["azimuth_deg"]


def test_locate_answers_for_a_named_sound_under_a_louder_one(run, save):
    both = save("both.wav", talker(-35, 110, 2) + 0.5 * beeps(30, 2))
    _, [main], _ = run("locate", both)
    _, [alarm, absent], _ = run("locate", both, save("one.wav", talker(-35, 110, 2)), "--for", "alarm")
    assert main["azimuth_deg"] < 0 < alarm["azimuth_deg"]
    assert (alarm["label"], len(alarm["sources"])) == ("alarm", 2)
    assert (absent["heard"], absent["azimuth_deg"]) == (False, None)

    status, lines, message = run("locate", both, "--for", "alram")
    assert (status, lines) == (2, [])
    assert "choose from speech" in message


def test_weights_can_be_any_one_network_or_a_folder_of_them(tmp_path):
    with pytest.raises(InputError, match=r"no \.safetensors"):
        Hearing(tmp_path)
    shutil.copy(DEFAULT_SEPARATOR, tmp_path / "a.safetensors")
    shutil.copy(DEFAULT_WEIGHTS, tmp_path / "b.safetensors")
    heard = [
        Hearing(weights).hear(binaural(30), RATE_HZ)
        for weights in (None, tmp_path, tmp_path / "a.safetensors")
    ]
    assert len({estimate.azimuth_rad for estimate in heard}) == 1
    shutil.copy(DEFAULT_WEIGHTS, tmp_path / "c.safetensors")
    with pytest.raises(InputError, match="two weights for one network"):
        Hearing(tmp_path)
