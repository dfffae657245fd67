"""The end-to-end baseline: Stable-Baselines3's PPO, from interaural cues and depth to an action."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import PPO
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor
from tqdm import tqdm

from soundseek.errors import InputError
from soundseek.hearing import level_db_of
from soundseek.hearing.features import BINS, CUES, interaural_cues, spectrogram
from soundseek.hearing.weights_file import Weights, load_weights, save_weights
from soundseek.planning.driving import Action
from soundseek.policies.actions import ActionPolicy
from soundseek_sim.env import AudioGoalEnv

ARCHITECTURE = "ppo"
_BINS_POOLED, _DEPTH_CELLS = 4, 8
_SPACE = spaces.Box(-np.inf, np.inf, (BINS // _BINS_POOLED * CUES + _DEPTH_CELLS**2 + 1,))
_LAYERS = [256, 128]
_ENVIRONMENTS, _ROLLOUT_STEPS = 16, 128
_STEPS_A_SAVE = 4 * _ENVIRONMENTS * _ROLLOUT_STEPS
# An untrained policy would stop at every fourth step, and so never get anywhere.
_FIRST_STOP_LOGIT = -4.0


def _inputs(audio: np.ndarray, depth_m: np.ndarray) -> np.ndarray:
    """A spectrogram would leave it to find the interaural cues from rewards, which takes far more steps."""
    cues = interaural_cues(spectrogram(audio)).reshape(-1, _BINS_POOLED, CUES).mean(axis=1)
    cells_m = depth_m.reshape(_DEPTH_CELLS, len(depth_m) // _DEPTH_CELLS, _DEPTH_CELLS, -1).mean(axis=(1, 3))
    nearness = 4 / (1 + cells_m) - 1.5
    return np.r_[cues.ravel(), nearness.ravel(), (level_db_of(audio) + 30) / 5].astype(np.float32)


def _environment(sounds: Sequence[Path], head: str | Path) -> gymnasium.Env:
    return gymnasium.wrappers.TransformObservation(
        AudioGoalEnv(sounds=sounds, head=head), lambda seen: _inputs(seen["audio"], seen["depth"]), _SPACE
    )


def _restore(network: ActorCriticPolicy, path: Path) -> int:
    """Load a file's weights, and return how many steps they have had."""
    weights = load_weights(path)
    if weights.architecture != ARCHITECTURE:
        raise InputError(path, "these are not weights from `soundseek train-ppo`")
    network.load_state_dict({name: torch.from_numpy(array) for name, array in weights.arrays.items()})
    return weights.provenance["steps"]


def train_ppo(path: Path, steps: int, sounds: Sequence[Path], heads: Sequence[Path], seed: int) -> int:
    """Train the weights in `path`, or new ones, to `steps` or a few more. Returns how many."""
    own: Sequence[str | Path] = heads or ["adult"]
    makers = [partial(_environment, sounds, own[index % len(own)]) for index in range(_ENVIRONMENTS)]
    model = PPO(
        ActorCriticPolicy,
        VecMonitor(DummyVecEnv(list(makers))),
        n_steps=_ROLLOUT_STEPS,
        batch_size=256,
        n_epochs=6,
        gamma=0.98,
        gae_lambda=0.9,
        ent_coef=0.01,
        policy_kwargs={"net_arch": _LAYERS},
        seed=seed,
    )
    model.policy.action_net.get_parameter("bias").data[Action.STOP] = _FIRST_STOP_LOGIT
    if path.exists():
        model.num_timesteps = _restore(model.policy, path)
        model.set_random_seed(seed + model.num_timesteps)  # or it would meet the same episodes again
    with tqdm(desc="ppo", total=steps, initial=model.num_timesteps, unit=" steps") as progress:
        while (left := steps - model.num_timesteps) > 0:
            model.learn(min(left, _STEPS_A_SAVE), reset_num_timesteps=False)
            arrays = {name: value.cpu().numpy() for name, value in model.policy.state_dict().items()}
            save_weights(path, Weights(ARCHITECTURE, arrays, {"steps": model.num_timesteps, "seed": seed}))
            progress.set_postfix(reward=np.mean([ended["r"] for ended in model.ep_info_buffer or [{"r": 0}]]))
            progress.update(model.num_timesteps - progress.n)
    return model.num_timesteps


def new_network() -> ActorCriticPolicy:
    return ActorCriticPolicy(_SPACE, spaces.Discrete(4), lambda _: 0.0, _LAYERS)


def load_network(path: Path) -> ActorCriticPolicy:
    network = new_network()
    _restore(network, path)
    return network


class PpoPolicy(ActionPolicy):
    def __init__(self, network: ActorCriticPolicy, seed: int) -> None:
        super().__init__()
        self._network, self._rng = network, np.random.default_rng(seed)

    @torch.no_grad()
    def act(self, observation: dict[str, np.ndarray]) -> int:
        inputs, _ = self._network.obs_to_tensor(_inputs(observation["audio"], observation["depth"]))
        odds = self._network.get_distribution(inputs).log_prob(torch.arange(4)).exp().double().numpy()
        return int(self._rng.choice(4, p=odds / odds.sum()))
