"""Run the agent for another process, such as SoundSpaces on Python 3.9, over standard input and output.

Each line is one JSON object, and each request gets one reply: its result, or {"error": message}.

    {"call": "start", "version": 1, "policy": name or null, "weights": path or null}  ->  {}
    {"call": "reset"}                                                                 ->  {}
    {"call": "act", "observations": {name: {"shape": [...], "data": base64}}}         ->  {"action": 0 to 3}

The data is little-endian float32. The process ends with its input. examples/soundspaces_agent.py is the
other end.
"""

import base64
import json
import os
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from soundseek.errors import InputError, SoundseekError
from soundseek.habitat import SoundseekAgent
from soundseek.hearing import Hearing
from soundseek.policies import DEFAULT_POLICY

VERSION = 1


class Server:
    def __init__(self) -> None:
        self._agent: SoundseekAgent | None = None

    def answer(self, line: bytes) -> Mapping[str, int]:
        call, arguments = _parse(line)
        if call == "start":
            hearing = Hearing(arguments["weights"])
            self._agent = SoundseekAgent(arguments["policy"] or DEFAULT_POLICY, hearing)
        elif self._agent is None:
            raise InputError("request", "start must come first")
        elif call == "reset":
            self._agent.reset()
        else:
            return self._agent.act(arguments)
        return {}


def _parse(line: bytes) -> tuple[str, dict[str, Any]]:
    try:
        match json.loads(line):
            case {"call": "start", "version": version} if version != VERSION:
                raise InputError("request", f"its version is {version}, and this soundseek reads {VERSION}")
            case {"call": "start", "policy": str() | None as policy, "weights": str() | None as weights}:
                return "start", {"policy": policy, "weights": weights}
            case {"call": "reset"}:
                return "reset", {}
            case {"call": "act", "observations": dict() as observations}:
                return "act", {name: _array(**packed) for name, packed in observations.items()}
    except (TypeError, ValueError) as error:
        raise InputError("request", f"it cannot be read ({error})") from error
    raise InputError("request", "it is not a whole start, reset or act")


def _array(shape: list[int], data: str) -> np.ndarray:
    return np.frombuffer(base64.b64decode(data, validate=True), "<f4").reshape(shape).copy()


def main() -> None:
    # Replies get standard output to themselves. Whatever a policy prints goes to standard error.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    server = Server()
    for line in sys.stdin.buffer:
        reply: Mapping[str, object]
        try:
            reply = server.answer(line)
        except SoundseekError as error:
            reply = {"error": str(error)}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
