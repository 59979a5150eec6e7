"""Worker processes on this machine.

The workers of a library's pool share a channel, so one that is killed while it answers, as when
memory runs out, stalls them all; that holds for Pebble too. Here each has pipes of its own, fed by
a thread: a crash costs one item, and names it. And each is a new interpreter, not a child of
``multiprocessing``, so the caller may be a pool's worker, a fork, or a script with no main guard.
"""

import atexit
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import cloudpickle
from joblib import cpu_count

from cad.batch import serving
from cad.batch.outcome import Failure, Item, RunError, Value, crashed

AHEAD_PER_WORKER = 4  # keeps workers busy behind one slow image, and bounds the values held
TRIES = 2  # a worker may be killed through no fault of its image

# The workers already fill the cores, so the libraries within them get one thread each.
ONE_THREAD = dict.fromkeys(
    (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
        "OPENCV_FOR_THREADS_NUM",
    ),
    "1",
)

_resting: list["_Worker"] = []  # kept between maps, since each start imports NumPy anew


def map_on_processes(
    function: Callable[[Item], Value], items: list[Item], jobs: int | None
) -> Iterator[Value | Failure]:
    """Yield the answer for each item, in order."""
    pickled = cloudpickle.dumps(function)
    crew = [_hire() for _ in range(min(jobs or cpu_count(), len(items)))]
    free: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
    for worker in crew:
        free.put(worker)

    def run(item: Item) -> Any:
        worker = free.get()
        try:
            return worker.run(pickled, item)
        finally:
            free.put(worker)

    pending: deque[Future[Value | Failure]] = deque()
    threads = ThreadPoolExecutor(len(crew))
    try:
        for item in items:
            pending.append(threads.submit(run, item))
            if len(pending) >= AHEAD_PER_WORKER * len(crew):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BaseException:
        for worker in crew:
            worker.dismiss()
        raise
    else:
        _resting.extend(crew)
    finally:
        threads.shutdown(cancel_futures=True)


def _surroundings() -> tuple[object, ...]:
    """What a process inherits at its start, and must still share to be used again.

    A fork has another process ID, and so leaves its parent's workers to it.
    """
    settings = {name: os.environ[name] for name in os.environ if name.startswith("CAD_")}
    return os.getpid(), Path.cwd(), settings


def _hire() -> "_Worker":
    while _resting:
        worker = _resting.pop()
        if worker.surroundings == _surroundings():
            return worker
        worker.dismiss()
    return _Worker()


@atexit.register
def _dismiss_resting() -> None:
    while _resting:
        _resting.pop().dismiss()


class _Worker:
    """One process, started on first use, and again after a crash or a long rest."""

    def __init__(self) -> None:
        self.surroundings = _surroundings()
        self._process: Any = None
        self._pickled: bytes | None = None  # the function that the process holds
        self._dismissed = False
        self._changing = threading.Lock()

    def run(self, pickled: bytes, item: object) -> Any:
        """Apply the pickled function to the item."""
        for _ in range(TRIES):
            if self._process is None or self._process.poll() is not None:
                self._start()
            try:
                answer = self._ask(pickled, item)
            except (EOFError, OSError, pickle.UnpicklingError):  # it died
                self._end()
                continue
            if isinstance(answer, RunError):
                raise answer
            return answer if isinstance(answer, Failure) else pickle.loads(answer)
        return crashed(item)

    def dismiss(self) -> None:
        """End the process for good, even in the middle of an item."""
        with self._changing:
            self._dismissed = True
            self._end()

    def _ask(self, pickled: bytes, item: object) -> Any:
        request = None if pickled is self._pickled else pickled, cloudpickle.dumps(item)
        serving.send(self._process.stdin, request)
        self._pickled = pickled
        return serving.receive(self._process.stdout)

    def _start(self) -> None:
        with self._changing:
            if self._dismissed:
                raise CancelledError
            self._end()
            self._pickled = None
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", serving.__name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                process_group=0,  # Ctrl-C is for the parent alone
            )

    def _end(self) -> None:
        if self._process is not None:
            with suppress(OSError), self._process:  # closes its pipes, and waits for it
                self._process.kill()
