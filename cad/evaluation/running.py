"""Testing every image of a data set, with our models or from another tool's table."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from cad.batch.workers import Workers, map_images
from cad.core.marks import Case
from cad.evaluation.folder import DETECTIONS
from cad.evaluation.images.outcomes import judge, shows_false_positives
from cad.evaluation.images.protocol import Protocol
from cad.evaluation.images.scoring import Tested
from cad.evaluation.images.supplied import read_detections
from cad.evaluation.images.volumes import rule_within
from cad.evaluation.leaks import Pictures
from cad.evaluation.record import Record
from cad.io.datasets.aliases import hidden
from cad.io.datasets.listing import warning_about
from cad.io.names import output_stems
from cad.io.results import write_result
from cad.io.results.folder import CLUSTERS, ResultsFolder
from cad.io.results.manifest import MANIFEST, Filed, stamp_of
from cad.training.pool import Notes


def run_models(
    tester: Callable[[Case], Tested], out: Path, workers: Workers, record: Record
) -> Pictures:
    """Test each image with the model of its fold, and save its detections in ``out``."""
    keeper, pictures = _Keeper(out, record), []
    readable = [each.case for name, each in record.members.items() if name not in record.left_out]
    for outcome in map_images(tester, readable, workers=workers, title="Testing"):
        if tested := outcome.value:
            keeper.keep(tested)
            pictures.append((tested.case, tested.fingerprint))
        else:
            record.left_out[outcome.item.name] = hidden(str(outcome.error), outcome.item)
    keeper.finish()
    return pictures


def run_table(path: Path, protocol: Protocol, out: Path, record: Record) -> None:
    """Judge another tool's detections. With no threshold, every one of them counts."""
    cases, headers, *_ = zip(*record.members.values(), *record.apart.values(), strict=True)
    unsearched = _unsearched(path, cases)
    supplied = read_detections(path, cases, headers, need_boxes=protocol.hit.kind == "overlap")
    keeper = _Keeper(out, record)
    flat = []
    for case, result in zip(cases[: len(record.members)], supplied.results, strict=False):
        if case.name in unsearched:
            record.left_out[case.name] = (
                f"{case.name}: has no result in the run that wrote {path.name}, so it is left out. "
                "Search it with `cad detect`."
            )
            continue
        hit = rule_within(case, protocol.hit) if result.slices else protocol.hit
        if result.slices and any(each.slice is None for each in result.clusters):
            flat.append(case.name)
        outcome = replace(judge(case, result, protocol.threshold, hit), may_be_cut=True)
        keeper.keep(Tested(case, "", (), result, changes=[], outcomes=[outcome], verdicts=[]))
    doubt = "Detections with no `slice`, counted from 1, are judged at any depth"
    keeper.finish([*supplied.warnings, *warning_about(doubt, flat)])


def _unsearched(table: Path, cases: Sequence[Case]) -> set[str]:
    """In our own clusters.csv, an image that failed has no row, as has one with no detection."""
    if table.name != CLUSTERS or not (table.parent / MANIFEST).exists():
        return set()
    folder = ResultsFolder.open(table.parent)
    return {
        cases[n].name for n, index in folder.find(cases).items() if not folder.images[index].is_done
    }


class _Keeper:
    """Puts each test image's detections on disk, and the rest in the record."""

    def __init__(self, out: Path, record: Record) -> None:
        self._folder, self._record, self._notes = out / DETECTIONS, record, Notes()
        self._stems = dict(zip(record.members, output_stems(record.members), strict=True))

    def keep(self, tested: Tested) -> None:
        case = tested.case
        search = {"model": tested.result.model_sha256, "threshold": tested.result.threshold}
        filed = Filed(
            case,
            self._stems[case.name],
            search=search,
            sha256=tested.sha256,
            stamp=stamp_of(case.path),
        )
        file, source = self._folder / f"{filed.stem}.json", None if case.alias else case.path
        write_result(
            file, tested.result, source, fingerprint=filed.fingerprint, sha256=filed.sha256
        )
        self._record.filed.append(filed.done(tested.result))
        self._record.add(tested)
        self._notes.add(case.name, tested.mark_warnings, tested.result.warnings)

    def finish(self, warnings: Sequence[str] = ()) -> None:
        record = self._record
        record.warnings += [*self._notes.lines(), *warnings]
        flat = [c.name for c in record.cases if any(mark.slice is None for mark in c.clusters)]
        if record.unit == "volume":
            doubt = "Annotations with no `slice` are found at any depth"
            record.warnings += warning_about(doubt, flat)
        if not any(case.is_normal for case in record.cases):
            record.warnings.append(
                f"The set has no normal {record.unit}s, so false positives are counted on the "
                "marked ones."
                if any(map(shows_false_positives, record.cases))
                else "No image is fully annotated or normal, so false positives cannot be counted."
            )
