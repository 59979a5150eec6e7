from pathlib import Path

from cad.evaluation.cohort import Member, describe_cohort
from cad.exams import Placement
from cad.io.images.header import Header
from cad.marks import Case


def member(exam, years, *, positive=False, **extra):
    case = Case(Path(), "", str(exam), complete=not positive, positive=positive, extra=extra)
    header = Header("DICOM", 99, 99, 12, age_years=years, density="B", vendor="Acme")
    return Member(case, header, Placement("", "", "L", "", exam, exam))


def test_age_is_by_exam_the_table_overrides_the_header_and_few_ages_are_withheld():
    normal = [member(exam, age) for exam, age in enumerate((40, 50, 60, 70))]
    views = [member(9, 33, positive=True, density="D", age="080Y")] * 4
    groups = describe_cohort(normal + views)["groups"]
    assert groups["all"]["age"] == {"exams": 5, "median": 60, "q1": 50, "q3": 70}
    assert groups["negative"]["age"] is groups["positive"]["age"] is None
    assert (groups["all"]["density"], groups["all"]["vendor"]) == ({"B": 4, "D": 4}, {"Acme": 8})
    assert (groups["positive"]["exams"], groups["positive"]["images"]) == (1, 4)
