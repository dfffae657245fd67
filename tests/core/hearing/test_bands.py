import numpy as np
import pytest
from spherical_head import binaural

from soundseek.errors import InputError
from soundseek.hearing import Hearing
from soundseek.hearing.bands import BandErrors, equal_bands
from soundseek.hearing.features import BIN_CENTRES_HZ, in_band

ERRORS = BandErrors(equal_bands(), [1.0, 0.8, 0.9, 0.5, 0.4])


def powers(*energies):
    return sum(
        energy * in_band(band) / in_band(band).sum()
        for energy, band in zip(energies, equal_bands(), strict=True)
    )


def test_weights_are_the_paper_s_equations():
    energies = np.array([4, 2, 1, 0.5, 0.01])
    expected = (1 / np.array(ERRORS.errors_m)) ** 5 * (energies / 4) ** 0.8
    assert ERRORS.weights("adaptive", powers(*energies), 15000) == pytest.approx(expected / expected.sum())
    chosen = [
        ERRORS.weights(name, powers(*energies), 15000).argmax() for name in ("best", "energy", "adaptive")
    ]
    assert chosen == [4, 0, 3]


@pytest.mark.parametrize("strategy", ["best", "energy", "adaptive"])
@pytest.mark.parametrize(("rate_hz", "top_hz"), [(8000, 4000), (48000, 2800)])
def test_band_that_the_input_lacks_is_never_chosen(tmp_path, strategy, rate_hz, top_hz):
    ERRORS.save(tmp_path / "errors.json", {})
    estimate = Hearing(None, strategy, tmp_path / "errors.json").hear(
        binaural(20, rate_hz, top_hz=top_hz), rate_hz
    )
    assert estimate.band_hz[1] <= 3200
    assert estimate.band_weights[2:] == (0, 0, 0)
    assert sum(estimate.band_weights) == pytest.approx(1)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("field", BandErrors._fields)
def test_errors_that_are_not_numbers_are_refused(tmp_path, field, bad):
    values = np.array(getattr(ERRORS, field))
    values.flat[-1] = bad
    ERRORS._replace(**{field: values.tolist()}).save(tmp_path / "errors.json", {})
    with pytest.raises(InputError, match=f"errors.json: {field} holds NaN or infinity"):
        BandErrors.load(tmp_path / "errors.json")


def test_a_band_that_runs_backwards_is_refused(tmp_path):
    BandErrors([(1600, 0)], [1.0]).save(tmp_path / "errors.json", {})
    with pytest.raises(InputError, match="bands_hz"):
        BandErrors.load(tmp_path / "errors.json")


def test_sound_above_every_band_is_heard_whole():
    assert not ERRORS.weights("best", 1.0 * (BIN_CENTRES_HZ > 9000), 15000).any()


def test_shipped_errors_serve_every_strategy(run, save):
    _, [line], _ = run("field", save("a.wav", binaural(30)), "--strategy", "adaptive")
    assert tuple(line["band"]) in equal_bands()
    assert "choose from" in run("field", "a.wav", "--strategy", "bset")[2]
