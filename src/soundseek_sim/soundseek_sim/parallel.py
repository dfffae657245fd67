"""Run independent jobs on every local core, or on a Ray cluster."""

import multiprocessing
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from soundseek.errors import InputError, SoundseekError
from soundseek.support.workers import follow_parent, local_cores

Job = TypeVar("Job")
Result = TypeVar("Result")


def run_jobs(
    function: Callable[[Job], Result],
    jobs: Iterable[Job],
    workers: int | None = None,
    ray_address: str | None = None,
) -> Iterator[Result]:
    """Yield `function(job)` for each job as it ends, in any order. Only a few are in hand at a time."""
    call = partial(_on_one_core, function)
    workers = workers or local_cores()
    if ray_address:
        yield from _on_ray(call, jobs, ray_address)
    elif workers == 1:
        yield from map(call, jobs)
    else:
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), follow_parent)
        try:
            yield from _as_they_end(lambda job: pool.submit(call, job), jobs, 2 * workers)
        except BrokenProcessPool as error:
            raise SoundseekError(
                "a worker died, perhaps out of memory. Run the command again to resume"
            ) from error
        finally:
            pool.shutdown(cancel_futures=True)


def _on_one_core(function: Callable[[Job], Result], job: Job) -> Result:
    with threadpool_limits(1):
        return function(job)


def _as_they_end(
    submit: Callable[[Job], "Future[Result]"], jobs: Iterable[Job], most: int
) -> Iterator[Result]:
    jobs = iter(jobs)
    running = set(map(submit, islice(jobs, most)))
    while running:
        ended, running = wait(running, return_when=FIRST_COMPLETED)
        running.update(map(submit, islice(jobs, len(ended))))
        yield from (future.result() for future in ended)


def _on_ray(call: Callable[[Job], Result], jobs: Iterable[Job], address: str) -> Iterator[Result]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    import ray

    try:
        ray.init(address, log_to_driver=False)
    except (ConnectionError, ValueError) as error:
        raise InputError(address, f"cannot join a Ray cluster there ({error})") from error
    try:
        remote: Any = ray.remote(lambda job: call(job))
        yield from _as_they_end(
            lambda job: remote.remote(job).future(), jobs, 2 * int(ray.cluster_resources()["CPU"])
        )
    except ray.exceptions.RayTaskError as error:
        raise error.cause from error
    finally:
        ray.shutdown()
