import math

import numpy as np
import pytest
from gymnasium import make
from gymnasium.utils.env_checker import check_env

from soundseek.errors import InputError
from soundseek.policies.actions import ActionPolicy
from soundseek_sim.navigation.agents import Agent, make_agent
from soundseek_sim.navigation.rollout import run_in_steps
from soundseek_sim.scenarios.file import load_scenario

ID = "soundseek_sim.env:soundseek/AudioGoal-v0"
PHONE = {"sound": "phone", "xyz_m": [3, 1, 1], "on_s": [[4, 60]]}


@pytest.mark.filterwarnings("ignore:.*Box")
def test_it_passes_gymnasiums_check():
    check_env(make(ID, render_mode="rgb_array").unwrapped)


def test_it_moves_by_the_tasks_steps_in_a_folder_of_maps(flat):
    env = make(ID, maps=flat.parent)
    assert env.reset(seed=1)[1]["map"] == str(flat)
    assert env.step(2)[0]["pose"] == pytest.approx([0, 0, math.radians(10)], abs=1e-5)
    assert env.step(1)[0]["pose"] == pytest.approx([0.246, 0.043, math.radians(10)], abs=1e-3)
    _, reward, stopped, timed_out, info = env.step(0)
    assert (reward, stopped, timed_out, info["success"], info["false_arrival"]) == (
        -0.01,
        True,
        False,
        0,
        True,
    )


def test_a_scenario_starts_at_its_goal_and_rewards_each_metre(write_scenario):
    env = make(ID, scenario=write_scenario(PHONE, goal={"at_s": 5}))
    observation, info = env.reset()
    assert info["time_s"] == 5 and info["distance_m"] == pytest.approx(2, abs=0.1)
    assert observation["audio"].std() > 0.01
    assert sum(env.step(1)[1] for _ in range(5)) == pytest.approx(1.25 - 0.05, abs=0.1)
    _, reward, _, _, info = env.step(0)
    assert (reward, info["success"], info["spl"], info["path_m"]) == (9.99, 1, 1, 1.25)


def test_a_suite_runs_and_wrong_options_are_named():
    assert make(ID, suite="named").reset(options={"episode": 3})[1]["scenario"] == "named-00003"
    for options in ({"suite": "hmoe"}, {"scenario": "lost.yaml"}, {"split": "dev"}):
        with pytest.raises(InputError, match="no such"):
            make(ID, **options)


def test_an_action_policy_gets_in_the_benchmark_what_it_got_in_the_environment(write_scenario):
    file, actions, seen = (
        write_scenario(PHONE, goal={"at_s": 5}),
        [1, 3, 3, 3, 3, 3, 3, 3, 3, 1, 1, 1, 1, 2, 0],
        [],
    )

    class Scripted(ActionPolicy):
        def act(self, observation):
            seen.append(observation)
            return np.array(actions[len(seen) - 1])

    run = run_in_steps(load_scenario(file), Agent(make_agent("soundseek").hear, lambda _: Scripted()))
    env = make(ID, scenario=file)
    expected = [env.reset()[0], *(env.step(action)[0] for action in actions[:-1])]
    assert run.base.collisions == 1  # no planner steers it clear of the wall
    for own, wanted in zip(seen, expected, strict=True):
        assert all(np.array_equal(own[key], wanted[key]) for key in wanted)
