"""Which of a results folder's DICOM objects still say what its latest run found."""

from pathlib import Path

from cad.errors import ResultsError
from cad.io.images.formats import Format, first_bytes, image_format
from cad.io.results.folder import ResultsFolder, load_result
from cad.io.results.manifest import CHANGED, Filed, Status


def current_objects(folder: ResultsFolder) -> tuple[list[Path], list[tuple[str, str]]]:
    """Return the objects that are up to date, and the (why, name) of each image whose are not.

    Raises:
        ResultsError: The latest run did not come to its end.
    """
    if not folder.manifest.finished:
        raise ResultsError(
            f"{folder.path}: its run is still going, or was stopped. Let the same `cad detect` "
            "command finish first."
        )
    latest = folder.images[-1].search if folder.images else {}  # a run's own images come last
    faults = [_fault(folder, each, is_latest=each.search == latest) for each in folder.images]
    outdated_exams = {  # their reports were written while such an image still counted
        each.case.exam
        for each, fault in zip(folder.images, faults, strict=True)
        if fault and each.is_done and each.search == latest
    }
    objects, outdated = [], []
    for filed, fault in zip(folder.images, faults, strict=True):
        found = {role: p for role, p in folder.files(filed)._asdict().items() if _is_dicom(p)}
        of_exam = [path for role, path in found.items() if role.startswith("exam_")]
        own = [path for path in found.values() if path not in of_exam]
        if not fault:
            objects += own * filed.is_done + of_exam * (filed.case.exam not in outdated_exams)
        if found and (fault or (own and not filed.is_done)):
            outdated.append((fault or "failed in the latest run", filed.case.name))
    return objects, outdated


def _fault(folder: ResultsFolder, filed: Filed, *, is_latest: bool) -> str:
    """An image that has only been moved or deleted since is still the archive's image."""
    if filed.status in (Status.STALE, Status.PENDING):
        return filed.error or "has not been searched"
    if not is_latest:
        return "was searched with another model, threshold, minimum or version than the latest run"
    if filed.checked(trust_stamp=True).error == CHANGED and filed.is_done:
        return CHANGED
    try:
        if filed.is_done:
            load_result(folder.path, filed)
    except ResultsError:
        return "has a result that is missing, or is not the one on record"
    return ""


def _is_dicom(path: Path) -> bool:
    """A damaged object counts by its name, so that it is reported rather than passed over."""
    if not path.is_file():
        return False
    return path.suffix == ".dcm" or image_format(first_bytes(path)) is Format.DICOM
