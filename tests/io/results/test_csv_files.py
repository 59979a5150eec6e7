from dataclasses import replace
from pathlib import Path

from cad.core.findings import CLUSTER_COLUMNS
from cad.io.results import read_result
from cad.io.results.csv_files import FailedInput, write_failures, write_table

RESULT = read_result(Path(__file__).parent / "fixtures" / "result-v1.json").result


def test_each_cluster_is_a_ranked_row_whose_name_stays_text(tmp_path):
    twice = replace(RESULT, image="=1+1.dcm", clusters=RESULT.clusters * 2)
    write_table(tmp_path / "clusters.csv", CLUSTER_COLUMNS, iter(RESULT.rows() + twice.rows()))
    assert (tmp_path / "clusters.csv").read_text(encoding="utf-8-sig").splitlines() == [
        "image,rank,score,x,y,x0,y0,x1,y1,size_mm,specks,extent_mm,hull_area_mm2,per_cm2,"
        "linearity,morphology,distribution,suspicion,"
        "slice,first_slice,last_slice,from_depth_mm,to_depth_mm",
        "a.dcm,1,0.93,812.0,1530.5,760,1480,860,1570,7.0,2,,,,,,,,,,,,",
        "'=1+1.dcm,1,0.93,812.0,1530.5,760,1480,860,1570,7.0,2,,,,,,,,,,,,",
        "'=1+1.dcm,2,0.93,812.0,1530.5,760,1480,860,1570,7.0,2,,,,,,,,,,,,",
    ]


def test_each_failure_is_a_row(tmp_path):
    write_failures(tmp_path / "failures.csv", [FailedInput("a.dcm", "a.dcm: is blank, sadly.")])
    assert (tmp_path / "failures.csv").read_text(encoding="utf-8-sig").splitlines() == [
        "image,error",
        'a.dcm,"a.dcm: is blank, sadly."',
    ]
