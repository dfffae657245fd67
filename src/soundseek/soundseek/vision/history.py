"""The depth image that goes with a window of audio."""

from collections import deque
from itertools import takewhile

from soundseek.audio.windows import Block
from soundseek.estimate import WINDOW_S
from soundseek.vision.camera import DepthImage


class DepthHistory:
    """Recent depth images.

    A window gets the last image from before its middle. That one has surely arrived by the window's end, so a
    live run and its replay choose the same image.
    """

    def __init__(self) -> None:
        self._images: deque[tuple[float, DepthImage]] = deque(maxlen=100)

    def add(self, time_s: float, depth: DepthImage) -> None:
        self._images.append((time_s, depth))

    def after(self, image: DepthImage | None) -> list[tuple[float, DepthImage]]:
        """Those that came later than this one, with their times."""
        return list(takewhile(lambda entry: entry[1] is not image, reversed(self._images)))[::-1]

    def during(self, window: Block) -> DepthImage | None:
        middle_s = window.time_s + WINDOW_S / 2 + 1e-3
        fitting = (depth for time_s, depth in reversed(self._images) if 0 <= middle_s - time_s < WINDOW_S)
        return next(fitting, None)
