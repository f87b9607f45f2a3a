"""A pool for when the caller names no executor."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager


@contextmanager
def local_workers(count: int, *, may_fork: bool) -> Iterator[Executor]:
    """Processes where that is safe, since threads queue for the GIL between kernels.

    Our own methods survive a fork. A caller's may not (PyTorch hangs) or may not pickle, and a
    spawned process would run the caller's script again, so those get threads.
    """
    pool: Executor
    if may_fork and count > 1 and sys.platform == "linux" and not _is_daemon():
        pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _follow_parent)
    else:
        pool = ThreadPoolExecutor(count)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _is_daemon() -> bool:
    return multiprocessing.current_process().daemon  # Such a process may have no children.


def _follow_parent() -> None:
    """Ends this worker, quietly and at once, on Ctrl-C or when its parent is killed."""
    parent = multiprocessing.parent_process()
    assert parent is not None

    def watch() -> None:
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=watch, daemon=True).start()
