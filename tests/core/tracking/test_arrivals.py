import math

import numpy as np
import pytest

from soundseek.planning.paths import length_m
from soundseek.tracking.arrivals import trace_arrivals


@pytest.mark.parametrize(
    ("source_m", "corner_m"), [((2.1, 5.1), (2.1, 5.1)), ((8.1, 1.1), (5.0, 4.3)), ((5.9, 2.1), (5.0, 4.3))]
)
def test_sound_arrives_from_the_last_corner(two_rooms, source_m, corner_m):
    here_m = np.array([2.0, 2.0])
    arrivals = trace_arrivals(two_rooms.map, here_m, 10)
    cell = arrivals.grid.cells_of(source_m)
    assert arrivals.bearing_rad[cell] == pytest.approx(math.atan2(*(corner_m - here_m)[::-1]), abs=0.08)
    assert arrivals.distance_m[cell] == pytest.approx(
        length_m(np.array([here_m, corner_m, source_m])), rel=0.1
    )
    assert arrivals.in_sight[cell] == (source_m == corner_m)
