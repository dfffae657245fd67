import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from soundseek.audio.windows import Block, Windower
from soundseek.errors import InputError

RATE_HZ = 8000


def ramp(first, count, origin_s=50.0, rate_hz=RATE_HZ):
    """Each sample holds its own index."""
    index = np.arange(first, first + count, dtype=np.float32)
    return Block(np.stack([index, -index]), rate_hz, first, origin_s + first / rate_hz)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.integers(0, 9000), min_size=1, max_size=12))
def test_windows_do_not_depend_on_how_the_stream_was_cut(sizes):
    windower, firsts = Windower(), np.cumsum([0, *sizes]).tolist()
    windows = [w for first, size in zip(firsts, sizes, strict=False) for w in windower.add(ramp(first, size))]
    assert [window.first_sample for window in windows] == list(range(0, firsts[-1] - RATE_HZ + 1, 2000))
    for window in windows:
        np.testing.assert_array_equal(window.samples, ramp(window.first_sample, RATE_HZ).samples)
        assert window.end_s == pytest.approx(51 + window.first_sample / RATE_HZ)
    assert windower.gaps == 0


@pytest.mark.parametrize(
    ("after", "lost"),
    [
        (ramp(6100, 10000), 100),
        (ramp(0, 8000), 0),
        (ramp(6000, 8000, origin_s=20), 0),
        (ramp(6000, 10000, rate_hz=9000), 0),
    ],
    ids=["gap", "restart", "clock set back", "new rate"],
)
def test_no_window_spans_a_break(after, lost):
    windower = Windower()
    windower.add(ramp(0, 6000))
    (window,) = windower.add(after)
    skipped = window.first_sample - after.first_sample
    assert skipped >= 0 and window.first_sample % (after.rate_hz // 4) == 0
    np.testing.assert_array_equal(window.samples, after.samples[:, skipped : skipped + after.rate_hz])
    assert window.time_s == pytest.approx(after.time_s + skipped / after.rate_hz)
    assert (windower.gaps, windower.lost_samples) == (1, lost)


def test_a_rate_of_zero_is_refused():
    with pytest.raises(InputError, match="0 Hz"):
        Windower().add(Block(np.zeros((2, 10)), 0, 0, 0.0))
