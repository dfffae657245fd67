"""The floor plan as sound sees it: coarser than the robot's, and open above low furniture."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from soundseek.geometry import Grid

# Sound goes round what is taller than this, and over the rest.
TALL_M = 2.05


class Air(NamedTuple):
    grid: Grid
    top_m: np.ndarray
    clearance: np.ndarray  # in cells, to the nearest tall thing; 0 inside one
    nearest: np.ndarray  # the flat index of the nearest open cell

    @classmethod
    def over(cls, grid: Grid, top_m: np.ndarray) -> "Air":
        top_m = np.maximum.reduce([top_m[row::2, column::2] for row in (0, 1) for column in (0, 1)])
        tall = top_m > TALL_M
        rows, columns = ndimage.distance_transform_edt(tall, return_distances=False, return_indices=True)
        return cls(
            grid._replace(resolution_m=2 * grid.resolution_m, shape=top_m.shape),
            top_m,
            ndimage.distance_transform_edt(~tall).astype(np.float32),
            (rows * top_m.shape[1] + columns).astype(np.int32),
        )

    def cells_of(self, xy_m: np.ndarray) -> np.ndarray:
        """The flat index of the open cell at, or nearest to, each point."""
        return self.nearest[self.grid.cells_of(xy_m)]
