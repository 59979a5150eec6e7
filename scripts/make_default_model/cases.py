"""The images that the shipped model learns from, with CBIS-DDSM's descriptors as annotations."""

from dataclasses import replace
from pathlib import Path

from cad.core.findings import ARTERIAL, BENIGN
from cad.core.geometry import Box
from cad.core.marks import Case, Mark
from cad.io.datasets import read_dataset

LEARNT_FROM = ("cbis", "ddsm", "digital")

_WHOLE_CROP = Box(0, 0, 100_000, 100_000)
_UNGROUPED = ("", "REGIONAL", "DIFFUSELY_SCATTERED")
_SUSPICIOUS_SHAPES = ("AMORPHOUS", "PLEOMORPHIC", "FINE_LINEAR")
_LARGEST_LONE_CM2 = 1.5  # a larger crop that is called vascular and more may hold an artery


def shippable_cases(data: Path) -> list[Case]:
    """Return every case that may be learnt from."""
    cases = [case for name in LEARNT_FROM for case in read_dataset(data / name).cases]
    return [_with_kind(case) for case in cases if case.extra.get("may_ship") != "no"]


def kind_of(case: Case) -> str | None:
    """Return the kind of a crop's calcium, if the publisher's terms say that it is no cluster."""
    shape = case.extra.get("calc_type", "")
    if case.extra.get("kind") != "other":
        return None
    if shape == "VASCULAR":
        return ARTERIAL
    grouped = case.extra.get("calc_distribution", "") not in _UNGROUPED
    mixed = "VASCULAR" in shape and float(case.extra["area_cm2"]) > _LARGEST_LONE_CM2
    return None if grouped or mixed or any(s in shape for s in _SUSPICIOUS_SHAPES) else BENIGN


def is_understood(case: Case) -> bool:
    """Tell whether it is known what a case should teach: a benign group may be a cluster or not."""
    return case.extra.get("kind") != "other" or bool(case.others)


def _with_kind(case: Case) -> Case:
    if kind := kind_of(case):
        return replace(case, others=(Mark(_WHOLE_CROP, kind=kind),), complete=True)
    return case
