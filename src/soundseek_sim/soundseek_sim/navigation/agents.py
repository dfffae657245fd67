"""The benchmark's agents: each is a way of hearing and a policy."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from soundseek.camera import DepthImage
from soundseek.estimate import Estimate
from soundseek.features import RATE_HZ
from soundseek.hearing import Hearing
from soundseek.policies import Policy, make_policy
from soundseek_sim.navigation.baselines import DirectionPolicy, RandomPolicy, beamform


@dataclass(frozen=True)
class Agent:
    hear: Callable[[np.ndarray, DepthImage | None, float], Estimate]  # a window, depth and the time
    policy: Callable[[int], Policy]  # from an episode's seed
    stopped_by_referee: bool = False  # as soon as it is within reach, as the paper does for its baselines


def make_agent(name: str, hearing: Hearing) -> Agent:
    """One of the baselines, or any policy that `make_policy` knows."""

    def hear(window: np.ndarray, depth: DepthImage | None, time_s: float) -> Estimate:
        return hearing.hear(window, RATE_HZ, depth, time_s)

    match name:
        case "random":
            return Agent(hear, RandomPolicy, stopped_by_referee=True)
        case "direction":
            return Agent(hear, lambda _: DirectionPolicy(), stopped_by_referee=True)
        case "beamforming":
            return Agent(
                lambda window, _, time_s: beamform(window, time_s), lambda _: DirectionPolicy(), True
            )
        case "afp-no-vision":
            return Agent(lambda window, _, time_s: hear(window, None, time_s), lambda _: make_policy("afp"))
    make_policy(name)  # a wrong name fails now, not in the first episode
    return Agent(hear, lambda _: make_policy(name))
