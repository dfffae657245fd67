import math

import numpy as np

from soundseek.geometry import Pose
from soundseek.observation import PoseHistory


def test_an_estimate_is_placed_in_the_middle_of_its_window(ear):
    history = PoseHistory()
    for time_s in np.arange(0, 3, 0.1):
        history.add(time_s, Pose(time_s, 0, math.remainder(2 * time_s, math.tau)))
    placed = history.place(ear(Pose(0, 0), (1, 0), time_s=2.0))
    np.testing.assert_allclose([*placed.pose, placed.moved_m, placed.turned_rad], [1.5, 0, 3, 1, 2])
    assert history.place(ear(Pose(0, 0), (1, 0), time_s=9.0)) is None
