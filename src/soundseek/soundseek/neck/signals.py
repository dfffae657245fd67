"""Put off the signals that end a program, so that it can hold the neck first."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """The signals that have come so far. They take their usual effect when the block ends."""
    caught: list[int] = []
    # Python runs handlers in the main thread only, so no other thread is ever interrupted.
    numbers = _ENDINGS if threading.current_thread() is threading.main_thread() else ()
    before = {
        number: signal.signal(number, lambda number, _: caught.append(number))
        for number in numbers
        if signal.getsignal(number) not in (signal.SIG_IGN, None)
    }
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        for signal_number in caught:
            signal.raise_signal(signal_number)
