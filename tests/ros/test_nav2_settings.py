from xml.etree import ElementTree

import pytest
import yaml

from soundseek_bringup.nav2 import write_settings
from soundseek_bringup.plan import config_folder, configure

THEIRS = """
amcl: {ros__parameters: {max_beams: 60}}
controller_server:
  ros__parameters: {FollowPath: {min_vel_x: -0.05, decel_lim_x: -2.5, PathDist.scale: 32.0}}
"""


def test_nav2_gets_the_bridges_limits_and_keeps_its_other_settings(tmp_path):
    (tmp_path / "theirs.yaml").write_text(THEIRS)
    bridge = configure({"robot": "stretch3"})["bridge"] | {"turn_rate_rad_s": 1}
    settings = yaml.safe_load(write_settings(tmp_path / "theirs.yaml", bridge, "/a/b", tmp_path).read_text())
    follower = settings["controller_server"]["ros__parameters"]["FollowPath"]
    assert (follower["min_vel_x"], follower["decel_lim_x"], follower["PathDist.scale"]) == (0, -0.12, 32)
    assert follower["sim_time"] > 0.26 / 0.12 and isinstance(follower["max_vel_theta"], float)
    assert settings["amcl"] == {"ros__parameters": {"max_beams": 60}}
    for name in ("local_costmap", "global_costmap"):
        costmap = settings[name][name]["ros__parameters"]
        assert costmap["robot_radius"] == pytest.approx(0.28)
    assert costmap["static_layer"]["map_topic"] == "/a/b/map" and costmap["initial_transform_timeout"] > 600
    tree = ElementTree.parse(settings["bt_navigator"]["ros__parameters"]["default_nav_to_pose_bt_xml"])
    steps = {step.tag for step in tree.iter()}
    assert "FollowPath" in steps and not steps & {"BackUp", "Spin"}


def test_rviz_shows_the_map_and_a_scan_that_need_no_pose():
    view = yaml.safe_load((config_folder() / "soundseek.rviz").read_text())["Visualization Manager"]
    topics = {
        display["Topic"]["Value"]: display["Topic"] for display in view["Displays"] if "Topic" in display
    }
    assert topics["/map"]["Durability Policy"] == "Transient Local" and "unplaced_scan" in topics
