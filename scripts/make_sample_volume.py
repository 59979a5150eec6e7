"""Write the synthetic tomosynthesis volume of sample_volume/ and its marks.csv.

Usage: python scripts/make_sample_volume.py [FOLDER]
"""

import sys
from pathlib import Path

from cad.simulation.breast_3d import draw_breast
from cad.simulation.tomosynthesis import ARCS, sweep
from cad.simulation.volume_file import as_dicom

SEED, NAME = 1, "synthetic_volume.dcm"


def main(folder: Path) -> None:
    breast, [lesion] = draw_breast(SEED, spacing_mm=0.15, height_mm=108, thickness_mm=23)
    folder.mkdir(parents=True, exist_ok=True)
    as_dicom(sweep(breast, ARCS["narrow"], SEED)).save_as(folder / NAME, enforce_file_format=True)
    row = NAME, "V1", "cluster", *map(round, lesion.box), round(lesion.depth_mm) + 1
    lines = "image,patient,label,x0,y0,x1,y1,slice", ",".join(map(str, row)), ""
    (folder / "marks.csv").write_text("\n".join(lines), encoding="utf-8", newline="")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1] / "sample_volume")
