"""One run of detection into a results folder: its images, then its exams, then the manifest."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from cad.batch.threads import threads_for
from cad.batch.workers import Progress, Workers, map_images
from cad.core.findings import Result, Row
from cad.core.mammogram import Mammogram
from cad.core.marks import Case
from cad.core.volume import Volume
from cad.errors import ResultsError, SettingsError
from cad.exams.identifiers import identifiers_of
from cad.exams.stage import with_partners
from cad.exams.tables import Tables
from cad.figures.notebook import OverlayOf
from cad.io.datasets import survey_dataset
from cad.io.datasets.aliases import hidden
from cad.io.datasets.listing import gathered, warning_about
from cad.io.images import Source
from cad.io.lock import hold_folder
from cad.io.results.admission import Admitted, admit
from cad.io.results.csv_files import FailedInput
from cad.io.results.folder import ImageFiles, ResultsFolder, load_result, revived
from cad.io.results.manifest import CHANGED, REPLACED, Filed, Manifest, Status, write_manifest
from cad.io.results.sources import SOURCES, sources_warning
from cad.io.zip_folders import is_there
from cad.workflows import detect_files as files
from cad.workflows.detect_exam import report_exams
from cad.workflows.detect_image import Done, ImageWork, Settings
from cad.workflows.detect_summary import remove_summaries, write_summaries
from cad.workflows.detector import Detector

Report = Callable[[Done | FailedInput], None]


@dataclass
class Summary:
    """What a run of detection did. The findings stay in its files until they are asked for.

    Attributes:
        out: The folder of results.
        images: How many of the run's images have a result.
        reused: How many of those an earlier run had done.
        clusters: How many clusters they hold.
        passed_over: How many files in the folders were not images.
        failures: The ``(image, error)`` of each input that gave no result.
        warnings: About the data sets and exams. Each image's own are in its result.
        exams: How many exams the images belong to.
        earlier: How many other images, of earlier runs, the folder's tables list too.
    """

    out: Path
    images: int = 0
    reused: int = 0
    clusters: int = 0
    passed_over: int = 0
    failures: list[FailedInput] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    exams: int = 0
    earlier: int = 0

    def __post_init__(self) -> None:
        self._tables = Tables((), partial(load_result, self.out))

    def rows(self, table: str = "clusters") -> list[Row]:
        """Return the run's own rows of one of the tables, as ``pandas.DataFrame`` takes them.

        Args:
            table: ``clusters``, ``calcifications``, ``others``, ``images``, ``breasts`` or
                ``exams``.
        """
        return list(self._tables.rows(table))

    def results(self) -> Iterator[Result]:
        """Yield each image's result, which shows its overlay in a notebook."""
        for filed in self._tables.done:
            overlay = OverlayOf(partial(_view_of, filed.case))
            yield load_result(self.out, filed).shown_by(overlay)


