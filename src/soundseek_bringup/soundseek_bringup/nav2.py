"""What stretch.launch.py changes in Hello Robot's Nav2 settings. Each name serves on Humble and on Jazzy."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from soundseek.planning.occupancy import OBSTACLE_FROM
from soundseek.planning.piloting import MARGIN_M
from soundseek_bringup.plan import config_folder

_GOAL_TOLERANCE_M = 0.15
# Tuned on Nav2 1.3.13, for the gap that a simulated Stretch keeps at door jambs.
_BEYOND_HORIZON_M, _OBSTACLE_WEIGHT = 0.25, 0.03


def write_settings(theirs: Path, bridge: Mapping[str, Any], namespace: str, folder: Path) -> Path:
    """Write `theirs`, changed to suit the bridge's parameters, into `folder`."""
    file = folder / "nav2_params.yaml"
    file.write_text(yaml.safe_dump(_merged(yaml.safe_load(theirs.read_text()), _changes(bridge, namespace))))
    return file


def _changes(bridge: Mapping[str, Any], namespace: str) -> dict[str, Any]:
    # ROS refuses a whole number for a parameter that is a float.
    speed, braking = float(bridge["speed_m_s"]), float(bridge["acceleration_m_s2"])
    turn_rate, turn_braking = float(bridge["turn_rate_rad_s"]), float(bridge["turn_acceleration_rad_s2"])
    # DWB can choose only what the base reaches in this time, and a stop has to be among that.
    horizon_s = max(1.7, 1.1 * speed / braking)
    size = {"robot_radius": bridge["radius_m"] + MARGIN_M, "footprint_padding": 0.0}
    navigator = {
        "default_nav_to_pose_bt_xml": str(config_folder() / "nav2_tree.xml"),
        # In ms. With 20, a busy computer aborts sound goals.
        "default_server_timeout": 300,
    }
    follower = {
        "min_vel_x": 0.0,  # no camera looks behind
        "max_vel_x": speed,
        "max_speed_xy": speed,
        "max_vel_theta": turn_rate,
        "acc_lim_x": braking,
        "decel_lim_x": -braking,
        "acc_lim_theta": turn_braking,
        "decel_lim_theta": -turn_braking,
        "sim_time": horizon_s,
        # DWB is drawn to the farthest point of the path that it keeps, and cuts corners to get there.
        "forward_prune_distance": speed * horizon_s + _BEYOND_HORIZON_M,
        "BaseObstacle.scale": _OBSTACLE_WEIGHT,
        "xy_goal_tolerance": _GOAL_TOLERANCE_M,
        "vx_samples": 10,
        "debug_trajectory_details": False,
    }
    controller = {
        "FollowPath": follower,
        # A seek's goal is a place, so any heading will do.
        "general_goal_checker": {"xy_goal_tolerance": _GOAL_TOLERANCE_M, "yaw_goal_tolerance": 3.15},
        "progress_checker": {"required_movement_radius": 0.2},
    }
    # The bridge's map has drops and table tops, and a border for goals beyond the walls seen so far.
    topic = "/".join(["", *filter(None, namespace.split("/")), "map"])
    planned_on = {"static_layer": {"map_topic": topic}, "lethal_cost_threshold": OBSTACLE_FROM}
    # Jazzy gives up for good after a minute, and a person may need longer to set the initial pose.
    patience = {"initial_transform_timeout": 3600.0}
    return {
        "bt_navigator": {"ros__parameters": navigator},
        "controller_server": {"ros__parameters": controller},
        "behavior_server": {
            "ros__parameters": {"max_rotational_vel": turn_rate, "rotational_acc_lim": turn_braking}
        },
        "local_costmap": {"local_costmap": {"ros__parameters": size}},
        "global_costmap": {"global_costmap": {"ros__parameters": size | planned_on | patience}},
    }


def _merged(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    return dict(settings) | {
        name: _merged(settings.get(name, {}), value) if isinstance(value, dict) else value
        for name, value in changes.items()
    }
