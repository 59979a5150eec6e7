"""Maps the work on one image over many: in this process, on every core, or on a cluster."""

from collections.abc import Callable, Generator, Iterable
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, replace

from cad.batch.cache import cache_folder
from cad.batch.outcome import Failure, Item, Outcome, Value, attempt
from cad.errors import ResultsError, SettingsError
from cad.io.files import fingerprint, write_text

Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]


@dataclass(frozen=True)
class Workers:
    """Where work on images runs.

    Attributes:
        jobs: How many processes to use on this machine. By default, one a core.
        scheduler: The address of a Dask scheduler, whose workers are used instead.
        progress: Given a title and a total, opens a display and yields what to call at each step.
    """

    jobs: int | None = None
    scheduler: str | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise SettingsError(f"--jobs is {self.jobs}; give 1 or more, or omit it for all cores.")

    def within(self, stage: str) -> "Workers":
        """Return the same workers, whose progress is shown as part of a longer run's stage."""
        if not (show := self.progress):
            return self
        return replace(self, progress=lambda title, total: show(f"{stage}. {title}", total))


def map_images(
    function: Callable[[Item], Value], items: Iterable[Item], *, workers: Workers, title: str
) -> Generator[Outcome[Item, Value], None, None]:
    """Yield the outcome of ``function`` for each item, in order.

    Work runs only a few items ahead of the caller, so values do not pile up. An item that raises
    or crashes its worker gets an error, and the rest go on; only a ``RunError`` ends the run.

    Args:
        function: Pickled, and sent to each worker once.
        items: Small descriptions of the work. Errors call an item by its ``path``, if it has one.
            A cluster's workers have their own working folder, so paths should be absolute.
        workers: Where to run.
        title: What the progress display calls this work.
    """
    items = list(items)
    if not items:
        return
    display = workers.progress(title, len(items)) if workers.progress else nullcontext(lambda: None)
    with display as advance, closing(_answers(function, items, workers)) as answers:
        for item, answer in zip(items, answers, strict=True):
            advance()
            if isinstance(answer, Failure):
                yield Outcome(item, error=_reported(answer))
            else:
                yield Outcome(item, answer)


def _reported(failure: Failure) -> str:
    """Return a failure's message, having saved its traceback here, where the user is."""
    if not failure.traceback:
        return failure.message
    name = fingerprint({"traceback": failure.traceback})[:12]  # one file for each fault
    path = cache_folder().absolute() / "tracebacks" / f"{name}.txt"
    try:
        write_text(path, failure.traceback)
    except ResultsError:
        return f"{failure.message}\n{failure.traceback.rstrip()}"
    return f"{failure.message} The traceback is in {path}"


def _answers(
    function: Callable[[Item], Value], items: list[Item], workers: Workers
) -> Generator[Value | Failure, None, None]:
    if workers.scheduler is not None:
        from cad.batch.cluster import map_on_cluster

        yield from map_on_cluster(function, items, workers.scheduler)
    elif len(items) == 1:  # starting a process would take longer than the work
        yield attempt(function, items[0])
    else:
        from cad.batch.processes import map_on_processes

        yield from map_on_processes(function, items, workers.jobs)
