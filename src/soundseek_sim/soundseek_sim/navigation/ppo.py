"""The end-to-end baseline: Stable-Baselines3's PPO, from a spectrogram and a depth image to an action."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import PPO
from stable_baselines3.common.policies import MultiInputActorCriticPolicy
from stable_baselines3.common.vec_env import DummyVecEnv
from tqdm import tqdm

from soundseek.camera import DepthImage
from soundseek.driving import STEP_M, STEP_RAD, Action
from soundseek.errors import InputError
from soundseek.estimate import Estimate
from soundseek.features import FULL_BAND_HZ, spectrogram
from soundseek.habitat import DEPTH_RANGE_M
from soundseek.hearing import nothing_heard
from soundseek.observation import Observation
from soundseek.orders import Command, Ending, GoTo, Stop, Turn
from soundseek.policies import Policy
from soundseek.weights_file import Weights, load_weights, save_weights
from soundseek_sim.env import AudioGoalEnv
from soundseek_sim.training.paper_model import SPECTROGRAM_SHAPE, block_spectrogram

ARCHITECTURE = "ppo"
# Images of bytes, to which Stable-Baselines3 gives a convnet each.
_SPACE = spaces.Dict(
    spectrogram=spaces.Box(0, 255, SPECTROGRAM_SHAPE, np.uint8),
    depth=spaces.Box(0, 255, (1, 64, 64), np.uint8),
)
_ENVIRONMENTS = 4
# As SoundSpaces' audio-visual navigation baseline, but with a small weight on entropy.
_ROLLOUT_STEPS, _LEARNING_RATE, _CLIP, _ENTROPY = 150, 2.5e-4, 0.1, 0.02
# An untrained policy would stop at every fourth step, and so never get anywhere.
_FIRST_STOP_LOGIT = -4.0


def _images(audio: np.ndarray, depth_m: np.ndarray) -> dict[str, np.ndarray]:
    return {
        "spectrogram": (40 * block_spectrogram(spectrogram(audio), FULL_BAND_HZ))
        .clip(0, 255)
        .astype(np.uint8),
        "depth": (255 * np.minimum(depth_m[None, ::2, ::2] / DEPTH_RANGE_M, 1)).astype(np.uint8),
    }


def _environment(sounds: Sequence[Path], head: str | Path) -> gymnasium.Env:
    return gymnasium.wrappers.TransformObservation(
        AudioGoalEnv(sounds=sounds, head=head), lambda seen: _images(seen["audio"], seen["depth"]), _SPACE
    )


def train_ppo(path: Path, steps: int, sounds: Sequence[Path], heads: Sequence[Path], seed: int) -> int:
    """Train for `steps` or a few more, and return how many."""
    own: Sequence[str | Path] = heads or ["adult"]
    makers = [partial(_environment, sounds, own[index % len(own)]) for index in range(_ENVIRONMENTS)]
    model = PPO(
        MultiInputActorCriticPolicy,
        DummyVecEnv(list(makers)),
        _LEARNING_RATE,
        _ROLLOUT_STEPS,
        batch_size=_ROLLOUT_STEPS,
        n_epochs=4,
        clip_range=_CLIP,
        ent_coef=_ENTROPY,
        seed=seed,
    )
    model.policy.action_net.get_parameter("bias").data[Action.STOP] = _FIRST_STOP_LOGIT
    with tqdm(desc="ppo", total=steps, unit=" steps") as progress:
        model.learn(steps, lambda *_: progress.update(_ENVIRONMENTS) or True)
    arrays = {name: value.cpu().numpy() for name, value in model.policy.state_dict().items()}
    save_weights(path, Weights(ARCHITECTURE, arrays, {"steps": model.num_timesteps, "seed": seed}))
    return model.num_timesteps


@dataclass(frozen=True, eq=False)
class Choice(Estimate):
    odds: tuple[float, ...] = ()  # of each action


class PpoHearing:
    def __init__(self, path: Path) -> None:
        weights = load_weights(path)
        if weights.architecture != ARCHITECTURE:
            raise InputError(path, "this agent needs weights from `soundseek train-ppo`")
        self._network = MultiInputActorCriticPolicy(_SPACE, spaces.Discrete(4), lambda _: 0.0)
        self._network.load_state_dict({name: torch.from_numpy(a) for name, a in weights.arrays.items()})

    @torch.no_grad()
    def __call__(self, window: np.ndarray, depth: DepthImage | None, time_s: float) -> Estimate:
        if depth is None:
            raise InputError("ppo", "it needs --sensors with depth")
        images, _ = self._network.obs_to_tensor(_images(window, depth.depth_m))
        odds = self._network.get_distribution(images).log_prob(torch.arange(4)).exp()
        blank = nothing_heard(time_s, 10 * math.log10(window.var() + 1e-30), FULL_BAND_HZ)
        return Choice(**vars(replace(blank, heard=True)), odds=tuple(odds.tolist()))


class PpoPolicy(Policy):
    def __init__(self, seed: int) -> None:
        super().__init__()
        self._rng = np.random.default_rng(seed)

    def decide(self, observation: Observation) -> Command | None:
        if observation.heard is None:
            return None
        choice = observation.heard.estimate
        assert isinstance(choice, Choice)
        commands: list[Command] = [
            Stop(Ending.ARRIVED, "the network chose to stop"),
            GoTo(*observation.pose.to_world((STEP_M, 0))),
            Turn(STEP_RAD),
            Turn(-STEP_RAD),
        ]
        return commands[self._rng.choice(4, p=np.divide(choice.odds, sum(choice.odds)))]
