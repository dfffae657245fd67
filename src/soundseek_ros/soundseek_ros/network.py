"""Who can hear the ROS graph. It carries a live microphone, so by default only this host can."""

import os
from collections.abc import Mapping

SWITCH = "SOUNDSEEK_NETWORK"
# Each of these can bring in other hosts, whatever the discovery range.
SIDE_DOORS = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "CYCLONEDDS_URI",
)


def host_only(environment: Mapping[str, str] = os.environ) -> dict[str, str]:
    """The variables that keep this distribution's DDS on the host."""
    if environment.get("ROS_DISTRO") == "humble":
        return {"ROS_LOCALHOST_ONLY": "1"}
    return {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}


def confine() -> None:
    """Call before ROS starts. Sourcing ROS sets its own variables, so they do not show the user's wish."""
    if os.environ.get(SWITCH) != "lan":
        os.environ.update(host_only())


def exposure(environment: Mapping[str, str] = os.environ) -> str:
    """Why other hosts may reach a process with this environment, or nothing."""
    if "zenoh" in environment.get("RMW_IMPLEMENTATION", ""):
        return "Zenoh's router decides who connects. Make it listen on localhost alone"
    if not host_only(environment).items() <= environment.items():
        return f"discovery covers the network. Unset {SWITCH}, or launch with network:=host"
    for name in SIDE_DOORS:
        if environment.get(name):
            return f"{name} is set, and can name other hosts. Unset it"
    return ""
