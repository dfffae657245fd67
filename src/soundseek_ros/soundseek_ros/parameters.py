"""Declare a node's settings to ROS."""

from collections.abc import Mapping
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from soundseek.support.parameters import Settings, fields_of, validate
from soundseek_ros.config import read_config

_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides.")


def settings_of(kind: type[Settings], node_name: str, given: Mapping[str, Any]) -> Settings:
    """What was given, over config/defaults.yaml."""
    return validate(kind, node_name, read_config()[node_name] | dict(given))


def declare(node: Node, kind: type[Settings], node_name: str) -> Settings:
    """Declare the parameters, read-only, on a node that has declared its overrides by itself."""
    given = node.get_parameters_by_prefix("")
    values = {name: parameter.value for name, parameter in given.items() if not name.startswith(_ROS_OWN)}
    settings = settings_of(kind, node_name, values)
    for name, (field_kind, about) in fields_of(kind).items():
        if name in values:
            node.undeclare_parameter(name)
        descriptor = ParameterDescriptor(
            description=about.description, additional_constraints=about.allowed(field_kind), read_only=True
        )
        node.declare_parameter(name, getattr(settings, name), descriptor, ignore_override=True)
    return settings
