import json

import pytest
import soundfile
from flat_world import ear, two_rooms, world  # noqa: F401

from soundseek.cli import main


@pytest.fixture
def save(tmp_path):
    def write(name, samples, rate_hz=48000, **options):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        soundfile.write(tmp_path / name, samples.T, rate_hz, **options)
        return tmp_path / name

    return write


@pytest.fixture
def run(capsys):
    """The command's exit status, its JSON lines and its messages."""

    def command(*arguments):
        status = main([*map(str, arguments), "--json"])
        printed = capsys.readouterr()
        return status, [json.loads(line) for line in printed.out.splitlines()], printed.err

    return command
