import json

import pytest

from soundseek.cli import main


def test_bench_simulator_agrees_with_the_engine(tmp_path, capfd):
    pytest.importorskip("rlr_audio_propagation")
    (tmp_path / "room.json").write_text('{"verts": [[0, 0], [4, 0], [4, 2], [2, 2], [2, 4], [0, 4]]}')
    options = ["--sources", "1", "--windows", "1", "--plot", str(tmp_path / "fields.png"), "--json"]
    assert main(["bench", "simulator", "--map", str(tmp_path / "room.json"), *options]) == 0
    figures = json.loads(capfd.readouterr().out)
    assert figures["field_correlation"] > 0.9
    assert figures["speedup"] == pytest.approx(figures["engine_sample_ms"] / figures["sample_ms"], rel=0.02)
    assert (tmp_path / "fields.png").exists()
