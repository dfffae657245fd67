"""soundseek as a Habitat agent, for a Python in which soundseek cannot be installed.

This file needs only numpy and Python 3.9, so it can be copied into any project. It starts soundseek's own
Python as a child, and passes it the observations over a pipe. docs/habitat.md has the task's settings.
"""

from __future__ import annotations

import base64
import contextlib
import json
import os
import subprocess
from collections.abc import Mapping

import numpy as np

_VERSION = 1
_OBSERVATIONS = ("audiogoal", "depth", "gps", "compass")
_EXIT_WAIT_S = 5.0


class SoundseekError(Exception):
    """soundseek did not start, refused its input, or ended."""


class PipedAgent:
    """Has the `reset` and `act` of `habitat.Agent`. Use it in a `with` block, or call `close`."""

    def __init__(
        self, python: str | os.PathLike, policy: str | None = None, weights: str | os.PathLike | None = None
    ) -> None:
        """`python` is the interpreter that has soundseek. The defaults are its shipped policy and weights."""
        self._python = python
        # -E ignores PYTHONPATH and PYTHONHOME, which would give the child this Python's packages.
        command = [python, "-E", "-m", "soundseek.habitat"]
        try:
            self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        except OSError as error:
            raise SoundseekError(f"{python}: cannot run it ({error.strerror})") from error
        try:
            self._ask(call="start", version=_VERSION, policy=policy, weights=weights and os.fspath(weights))
        except BaseException:
            self.close()
            raise

    def reset(self) -> None:
        self._ask(call="reset")

    def act(self, observations: Mapping[str, np.ndarray]) -> dict[str, int]:
        packed = {name: _pack(observations[name]) for name in _OBSERVATIONS if name in observations}
        return self._ask(call="act", observations=packed)

    def close(self) -> None:
        """End the child. It also ends by itself when this process does."""
        with contextlib.suppress(BrokenPipeError):
            self._child.stdin.close()
        try:
            self._child.wait(_EXIT_WAIT_S)
        except subprocess.TimeoutExpired:
            self._child.kill()
            self._child.wait()
        self._child.stdout.close()

    def __enter__(self) -> PipedAgent:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def _ask(self, **request: object) -> dict:
        if self._child.stdin.closed:
            raise SoundseekError("this agent is closed")
        # A dead child shows below, as the end of its output.
        with contextlib.suppress(BrokenPipeError):
            self._child.stdin.write(json.dumps(request).encode() + b"\n")
            self._child.stdin.flush()
        line = self._child.stdout.readline()
        try:
            reply = dict(json.loads(line))
        except (TypeError, ValueError):
            self.close()
            what = f"it answered {line[:80]!r}" if line else f"it ended with status {self._child.returncode}"
            hint = ". Is it a Python that has soundseek?" if request["call"] == "start" else ""
            raise SoundseekError(f"{self._python}: {what}{hint}") from None
        if "error" in reply:
            raise SoundseekError(reply["error"])
        return reply


def _pack(values: np.ndarray) -> dict:
    array = np.asarray(values, "<f4")
    return {"shape": array.shape, "data": base64.b64encode(array.tobytes()).decode()}
