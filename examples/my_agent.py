"""An agent that is trained in the Gymnasium environment, and then scored in the benchmark as it is:

python examples/my_agent.py 20000
soundseek bench navigation --agent examples/my_agent.py:MyAgent soundseek

The learner is as small as can be: a table of what a guide, who knows where the source is, did in each
situation. Put your own network in `train` and `MyAgent.act`.
"""

import sys
from pathlib import Path

import gymnasium
import numpy as np
from scipy.ndimage import gaussian_filter

from soundseek.geometry import Pose
from soundseek.policies.actions import ActionPolicy

VOTES = Path("my_agent.npy")
STOP, FORWARD, LEFT, RIGHT = range(4)


def situation(observation: dict[str, np.ndarray]) -> tuple[int, int]:
    """The table's row and column: how much louder the treble is in the left ear, and how quiet it is."""
    left_db, right_db = 10 * np.log10(np.diff(observation["audio"]).var(axis=1))
    return int(np.clip(2 * (left_db - right_db) + 24, 0, 48)), int(np.clip(-(left_db + right_db) / 2, 0, 99))


class MyAgent(ActionPolicy):
    def __init__(self, toward_rad: float | None = None) -> None:
        super().__init__(toward_rad)
        self.votes = np.load(VOTES)

    def act(self, observation: dict[str, np.ndarray]) -> int:
        return int(self.votes[situation(observation)].argmax())


def guide(info: dict) -> int:
    ahead_m, left_m = Pose(*info["true_pose"]).to_local(info["source_m"][:2])
    if info["distance_m"] < 0.8:
        return STOP
    return FORWARD if abs(left_m) < 0.3 * ahead_m else LEFT if left_m > 0 else RIGHT


def train(steps: int, maps: list[str]) -> None:
    env = gymnasium.make("soundseek_sim.env:soundseek/AudioGoal-v0", maps=maps)
    observation, info = env.reset(seed=0)
    votes = np.zeros((49, 100, 4))
    for _ in range(steps):
        action = guide(info)
        votes[situation(observation)][action] += 1
        observation, _, stopped, timed_out, info = env.step(action)
        if stopped or timed_out or info["collisions"]:
            observation, info = env.reset()
    np.save(VOTES, gaussian_filter(votes, (1.5, 8, 0)))


if __name__ == "__main__":
    train(int(sys.argv[1]), maps=sys.argv[2:])
