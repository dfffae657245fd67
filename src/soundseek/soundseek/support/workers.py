"""What worker processes share."""

import multiprocessing
import os
import signal
import threading


def local_cores() -> int:
    return len(os.sched_getaffinity(0))


def follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
