"""Turn a stream of stamped blocks into overlapping windows, four a second."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from soundseek.audio.reading import check_rate
from soundseek.estimate import WINDOW_S

HOP_S = 0.25
BLOCK_S = 0.05  # a hop is a whole number of these, so no window waits for the rest of a block
# Stamps that disagree with the sample count by more than this belong to another stream.
_STAMP_JUMP_S = 0.25


@dataclass(frozen=True, eq=False)
class Block:
    samples: np.ndarray  # (2, n)
    rate_hz: int
    first_sample: int  # counted from the start of the stream
    time_s: float  # of the first sample

    @property
    def end_sample(self) -> int:
        return self.first_sample + self.samples.shape[1]

    @property
    def end_s(self) -> float:
        return self.time_s + self.samples.shape[1] / self.rate_hz


class Windower:
    """No window spans a gap or a restart: the splice would sound like a click from straight ahead.

    Windows start at whole hops of the stream, so that listeners get the same ones whenever they join.
    """

    def __init__(self) -> None:
        self.gaps = 0
        self.lost_samples = 0
        self._last: Block | None = None
        self._kept = np.zeros((2, 0), np.float32)

    def add(self, block: Block) -> list[Block]:
        """The windows that end in `block`, oldest first."""
        check_rate("audio", block.rate_hz)
        if self._last and not _follows(self._last, block):
            self.gaps += 1
            self.lost_samples += max(0, block.first_sample - self._last.end_sample)
            self._kept = self._kept[:, :0]
        self._last = block
        self._kept = np.concatenate([self._kept, block.samples], axis=1, dtype=np.float32)
        return list(self._cut(block))

    def _cut(self, block: Block) -> Iterator[Block]:
        length, hop = round(WINDOW_S * block.rate_hz), round(HOP_S * block.rate_hz)
        self._kept = self._kept[:, (self._kept.shape[1] - block.end_sample) % hop :]
        while self._kept.shape[1] >= length:
            first = block.end_sample - self._kept.shape[1]
            time_s = block.time_s + (first - block.first_sample) / block.rate_hz
            yield Block(self._kept[:, :length], block.rate_hz, first, time_s)
            self._kept = self._kept[:, hop:]


def _follows(last: Block, block: Block) -> bool:
    return (
        block.rate_hz == last.rate_hz
        and block.first_sample == last.end_sample
        and abs(block.time_s - last.end_s) < _STAMP_JUMP_S
    )
