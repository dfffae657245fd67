"""Who can hear the ROS graph. It carries a live microphone, so by default only this host can."""

import os
from collections.abc import Mapping
from pathlib import Path

SWITCH = "SOUNDSEEK_NETWORK"
# Each of these can bring in other hosts.
SIDE_DOORS = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "CYCLONEDDS_URI",
)
_LOOPBACK_PROFILE = Path(__file__).resolve().with_name("loopback.xml")


def host_only(environment: Mapping[str, str] = os.environ) -> dict[str, str]:
    """The variables that keep this distribution's DDS on the host, as far as any can."""
    if environment.get("ROS_DISTRO") == "humble":
        return {"ROS_LOCALHOST_ONLY": "1"}
    if not _is_fast_dds(environment):
        return {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    # Jazzy's LOCALHOST still answers any host that names this one as its static peer.
    return {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        "FASTRTPS_DEFAULT_PROFILES_FILE": str(_LOOPBACK_PROFILE),
    }


def confine() -> None:
    """Call before ROS starts. Sourcing ROS sets its own variables, so they do not show the user's wish."""
    if os.environ.get(SWITCH) != "lan":
        os.environ.update(host_only())


def exposure(environment: Mapping[str, str] = os.environ) -> str:
    """Why other hosts may reach a process with this environment, or nothing."""
    closed = host_only(environment)
    if "zenoh" in environment.get("RMW_IMPLEMENTATION", ""):
        return "Zenoh's router decides who connects. Make it listen on localhost alone"
    if not closed.items() <= environment.items():
        return f"discovery covers the network. Unset {SWITCH}, or launch with network:=host"
    if environment.get("ROS_DISTRO") != "humble" and not _is_fast_dds(environment):
        return "this DDS may answer a host that names this one as its peer. Use Fast DDS, or a firewall"
    for name in SIDE_DOORS:
        if name not in closed and environment.get(name):
            return f"{name} is set, and can name other hosts. Unset it"
    return ""


def _is_fast_dds(environment: Mapping[str, str]) -> bool:
    return "fastrtps" in (environment.get("RMW_IMPLEMENTATION") or "fastrtps")
