"""Sharing the cores among volumes, each of which can use many."""

from cad.batch.workers import Workers


def threads_for(volumes: int, workers: Workers | None = None) -> int:
    """Return how many threads each of a run's ``volumes`` takes. A cluster shares its own cores."""
    if not volumes or (workers and workers.scheduler is not None):
        return 1
    from joblib import cpu_count  # slow to import, and a 2D image does without it

    cores: int = (workers and workers.jobs) or cpu_count()
    return -(-cores // volumes)
