"""Many independent jobs on any executor, in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from itertools import islice
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def as_finished(
    executor: Executor,
    work: Callable[[Job], Result],
    jobs: Iterable[Job],
    ahead: int,
    *,
    cancel: bool = True,
) -> Generator[tuple[Job, Future[Result]], None, None]:
    """Yields each job with its finished future, with at most ``ahead`` submitted at a time.

    If it is abandoned, it cancels the jobs that have not begun, unless ``cancel`` is off.
    """
    waiting = iter(jobs)
    running: dict[Future[Result], Job] = {}
    try:
        while True:
            for job in islice(waiting, ahead - len(running)):
                running[_submitted(executor, work, job)] = job
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future
    finally:
        for future in running if cancel else ():
            future.cancel()


def _submitted(executor: Executor, work: Callable[[Job], Result], job: Job) -> Future[Result]:
    """A pool that has lost a worker refuses new jobs. They fail, as its running ones do."""
    try:
        return executor.submit(work, job)
    except BrokenExecutor as error:
        failed: Future[Result] = Future()
        failed.set_exception(error)
        return failed


def in_order(work: Callable[[Job], Result], jobs: Iterable[Job], threads: int) -> Iterator[Result]:
    """`map` on threads. Unlike an executor's, it takes jobs only as fast as it finishes them."""
    if threads == 1:
        yield from map(work, jobs)
        return
    running: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as executor:
        for job in jobs:
            if len(running) == threads:
                oldest = running.popleft().result()
                running.append(executor.submit(work, job))
                yield oldest
            else:
                running.append(executor.submit(work, job))
        yield from (future.result() for future in running)
