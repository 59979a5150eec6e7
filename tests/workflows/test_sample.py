import numpy as np
import pytest

import cad


def test_the_samples_that_are_drawn_are_those_of_the_repository(sample_data, tmp_path):
    assert cad.sample(tmp_path) == tmp_path

    assert (tmp_path / "marks.csv").read_text() == (sample_data / "marks.csv").read_text()
    for shipped in sample_data.glob("synthetic_*"):
        old, new = (cad.read_mammogram(path).pixels for path in (shipped, tmp_path / shipped.name))
        assert np.abs(new.astype(int) - old).max() <= 1  # processors round differently


@pytest.mark.parametrize("out", [".", "marks.csv"])
def test_a_users_own_annotations_are_never_overwritten(out, tmp_path):
    (tmp_path / "marks.csv").write_text("mine")
    with pytest.raises(cad.CadError, match="needs a new or empty folder"):
        cad.sample(tmp_path / out)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
