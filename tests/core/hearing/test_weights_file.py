import numpy as np
import pytest

from soundseek.errors import InputError
from soundseek.hearing.weights_file import CALIBRATION, WEIGHTS, Weights, load_weights, save_weights


@pytest.mark.parametrize(("kind", "precision"), [(WEIGHTS, "<f2"), (CALIBRATION, "<f4")])
@pytest.mark.parametrize("value", [np.nan, -np.inf])
def test_a_file_with_a_value_that_is_not_finite_is_refused(tmp_path, kind, precision, value):
    path = tmp_path / "damaged.safetensors"
    save_weights(path, Weights("cues", {"gain": np.ones(3)}, {}), kind)
    last = np.array(value, precision).tobytes()
    path.write_bytes(path.read_bytes()[: -len(last)] + last)
    with pytest.raises(InputError, match=r"damaged\.safetensors: its array gain"):
        load_weights(path, kind)


@pytest.mark.parametrize("value", [np.nan, 1e5])
def test_weights_that_half_precision_cannot_hold_do_not_replace_good_ones(tmp_path, value):
    path = tmp_path / "weights.safetensors"
    save_weights(path, Weights("cues", {"gain": np.ones(1)}, {}))
    with pytest.raises(InputError, match="array gain"):
        save_weights(path, Weights("cues", {"gain": np.array([value])}, {}))
    assert load_weights(path).arrays["gain"].tolist() == [1]
