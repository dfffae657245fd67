import json
import math

import numpy as np
import pytest
import soundfile
from spherical_head import binaural

from soundseek.calibration.gap import load_trials
from soundseek.cli import main
from soundseek_sim.benchmarks.hearing.peers import peers


@pytest.fixture
def responses(tmp_path):
    """Pure delays by Woodworth's formula, 1.5 m away."""
    rows = ["file,room,azimuth_deg,distance_m"]
    for azimuth_deg in (-40, 20):
        lateral = math.radians(azimuth_deg)
        lead = 0.0875 / 343 * (lateral + math.sin(lateral)) * 16000 / 2
        soundfile.write(
            tmp_path / f"{azimuth_deg}.wav", 0.5 * np.sinc(np.arange(-64, 64)[:, None] + [lead, -lead]), 16000
        )
        rows.append(f"{azimuth_deg}.wav,bare,{azimuth_deg},1.5")
    (tmp_path / "index.csv").write_text("\n".join(rows))
    return tmp_path


@pytest.mark.parametrize("name", list(peers()))
def test_each_peer_finds_a_textbook_source(name):
    assert math.degrees(peers()[name](binaural(-35), 48000)) == pytest.approx(-35, abs=6)


def test_bench_hearing_scores_every_method_and_strategy(responses, capsys):
    assert main(["bench", "hearing", "--brir", str(responses), "--clips", "10", "--json"]) == 0
    records = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    errors_deg = {
        r["method"]: r["error_deg"] for r in records if r["measure"] == "lateral" and r["snr_db"] == 30
    }
    assert list(errors_deg) == ["soundseek", "gcc_phat", "srp_phat", "norm_music"]
    assert errors_deg["gcc_phat"] < 4
    assert [r["strategy"] for r in records if r["measure"] == "peak"] == [
        "random",
        "all",
        "best",
        "energy",
        "adaptive",
    ]
    assert all(
        r["moves_deg"] < 0.1
        for r in records
        if r.get("change") in ("level", "dc_offset", "channel_gain", "silence")
    )


def test_auralize_makes_what_gap_reads(responses):
    assert main(["auralize", str(responses), "--out", str(responses / "clips")]) == 0
    assert [trial.peak_xy_m.tolist() for trial in load_trials(responses / "clips")] == [[1, -1], [1.5, 0.5]]
    assert main(["auralize", str(responses), "--out", str(responses / "clips")]) == 2


def test_bench_simulator_agrees_with_the_engine(tmp_path, capfd):
    pytest.importorskip("rlr_audio_propagation")
    (tmp_path / "room.json").write_text('{"verts": [[0, 0], [4, 0], [4, 2], [2, 2], [2, 4], [0, 4]]}')
    options = ["--sources", "1", "--windows", "1", "--plot", str(tmp_path / "fields.png"), "--json"]
    assert main(["bench", "simulator", "--map", str(tmp_path / "room.json"), *options]) == 0
    figures = json.loads(capfd.readouterr().out)
    assert figures["field_correlation"] > 0.9
    assert figures["speedup"] == pytest.approx(figures["engine_sample_ms"] / figures["sample_ms"], rel=0.02)
    assert (tmp_path / "fields.png").exists()
