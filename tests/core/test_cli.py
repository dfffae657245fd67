import re
from pathlib import Path

import pytest

from soundseek.cli import main

ROOT = Path(__file__).parents[2]


def test_version_is_the_one_that_the_project_declares_and_cites(capsys):
    (declared,) = re.findall(r'^version = "(.*)"$', (ROOT / "pyproject.toml").read_text(), re.MULTILINE)
    with pytest.raises(SystemExit) as ended:
        main(["--version"])
    assert (ended.value.code, capsys.readouterr().out) == (0, f"soundseek {declared}\n")
    assert f"\nversion: {declared}\n" in (ROOT / "CITATION.cff").read_text()
