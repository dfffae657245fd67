import pytest

pytest.importorskip("soundseek_msgs", reason="these tests need the ROS workspace: run them with make")

from rig.fixtures import listener, own_domain  # noqa: F401
