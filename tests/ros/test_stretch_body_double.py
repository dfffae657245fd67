"""Hold the double to the real package. That is read and not imported, since it runs only on a Stretch."""

import ast
from pathlib import Path

import pytest

from rig.stack import HELPERS, ROOT

REAL = ROOT / "build" / "stretch_body" / "stretch_body"


def signatures(file: Path, name: str):
    (kind,) = (node for node in ast.parse(file.read_text()).body if getattr(node, "name", "") == name)
    return {node.name: ast.unparse(node.args) for node in kind.body if isinstance(node, ast.FunctionDef)}


@pytest.mark.parametrize(("name", "file"), [("Robot", "robot.py"), ("Base", "base.py"), ("Head", "head.py")])
def test_the_doubles_methods_are_the_real_ones(name, file):
    double = signatures(HELPERS / "doubles" / "stretch_body" / "robot.py", name)
    assert double and double.items() <= signatures(REAL / file, name).items()


@pytest.mark.parametrize(
    ("file", "keys"),
    [
        ("robot.py", {"base", "pimu", "arm", "lift", "head"}),
        ("base.py", {"timestamp_pc", "x", "y", "theta"}),
        ("pimu.py", {"runstop_event"}),
        ("prismatic_joint.py", {"pos"}),
        ("dynamixel_hello_XL430.py", {"pos"}),
    ],
)
def test_the_doubles_status_has_the_real_keys(file, keys):
    real = {
        key.value
        for node in ast.walk(ast.parse((REAL / file).read_text()))
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "self.status"
        for key in getattr(node.value, "keys", [])
    }
    assert keys <= real
