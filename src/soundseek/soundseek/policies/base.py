"""What a policy has to provide."""

from abc import ABC, abstractmethod

import numpy as np

from soundseek.geometry import Grid
from soundseek.observation import Observation
from soundseek.orders import Command, SourceEstimate


class Policy(ABC):
    """Decides where to go. One instance serves one seek.

    `toward_rad` is the rough direction, on the map, of the sound that is wanted. A policy may ignore it.
    """

    def __init__(self, toward_rad: float | None = None) -> None:
        self.toward_rad = toward_rad

    @abstractmethod
    def decide(self, observation: Observation) -> Command | None:
        """A command that replaces the last one, or None to carry on with it."""

    @property
    def source(self) -> SourceEstimate | None:
        """Where the source is thought to be."""
        return None

    @property
    def belief(self) -> tuple[Grid, np.ndarray] | None:
        """The probability that the source is in each cell, if the policy keeps one."""
        return None
