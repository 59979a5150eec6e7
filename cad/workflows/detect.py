"""``cad detect``: from images, folders and data sets to a folder of results."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from cad.batch.workers import Workers, map_images
from cad.detection.detector import Detector
from cad.errors import SettingsError
from cad.findings import Result
from cad.io.datasets.discovery import discover
from cad.io.results import read_result
from cad.io.results.csv_files import FailedInput, write_clusters, write_failures
from cad.workflows import detect_files as files
from cad.workflows.detect_image import Done, ImageWork, Settings, Task
from cad.workflows.paths import AnyPath


@dataclass
class Summary:
    """What a run of detection did. The findings themselves are in its files.

    Attributes:
        out: The folder of results.
        images: How many images have a result.
        reused: How many of those an earlier run had done.
        clusters: How many clusters they hold.
        passed_over: How many files in the folders were not images.
        failures: The ``(image, error)`` of each input that gave no result.
        warnings: About the data sets. Each image's own are in its result.
    """

    out: Path
    images: int = 0
    reused: int = 0
    clusters: int = 0
    passed_over: int = 0
    failures: list[FailedInput] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def detect(
    inputs: AnyPath | Sequence[AnyPath],
    *,
    out: AnyPath = "cad-results",
    model: AnyPath | None = None,
    spacing_mm: float | None = None,
    threshold: float | None = None,
    overlay: bool = True,
    invert: bool = False,
    dicom: bool = False,
    force: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Summary:
    """Find clusters and write the files that ``cad detect`` writes. It prints nothing.

    A bad input is listed in the summary's ``failures``, and the rest are done.

    Args:
        inputs: An image, a folder or a data set, or several.
        out: The folder to write to. Results in it that are still up to date are kept.
        model: A model file, in place of the default model.
        spacing_mm: The side of a pixel, which overrides the files' and the data sets'.
        threshold: The lowest score to report, in place of the model's own.
        overlay: Draw a picture of each result.
        invert: The images are negatives.
        dicom: Also write a structured report and a presentation state for each DICOM image.
        force: Do every image again.
        jobs: How many processes to use. By default, one a core.
        scheduler: The address of a Dask scheduler, whose workers are used instead.

    Raises:
        CadError: A setting or the model is wrong, or the results cannot be written.
    """
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    settings = Settings(Path(out).absolute(), spacing_mm, threshold, overlay, invert, dicom, force)
    run = Run([Path(path) for path in paths], None if model is None else Path(model), settings)
    return run.carry_out(Workers(jobs, scheduler))


class Run:
    """A run of detection. Making one checks all that can be checked before the long work."""

    def __init__(self, inputs: Sequence[Path], model: Path | None, settings: Settings) -> None:
        if not inputs:
            raise SettingsError("No input was named. Give an image, a folder or a data set.")
        self._started = time.time()
        self._out = settings.out
        files.check_folder(self._out)
        if settings.dicom:
            from cad.io.results.dicom_export import require_highdicom

            require_highdicom()
        self.work = ImageWork(Detector.load(model), settings)

        found = discover(inputs, exclude=[self._out])
        self.tasks = [Task(*each) for each in found.inputs]
        self._stems = [task.stem for task in self.tasks]
        read = [*inputs, *filter(None, [model]), *(task.path for task in self.tasks)]
        files.check_inputs_are_safe(read, self._out, self._stems)
        self.summary = Summary(
            self._out,
            passed_over=found.passed_over,
            failures=[FailedInput("", problem) for problem in found.problems],
            warnings=found.warnings,
        )

    def carry_out(
        self, workers: Workers, report: Callable[[Done | FailedInput], None] = lambda _: None
    ) -> Summary:
        """Do the images, telling ``report`` of each in order, then write the run's tables."""
        summary, done = self.summary, []
        outcomes = map_images(self.work, self.tasks, workers=workers, title="Detecting")
        with closing(outcomes):
            for outcome in outcomes:
                if outcome.value is None:
                    summary.failures.append(FailedInput(outcome.item.case.name, str(outcome.error)))
                else:
                    done.append(outcome.item.stem)
                    summary.images += 1
                    summary.reused += outcome.value.reused
                    summary.clusters += len(outcome.value.result.clusters)
                report(outcome.value or summary.failures[-1])
        if done or len(self.tasks) > 1:  # one mistyped name should not wipe the last run's tables
            self._write_tables(done)
        files.sweep(self._out, self._stems, older_than=self._started)
        return summary

    def _write_tables(self, done: Sequence[str]) -> None:
        write_clusters(self._out / files.CLUSTERS, self._results(done))
        if self.summary.failures:
            write_failures(self._out / files.FAILURES, self.summary.failures)
        else:
            files.remove([self._out / files.FAILURES])
        if len(self.tasks) > 1:
            self._write_index(done)

    def _write_index(self, done: Sequence[str]) -> None:
        from cad.reports.index import IndexPage

        page = IndexPage(self._out)
        for stem, result in zip(done, self._results(done), strict=True):
            page.add(stem, result)
        for failure in self.summary.failures:
            page.add_failure(*failure)
        page.write()

    def _results(self, stems: Sequence[str]) -> Iterator[Result]:
        """Read results back one by one, so that an archive's are never all in memory."""
        return (read_result(files.ImageFiles.at(self._out, stem).result).result for stem in stems)
