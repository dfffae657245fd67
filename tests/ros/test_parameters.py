import importlib
import json
import math
import re
from pathlib import Path

import pytest
from rclpy.node import Node

from soundseek.errors import InputError
from soundseek.support.parameters import fields_of
from soundseek_bringup.plan import configure, profiles
from soundseek_ros import network
from soundseek_ros.config import NODES, read_config
from soundseek_ros.node import ros_session
from soundseek_ros.parameters import settings_of
from soundseek_ros.processes import MODULES

SETTINGS = {node: importlib.import_module(MODULES[node]).Settings for node in NODES}
DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(
    "arguments",
    [{"robot": name} for name in profiles("robots")]
    + [{"microphone": name} for name in profiles("microphones")],
    ids=str,
)
def test_every_profile_is_valid(arguments):
    for node, values in configure(arguments).items():
        assert vars(settings_of(SETTINGS[node], node, values)) == values


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"sped_m_s": 0.2}, "Did you mean speed_m_s"),
        ({"speed_m_s": 26}, "from 0.02 to 1"),
        ({"speed_m_s": math.nan}, "from 0.02 to 1"),
        ({"speed_m_s": True}, "a number"),
        ({"backend": "nav3"}, "cmd_vel, nav2, stretch_body"),
        ({"ears_xyz_m": [0, 1]}, "a list of 3"),
        ({"stow_joints": "arm"}, "a list"),
        ({"stow_joints": ["arm"]}, "one value for each joint"),
        ({"scan_topic": "", "depth_topic": ""}, "blind"),
    ],
)
def test_a_bad_value_is_refused_with_what_is_allowed(values, words):
    with pytest.raises(InputError, match=words):
        settings_of(SETTINGS["bridge"], "bridge", values)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("/soundseek/brigde: {ros__parameters: {radius_m: 0.3}}", "no node is called"),
        ("/**: {ros__parameters: {sped_m_s: 0.1}}", "no node has a parameter called sped_m_s"),
        ("/soundseek/bridge: {ros_parameters: {radius_m: 0.3}}", "ros__parameters"),
        ("/soundseek/bridge:\n  ros__parameters:\n  # speed_m_s: 0.1", "no values"),
        ("bridge: {ros__parameters: {speed_m_s: 0.1}}", "Write /soundseek/bridge"),
        ("/robot1/bridge: {ros__parameters: {speed_m_s: 0.1}}", "none of its sections"),
        *((text, "mine.yaml: it sets no") for text in ("", "\n", "# slow", "---", "{}")),
        ("/soundseek/bridge: {ros__parameters: {}}", "it sets no parameter"),
        ("[", "cannot read"),
    ],
)
def test_a_mistyped_file_is_refused(tmp_path, text, words):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=words):
        read_config(tmp_path / "mine.yaml")


def test_the_commands_and_the_node_have_the_same_neck_by_default():
    defaults = vars(SETTINGS["neck"]())
    assert json.loads(json.dumps(defaults)) == configure({})["neck"]


def test_a_users_file_overrides_the_profile_and_an_argument_overrides_both(tmp_path):
    (tmp_path / "mine.yaml").write_text("/**/bridge: {ros__parameters: {radius_m: 0.4, backend: nav2}}")
    bridge = configure({"robot": "stretch4", "config": str(tmp_path / "mine.yaml"), "backend": "cmd_vel"})[
        "bridge"
    ]
    assert (bridge["radius_m"], bridge["driver"], bridge["backend"]) == (0.4, "stretch4", "cmd_vel")


FLEET = """
/**: {ros__parameters: {speed_m_s: 0.2, radius_m: 0.3, use_sim_time: false}}
/robot1/bridge: {ros__parameters: {speed_m_s: 0.05}}
/robot1/bridge: {ros__parameters: {base_frame: one}}
robot2:
  bridge: {ros__parameters: {speed_m_s: 0.25, base_frame: two}}
/*/bridge: {ros__parameters: {turn_rate_rad_s: 0.3}}
/lab/**/bridge: {ros__parameters: {map_topic: /lab/map}}
/robot2/*: {ros__parameters: {speed_m_s: 0.15}}
/soundseek/bridge: {ros__parameters: {radius_m: 0.5}}
"""


@pytest.mark.parametrize("namespace", ["robot1", "/robot2", "robot11", "lab", "lab/robot1", "soundseek", "/"])
def test_each_robot_gets_what_ros_itself_would_give_it(tmp_path, namespace):
    (file := tmp_path / "fleet.yaml").write_text(FLEET)
    with ros_session(["--ros-args", "--params-file", str(file)]) as session:
        node = Node("bridge", namespace=namespace, automatically_declare_parameters_from_overrides=True)
        session.executor.add_node(node)
        defaults = configure({})
        expected = {name: node.get_parameter_or(name).value for name in defaults["bridge"]}
    expected = {name: value for name, value in expected.items() if value is not None}
    config = configure({"config": str(file), "namespace": namespace})
    assert "radius_m" in expected and config == defaults | {"bridge": defaults["bridge"] | expected}


def test_the_profiles_and_a_file_for_the_default_namespace_serve_any_other(tmp_path):
    (tmp_path / "mine.yaml").write_text("/soundseek/bridge: {ros__parameters: {speed_m_s: 0.1}}")
    bridge = configure({"robot": "stretch4", "config": str(tmp_path / "mine.yaml"), "namespace": "a"})[
        "bridge"
    ]
    assert (bridge["speed_m_s"], bridge["driver"]) == (0.1, "stretch4")


def test_a_node_with_a_mistyped_parameter_ends_with_one_line(listener):
    listener.processes.start_node("capture", {"devise": "USB"})
    assert listener.processes.running["capture"].wait(120) == 2
    (line,) = listener.processes.log("capture").splitlines()
    assert "Did you mean device?" in line


@pytest.mark.parametrize("node", NODES)
def test_the_manual_lists_each_parameter_as_it_is_declared(node):
    section = (DOCS / "parameters.md").read_text().split(f"## {node}\n")[1].split("## ")[0]
    listed = re.findall(r"^\| `(\w+)` \| (.*?) \| (.*?) \|$", section, re.MULTILINE)
    declared = [
        (name, about.description, about.allowed(kind))
        for name, (kind, about) in fields_of(SETTINGS[node]).items()
    ]
    assert listed == declared


@pytest.mark.parametrize(
    ("environment", "exposed"),
    [
        ({"ROS_DISTRO": "jazzy", "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}, True),
        ({"ROS_DISTRO": "jazzy", "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}, True),
        (network.host_only({"ROS_DISTRO": "jazzy"}), False),
        ({"ROS_DISTRO": "humble", "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}, True),
        ({"ROS_DISTRO": "humble", "ROS_LOCALHOST_ONLY": "1"}, False),
        ({"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "RMW_IMPLEMENTATION": "rmw_zenoh_cpp"}, True),
    ],
)
def test_who_can_reach_the_microphone(environment, exposed):
    assert bool(network.exposure(environment)) == exposed
