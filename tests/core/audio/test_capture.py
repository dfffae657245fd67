import numpy as np
import pytest

from soundseek.audio.capture import ChannelMap, SampleClock
from soundseek.errors import InputError

BLOCK = np.zeros((2, 2400), np.float32)


def test_the_channel_map_picks_scales_and_inverts():
    frames = np.array([[0.1, 0.2, 0.3, 0.4]], np.float32)
    ears = ChannelMap((2, 1), (0, 20), (True, False)).apply(frames)
    np.testing.assert_allclose(ears, [[-0.2], [1.0]], rtol=1e-6)
    with pytest.raises(InputError, match="no input 5"):
        ChannelMap((1, 5)).apply(frames)
    with pytest.raises(InputError, match="both ears"):
        ChannelMap((1, 1))


def test_stamps_shed_jitter_and_follow_a_card_that_runs_fast_for_half_an_hour():
    true_s = 1000 + np.arange(36_000) * 0.05 / (1 + 200e-6)
    seen_s = true_s + np.random.default_rng(0).uniform(0, 0.02, len(true_s))
    clock = SampleClock(48_000)
    stamps_s = np.array([clock.stamp(BLOCK, time_s).time_s for time_s in seen_s])
    assert np.abs(stamps_s - true_s).max() < 0.02  # counting alone would end 0.36 s off
    assert np.abs(np.diff(stamps_s) - 0.05).max() < 0.0005
    assert clock.gaps == 0


@pytest.mark.parametrize(
    ("pause_s", "flagged", "lost"), [(0.3, True, 14_400), (0.0, True, 1), (4.0, False, 192_000)]
)
def test_a_loss_shows_as_a_jump_in_the_count(pause_s, flagged, lost):
    clock = SampleClock(48_000)
    clock.stamp(BLOCK, 10.0, after_loss=True)
    block = clock.stamp(BLOCK, 10.05 + pause_s, flagged)
    assert (block.first_sample, clock.gaps, clock.lost_samples) == (2400 + lost, 1, lost)
    assert block.time_s == pytest.approx(10.05 + pause_s)
