"""``cad sample``: the synthetic data set on which to try the other commands."""

from pathlib import Path

from cad.errors import ResultsError
from cad.simulation.sample_data import write_samples
from cad.workflows.paths import AnyPath


def sample(out: AnyPath = "sample_data") -> Path:
    """Draw twelve synthetic mammograms with their ``marks.csv``, and return their folder.

    Args:
        out: A new or empty folder, so that no annotations of your own are overwritten.
    """
    folder = Path(out)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ResultsError(
            f"{folder}: is already there, and the sample data needs a new or empty folder. "
            "Name another, or remove this one."
        )
    write_samples(folder)
    return folder
