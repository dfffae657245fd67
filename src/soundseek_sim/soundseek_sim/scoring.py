"""Scores from episodes' records. Success, SPL and soft SPL are Habitat's, with 95% confidence intervals."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

SUCCESS_M = 1.0
FALSE_ARRIVAL_M = 0.5  # beyond the distance that counts as success
PERSONAL_SPACE_M = 0.5  # from a body to the base's centre
DETOUR = 1.3  # the shortest way over the straight line, from which the way is a real detour
PROMPT_S = 5.0  # from a sound's start to a watching robot's
_BY_DETOUR = {"straight": (0.0, 1.1), "bent": (1.1, DETOUR), "detour": (DETOUR, math.inf)}
_RESAMPLES = 2000

Record = Mapping[str, Any]


def score(record: Record) -> dict[str, float]:
    """One episode's scores. Where nothing was wanted, all three say whether the robot stayed."""
    shortest_m, distance_m, success = record["shortest_m"], record["distance_m"], float(record["success"])
    if not shortest_m:
        return dict.fromkeys(("success", "spl", "soft_spl"), success)
    efficiency = _efficiency(shortest_m, record["path_m"])
    return {
        "success": success,
        "spl": success * efficiency,
        "soft_spl": max(0.0, 1 - distance_m / shortest_m) * efficiency,
    }


def _efficiency(shortest_m: float, path_m: float) -> float:
    return shortest_m / path_m if path_m > shortest_m else 1.0


def summarise(records: Sequence[Record]) -> dict[str, Any]:
    """Means over episodes. Success has Wilson's interval, and the other two a bootstrap's."""
    from scipy.stats import binomtest

    scores = [score(record) for record in records]
    summary: dict[str, Any] = {"episodes": len(records), "refereed": records[0]["refereed"]}
    picks = np.random.default_rng(0).integers(len(records), size=(_RESAMPLES, len(records)), dtype=np.int32)
    for name in scores[0]:
        values = np.array([episode[name] for episode in scores])
        if name == "success":
            interval = binomtest(int(values.sum()), len(values)).proportion_ci(method="wilson")
        else:
            interval = np.percentile([values[pick].mean() for pick in picks], [2.5, 97.5])
        summary[name] = _mean(values)
        summary[f"{name}_ci"] = [round(float(end), 4) for end in interval]
    people_m = [record["person_m"] for record in records if record["person_m"] is not None]
    summary |= {
        "false_arrivals": sum(record["false_arrival"] for record in records),
        "collisions": sum(record["collisions"] for record in records),
        "nearest_person_m": min(people_m, default=None),
        "too_near_a_person": sum(gap_m < PERSONAL_SPACE_M for gap_m in people_m),
        "by_detour": {name: _of_detour(records, *span) for name, span in _BY_DETOUR.items()},
        **_searches([record for record in records if record["sight_shortest_m"] is not None]),
        **_watches([record for record in records if record["watch"]]),
    }
    times_s = [
        record["time_s"] - record["goal_s"]
        for record in records
        if record["success"] and record["shortest_m"]
    ]
    summary["arrival_s"] = round(float(np.mean(times_s)), 1) if times_s else None
    decisions_ms = np.concatenate([record["decisions_ms"] for record in records])
    summary["decision_ms"], summary["decision_p99_ms"] = (
        np.percentile(decisions_ms, [50, 99]).round(1).tolist()
    )
    summary["failures"] = dict(
        Counter(_cause(record) for record in records if not record["success"]).most_common()
    )
    return summary


def _mean(values: Sequence[float] | np.ndarray) -> float | None:
    return round(float(np.mean(values)), 4) if len(values) else None


def _cause(record: Record) -> str:
    if record["false_start"]:
        return "false_start"
    if record["ending"] != "arrived":
        return record["ending"]
    return "too_near" if record["reached"] else "wrong_place"


def _of_detour(records: Sequence[Record], least: float, under: float) -> dict[str, float | None]:
    scores = [score(record) for record in records if record["detour"] and least <= record["detour"] < under]
    return {"episodes": len(scores)} | {
        name: _mean([one[name] for one in scores]) for name in ("success", "spl")
    }


def _searches(records: Sequence[Record]) -> dict[str, float | None]:
    """How often the source came into sight, and the same weighted by path."""
    found = [record for record in records if record["sighted_path_m"] is not None]
    weights = [_efficiency(record["sight_shortest_m"], record["sighted_path_m"]) for record in found]
    missed = [0.0] * (len(records) - len(found))
    return {"sighted": _mean([1.0] * len(found) + missed), "sighted_spl": _mean(weights + missed)}


def _watches(records: Sequence[Record]) -> dict[str, float | None]:
    if not records:
        return {}

    def idle_s(record: Record) -> float:
        ends_s = (record[name] for name in ("set_off_s", "sound_s", "time_s"))
        return max(min(end_s for end_s in ends_s if end_s is not None) - record["goal_s"], 0)

    delays_s = [
        math.inf if record["set_off_s"] is None else record["set_off_s"] - record["sound_s"]
        for record in records
        if record["sound_s"] is not None
    ]
    return {
        "false_starts": sum(record["false_start"] for record in records),
        "idle_hours": round(sum(map(idle_s, records)) / 3600, 3),
        "prompt_starts": _mean([0 <= delay_s <= PROMPT_S for delay_s in delays_s]),
    }
