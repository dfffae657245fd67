import numpy as np
import pytest

from soundseek.hearing.corrections.delay import WEIGHTINGS, delays_s, long_spectra


@pytest.mark.parametrize("samples", [-17.3, 0.4, 9.75])
def test_each_weighting_finds_a_delay_between_samples(samples):
    spectrum = np.fft.rfft(np.random.default_rng(0).normal(size=32000))
    late = spectrum * np.exp(-2j * np.pi * np.fft.rfftfreq(32000) * samples)
    found = 32000 * delays_s(long_spectra(np.fft.irfft([spectrum, late])), 15000)
    np.testing.assert_allclose(found, [samples] * len(WEIGHTINGS), atol=0.03)