class Run:
    """A run of detection. Making one checks all that can be checked before the long work.

    Attributes:
        cases: The images that were named.
        volumes: How many of them are tomosynthesis.
    """

    def __init__(
        self,
        inputs: Sequence[Path],
        model: Path | None,
        settings: Settings,
        progress: Progress | None = None,
    ) -> None:
        if not inputs:
            raise SettingsError("No input was named. Give an image, a folder or a data set.")
        self._started, self._before = time.time(), Manifest()
        self._settings, self._out = settings, settings.out
        files.check_folder(self._out)
        if settings.dicom:
            from cad.io.results.dicom_export import require_highdicom

            require_highdicom()
        self.work = ImageWork(Detector.load(model), settings)

        self._survey = survey = survey_dataset(
            *inputs,
            spacing_mm=settings.spacing_mm,
            invert=settings.invert,
            exclude=[self._out],
            progress=progress,
        ).anonymous()
        self.cases = survey.dataset.cases
        self.volumes = sum(header.frames > 1 for header in survey.headers if header)
        self._read = [*inputs, *filter(None, [model]), *(case.path for case in self.cases)]
        # Detection needs no annotation, so a file that merely lies beside an image fails nothing.
        loose, doubts = set(survey.loose_problems), set(survey.annotation_doubts)
        warnings = [each for each in survey.dataset.warnings if each not in doubts]
        self.summary = Summary(
            self._out,
            passed_over=survey.passed_over,
            failures=[FailedInput("", each) for each in survey.mark_problems if each not in loose],
            warnings=[*survey.loose_problems, *warnings],
        )

    def carry_out(self, workers: Workers, report: Report = lambda _: None) -> Summary:
        """Do the images, then the exams, and sum up the folder.

        Args:
            workers: Where to run.
            report: Is told of each image, in order.
        """
        with hold_folder(self._out):
            folder = ResultsFolder.open(self._out, workers.progress)
            if folder.manifest.command != "detect":
                raise ResultsError(f"{self._out}: belongs to an evaluation. Choose another --out.")
            self._before = folder.manifest
            study = admit(folder, self._survey, workers.progress)
            stems = [each.stem for each in study.named]
            files.check_inputs_are_safe(self._read, self._out, stems)
            # One mistyped name, or one file that is no image, should leave no trace.
            is_on_record = len(stems) > 1 or bool(study.before)
            pending = self._begin(study, is_on_record)
            named = self._do_images(pending, workers, report)
            if is_on_record or self.summary.images:
                self._finish(study._replace(named=named), workers)
            files.sweep(self._out, stems, older_than=self._started)
        return self.summary

    def _begin(self, study: Admitted, is_on_record: bool) -> list[Filed]:
        """Clear away what the run outdates, and put its images on record as yet to be done."""
        pending = []
        remembered = []
        for number, filed in enumerate(study.named):
            if old := study.before.get(number):
                self._clear_away(old, filed)
                if filed.case.invert is None and self._keeps_polarity(old):
                    filed = replace(filed, case=filed.case.read_with(None, old.case.invert))
                    remembered.append(filed.case.name)
            drawn = self.work.drawn(filed.case)
            if filed.drawn not in ("", drawn) and is_there(filed.path):
                files.remove([ImageFiles.at(self._out, filed.stem).overlay])
            elif filed.drawn:
                drawn = filed.drawn
            waiting = filed.without_result(Status.PENDING)
            pending.append(replace(waiting, search=self.work.search, drawn=drawn))
        self.summary.warnings += warning_about(
            "The --invert or --no-invert of an earlier run still holds (--force forgets it) for",
            remembered,
        )
        if is_on_record:
            remove_summaries(self._out)
            write_manifest(
                self._out, self._before.succeeded_by([*study.earlier, *pending], finished=False)
            )
        return pending

    def _clear_away(self, old: Filed, new: Filed) -> None:
        """Make room for an image that has a new name, or that is another study's than it was."""
        if old.study and new.study != old.study and old.sha256:
            kept = Path(REPLACED, f"{old.case.pseudonym}-{old.sha256[:8]}")
            files.set_aside(self._out, old.stem, kept)
            self.summary.warnings.append(
                f"{new.case.name}: is of another study than the image that was in its place, "
                f"whose files are now in {self._out / kept}."
            )
        elif old.stem != new.stem:
            files.remove_all_about(self._out, old.stem)

    def _keeps_polarity(self, old: Filed) -> bool:
        if old.case.invert is None or self._settings.force or not old.search:
            return False
        return not old.is_done or old.checked(trust_stamp=True).error != CHANGED

    def _do_images(self, pending: Sequence[Filed], workers: Workers, report: Report) -> list[Filed]:
        summary, images = self.summary, []
        self.work.threads = threads_for(self.volumes, workers)
        outcomes = map_images(self.work, pending, workers=workers, title="Detecting")
        with closing(outcomes):
            for outcome in outcomes:
                filed, done = outcome.item, outcome.value
                if done is None:
                    error = hidden(str(outcome.error), filed.case)
                    summary.failures.append(FailedInput(filed.case.name, error))
                    images.append(filed.without_result(Status.FAILED, error))
                else:
                    images.append(replace(done.filed, case=filed.case))
                    summary.images += 1
                    summary.reused += done.reused
                    summary.clusters += done.filed.clusters
                report(done or summary.failures[-1])
        return images

    def _finish(self, study: Admitted, workers: Workers) -> None:
        summary, load = self.summary, partial(load_result, self._out)
        earlier = [self._reviewed(each) for each in study.earlier if not _never_was(each)]
        reasons = [self._why_left_out(each) for each in earlier]
        kept = [each for each, why in zip(earlier, reasons, strict=True) if not why]
        left_out = [(why, each) for each, why in zip(earlier, reasons, strict=True) if why]
        listed = with_partners([*kept, *study.named], load)
        listed, about_exams = report_exams(listed, self._settings, workers)

        identifiers = None
        if self._settings.identifiers:
            cases = [each.case for each in (*study.named, *study.earlier)]
            identifiers = identifiers_of(cases, study.sightings)
        failures = [FailedInput(each.case.name, each.error) for each in kept if not each.is_done]
        remove_summaries(self._out)
        tables = Tables(listed, load, identifiers)
        summary.warnings += map(self._survey.redact, about_exams)
        summary.warnings += write_summaries(self._out, tables, [*failures, *summary.failures])
        write_manifest(
            self._out,
            self._before.succeeded_by([*(each for _, each in left_out), *listed], finished=True),
        )

        summary.warnings += gathered((why, each.case.name) for why, each in left_out)
        if any(each.case.alias for each in study.named):
            summary.warnings.append(sources_warning(self._out / SOURCES))
        summary._tables = Tables(listed, load, identifiers, {e.case.name for e in study.named})
        summary.exams = len(summary._tables.exams)
        summary.earlier = sum(each.is_done for each in kept)

    def _reviewed(self, filed: Filed) -> Filed:
        """Check an earlier image against its file, which may have come back, and its result's."""
        if filed.is_done or filed.status is Status.STALE:
            filed = revived(self._out, filed)
        return filed.checked(trust_stamp=True)

    def _why_left_out(self, filed: Filed) -> str:
        """Say why the tables cannot list an earlier image beside this run's, if they cannot."""
        leave = "The tables leave out an earlier image that"
        if filed.status is Status.STALE or not is_there(filed.path):
            return f"{leave} has gone or changed since it was searched; its files are kept."
        if filed.status is Status.PENDING:
            return f"{leave} a stopped run never came to; name it again."
        if filed.search != self.work.search:
            return (
                f"{leave} another model, threshold, minimum or version of cad searched; its files "
                "are kept. Name it again to bring it up to date."
            )
        return ""


def _view_of(case: Case) -> Mammogram | Volume:
    source = Source(case)
    return source.volume if source.is_volume else source.image


def _never_was(filed: Filed) -> bool:
    """Tell a name that was mistyped in an earlier run."""
    return filed.status is Status.FAILED and not (filed.sha256 or is_there(filed.path))
