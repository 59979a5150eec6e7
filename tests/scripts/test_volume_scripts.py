import numpy as np

from cad.io.images import read_view
from tests.scripts.running import ROOT, run_script


def test_the_sample_volume_can_be_made_again(tmp_path):
    run_script("make_sample_volume", tmp_path)

    folders = ROOT / "sample_volume", tmp_path
    assert len({(folder / "marks.csv").read_text() for folder in folders}) == 1
    old, new = (read_view(folder / "synthetic_volume.dcm").read(9) for folder in folders)
    assert np.abs(new.astype(int) - old).max() <= 1  # processors round differently


def test_both_arcs_are_compared_with_2d():
    printed = run_script("measure_volumes", "--phantoms", 1, "--height", 70).stdout

    assert printed.count("that 2D finds at its own threshold") == 2


def test_the_benchmark_times_a_volume_and_tries_the_limit():
    printed = run_script("benchmark_volume", "--frames", 8, "--rows", 500, "--jobs", 1).stdout

    assert "times as long as decoding" in printed
    assert "2.7 GB is opened" in printed
    assert "4.1 GB is refused" in printed
