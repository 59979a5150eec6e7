"""The program that a worker process runs: it reads requests, and answers each."""

import os
import pickle
import queue
import signal
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import IO, Any

import cloudpickle

from cad.batch.outcome import Failure, RunError, attempt

IDLE_S = 300  # an unused worker then gives its memory back

_MARK = b"mammo-cad\n"  # before each message, as Python's own start may have printed something


def send(pipe: IO[bytes], message: object) -> None:
    """Write one message."""
    pipe.write(_MARK)
    pickle.dump(message, pipe)
    pipe.flush()


def receive(pipe: IO[bytes]) -> Any:
    """Read one message; raise ``EOFError`` or ``UnpicklingError`` if the other end has gone."""
    if not any(line.endswith(_MARK) for line in pipe):
        raise EOFError
    return pickle.load(pipe)


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows has no process group to keep it away
    # The pipes are kept from libraries, which may print, or touch the input as they load.
    asked, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    requests: queue.SimpleQueue[tuple[bytes | None, bytes]] = queue.SimpleQueue()

    def listen() -> None:
        """End the worker as soon as its parent does, even in the middle of an item."""
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                requests.put(receive(asked))
        os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    with suppress(queue.Empty, BrokenPipeError):
        while True:
            pickled, item = requests.get(timeout=IDLE_S)
            if pickled:  # the first request of each map
                load_function = cache(partial(pickle.loads, pickled))
            send(answers, _answer(load_function, pickle.loads(item)))


def _answer(load_function: Callable[[], Any], item: object) -> bytes | Failure | RunError:
    """Return the pickled value, or why there is none."""
    try:
        return attempt(lambda _: bytes(cloudpickle.dumps(load_function()(item))), item)
    except RunError as error:
        return error


if __name__ == "__main__":
    try:
        _serve()
    except BaseException:
        traceback.print_exc()
    os._exit(0)  # an orderly exit would wait for the thread that is still reading
