import numpy as np

from soundseek.hearing.weights_file import Weights, save_weights
from soundseek_sim.env import AudioGoalEnv
from soundseek_sim.navigation import ppo


class Drill(AudioGoalEnv):
    """The task's rewards take minutes to learn from. Here only a turn to the left earns anything."""

    def reset(self, **options):
        self.seen = getattr(self, "seen", None) or super().reset(**options)[0]
        return self.seen, {}

    def step(self, action):
        return self.seen, float(action == 2), True, False, {}


def test_ppo_learns_what_is_rewarded_and_resumes(command, room, tmp_path, monkeypatch):
    monkeypatch.setattr(ppo, "_ENVIRONMENTS", 2)
    monkeypatch.setattr(ppo, "AudioGoalEnv", Drill)
    file, left_odds = tmp_path / "ppo.safetensors", []
    seen = Drill().reset(seed=0)[0]
    for steps, done in ((256, 256), (1025, 1280)):
        assert command("train-ppo", "--out", file, "--steps", steps)[1][0]["steps"] == done
        policy = ppo.PpoPolicy(ppo.load_network(file), 0)
        left_odds.append(np.mean([policy.act(seen) == 2 for _ in range(100)]))
    assert left_odds[0] < 0.6 < left_odds[1]
    before = room.read_bytes()
    assert command("train-ppo", "--out", room, "--steps", 1)[0] == 2 and room.read_bytes() == before


def test_the_benchmark_does_what_the_weights_say(command, write_scenario, tmp_path):
    """Weights that only ever step forward drive to a source straight ahead, and never stop there."""
    arrays = {name: 0 * value.numpy() for name, value in ppo.new_network().state_dict().items()}
    arrays["action_net.bias"] = np.array([0, 20.0, 0, 0])
    save_weights(file := tmp_path / "ppo.safetensors", Weights("ppo", arrays, {"steps": 0}))
    scenario = write_scenario({"sound": "phone", "xyz_m": [4, 1, 1]}, time_limit_s=3)
    words = ("bench", "navigation", "--scenario", scenario, "--agent", f"ppo={file}")
    _, [line], _ = command(*words, "--motion", "steps")
    assert line["failures"] == {"timed_out": 1} and line["soft_spl"] > 0.85
    status, _, said = command(*words)
    assert status == 2 and "--motion steps" in said
