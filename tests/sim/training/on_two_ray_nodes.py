"""Run by test_dataset.py, inside a network namespace that has only loopback."""

import json
import sys
import time
from pathlib import Path

import ray
from ray.cluster_utils import Cluster

from soundseek.cli import main
from soundseek_sim.parallel import run_jobs


def node_of(_):
    time.sleep(0.5)
    return ray.get_runtime_context().get_node_id()


out, cluster = Path(sys.argv[1]), Cluster()
for _ in range(2):
    cluster.add_node(num_cpus=1, object_store_memory=100 << 20, include_dashboard=False)
try:
    nodes = set(run_jobs(node_of, range(12), ray_address=cluster.address))
    on_ray = ["--ray-address", cluster.address]
    assert main(["generate", "--out", str(out / "data"), "--samples", "800", *on_ray]) == 0
    assert (
        main(
            ["bench", "navigation", "--agent", "afp", "--episodes", "2", "--out", str(out / "bench"), *on_ray]
        )
        == 0
    )
finally:
    cluster.shutdown()
print(json.dumps({"nodes": len(nodes), "episodes": len(list((out / "bench").rglob("afp/*.json")))}))
