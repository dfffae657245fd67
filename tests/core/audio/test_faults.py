import json

import numpy as np
import pytest
import soundfile
from scipy import signal

from soundseek.cli import main

RATE_HZ = 48_000


def talker_at_the_left():
    """Bursts of coloured noise that reach the right ear 0.5 ms later and duller, over each ear's own hiss."""
    rng = np.random.default_rng(0)
    bursts = np.sin(2 * np.pi * 2 * np.arange(3 * RATE_HZ) / RATE_HZ).clip(0)
    left = 0.02 * signal.lfilter([1], [1, -0.95], rng.normal(size=len(bursts))) * bursts
    right = np.roll(signal.lfilter([0.3], [1, -0.7], left), 24)
    return np.stack([left, right]) + rng.normal(0, 3e-4, (2, len(left)))


EARS = talker_at_the_left()
HISS = np.random.default_rng(1).normal(0, 0.01, EARS.shape)
FAULTS = {
    "none": (EARS, None, ""),
    "dead": (EARS * [[1], [0]] + 0.01, "dead", "right"),
    "clipped": ((EARS * 12).clip(-1, 1), "clipped", "left"),
    "clipped before a gain": ((EARS * 12).clip(-1, 1) * 0.4, "clipped", "left"),
    "swapped": (EARS[::-1], "swapped", "swapped"),
    "inverted": (EARS * [[1], [-1]], "inverted", "inverted"),
    "identical": (EARS[[0, 0]] * [[1], [0.5]], "identical", "Mix"),
    "unmatched": (EARS * [[10 ** (-9 / 20)], [1]], "unmatched", "left ear is 9 dB"),
    "one only noise": (np.stack([EARS[0], HISS[1]]), "only_noise", "right"),
    "both only noise": (HISS, "only_noise", "both"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_of_a_recording_is_named_and_no_other(fault, tmp_path, capsys):
    samples, check, word = FAULTS[fault]
    soundfile.write(tmp_path / "ears.wav", samples.T, RATE_HZ, "PCM_24")
    status = main(["doctor", str(tmp_path / "ears.wav"), "--side", "left", "--json"])
    findings = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert status == (check is not None)
    assert {finding["check"] for finding in findings} == {check}
    assert word in findings[0]["message"]


@pytest.mark.parametrize(("samples", "cause"), [(EARS[0], "mono"), (EARS[:, :4800].T, "shorter")])
def test_a_recording_that_cannot_be_checked_is_refused(samples, cause, tmp_path, capsys):
    soundfile.write(tmp_path / "ears.wav", samples, RATE_HZ)
    assert main(["doctor", str(tmp_path / "ears.wav")]) == 2
    assert cause in capsys.readouterr().err
