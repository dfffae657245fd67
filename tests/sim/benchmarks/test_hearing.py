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


@pytest.fixture
def bench(capsys):
    """Run the benchmark. What it returns gives one figure of a measure, by one of its labels."""

    def run(*options):
        assert main(["bench", "hearing", *map(str, options), "--json"]) == 0
        records = [json.loads(line) for line in capsys.readouterr().out.splitlines()]

        def figures(measure, figure, by, **labels):
            wanted = {"measure": measure, **labels}
            return {record[by]: record[figure] for record in records if wanted.items() <= record.items()}

        return figures

    return run


def test_every_method_finds_pure_delays(responses, bench):
    figures = bench("--brir", responses, "--clips", 10)
    for snr_db in (30, 5):
        errors_deg = figures("lateral", "error_deg", by="method", snr_db=snr_db)
        # These responses have no head shadow, which the network expects. A fixed answer would be 30° off.
        assert errors_deg.pop("soundseek") < 9
        assert list(errors_deg) == ["gcc_phat", "srp_phat", "norm_music"] and max(errors_deg.values()) < 2
    moves_deg = figures("steadiness", "moves_deg", by="change")
    assert moves_deg.pop("sample_rate") < 2
    assert len(moves_deg) == 4 and max(moves_deg.values()) < 0.1
    false_shares = figures("false_heard", "share", by="noise")
    assert len(false_shares) == 3 and max(false_shares.values()) <= 0.05


def test_the_network_beats_the_peers_and_chance_in_simulated_rooms(bench, tmp_path):
    soundfile.write(tmp_path / "bursts.wav", binaural(0, seconds=2)[0], 48000)
    figures = bench("--clips", 20, "--sounds", tmp_path / "bursts.wav")
    errors_deg = figures("lateral", "error_deg", by="method", snr_db=5)
    misses_m = figures("peak", "distance_m", by="strategy")
    wrong, sides = figures("front_back", "wrong", by="snr_db"), figures("side", "right", by="head")
    assert errors_deg.pop("soundseek") < min(6, *errors_deg.values())
    assert list(misses_m) == ["random", "all", "best", "energy", "adaptive"]
    chance_m = misses_m.pop("random")
    assert misses_m["all"] < chance_m / 2 and max(misses_m.values()) < chance_m
    assert wrong[30] < 0.3 and min(sides.values()) > 0.8


def test_auralize_makes_what_gap_reads(responses):
    assert main(["auralize", str(responses), "--out", str(responses / "clips")]) == 0
    assert [trial.peak_xy_m.tolist() for trial in load_trials(responses / "clips")] == [[1, -1], [1.5, 0.5]]
    assert main(["auralize", str(responses), "--out", str(responses / "clips")]) == 2
