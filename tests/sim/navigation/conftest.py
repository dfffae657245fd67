import json

import pytest
import shapely

from soundseek.cli import main
from soundseek_sim.scenes.plan import raise_plan


@pytest.fixture(scope="session")
def corner():
    """An L of two corridors 2 m wide, with its inner corner at (2, 2)."""
    return raise_plan("corner", shapely.union(shapely.box(0, 0, 8, 2), shapely.box(0, 0, 2, 8)))


@pytest.fixture
def command(capsys):
    """Run `soundseek ... --json`, and return its status, its records and what it said besides."""

    def run(*words):
        status = main([*map(str, words), "--json"])
        out, err = capsys.readouterr()
        return status, [json.loads(line) for line in out.splitlines()], err

    return run
