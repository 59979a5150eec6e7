import numpy as np
import pytest
from PIL import Image

from cad.figures.drawing.gallery import Section, draw_gallery


@pytest.mark.parametrize("name", ["default", "OUR OWN MODEL " * 20, "W" * 200])
def test_a_long_credit_stays_within_the_gallery(name, tmp_path):
    surface = draw_gallery([Section("Found", "none", [])], f"Results of {name}.", names=False)
    surface._figure.savefig(path := tmp_path / "gallery.png", dpi=200)
    grey = np.asarray(Image.open(path).convert("L"))

    assert grey.min() < 128
    assert grey[:, :3].min() == grey[-2:].min() == 255
