"""Success, SPL and soft SPL as Habitat defines them, with 95% confidence intervals."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

SUCCESS_M = 1.0
_RESAMPLES = 2000

Record = Mapping[str, Any]


def score(record: Record) -> dict[str, float]:
    """One episode's scores. Only a claim of arrival is a stop: giving up near the source is not."""
    shortest_m, distance_m = record["shortest_m"], record["distance_m"]
    success = record["ending"] == "arrived" and distance_m < SUCCESS_M
    efficiency = shortest_m / max(shortest_m, record["path_m"])
    return {
        "success": float(success),
        "spl": success * efficiency,
        "soft_spl": max(0.0, 1 - distance_m / shortest_m) * efficiency,
    }


def summarise(records: Sequence[Record]) -> dict[str, Any]:
    """Means over episodes. Success has Wilson's interval, and the other two a bootstrap's."""
    from scipy.stats import binomtest

    scores = [score(record) for record in records]
    summary: dict[str, Any] = {"episodes": len(records)}
    picks = np.random.default_rng(0).integers(len(records), size=(_RESAMPLES, len(records)), dtype=np.int32)
    for name in scores[0]:
        values = np.array([episode[name] for episode in scores])
        if name == "success":
            interval = binomtest(int(values.sum()), len(values)).proportion_ci(method="wilson")
        else:
            interval = np.percentile([values[pick].mean() for pick in picks], [2.5, 97.5])
        summary[name] = round(float(values.mean()), 4)
        summary[f"{name}_ci"] = [round(float(end), 4) for end in interval]
    times_s = [record["time_s"] for record, one in zip(records, scores, strict=True) if one["success"]]
    summary["arrival_s"] = round(float(np.mean(times_s)), 1) if times_s else None
    decisions_ms = np.concatenate([record["decisions_ms"] for record in records])
    summary["decision_ms"], summary["decision_p99_ms"] = (
        np.percentile(decisions_ms, [50, 99]).round(1).tolist()
    )
    summary["failures"] = dict(
        Counter(
            "wrong_place" if record["ending"] == "arrived" else record["ending"]
            for record, one in zip(records, scores, strict=True)
            if not one["success"]
        ).most_common()
    )
    return summary
