"""A plain folder of DICOM files, sorted by diagnosis, in which no name tells an exam's views."""

from itertools import product

from tests.io.pictures import save_dicom
from tests.reviewing.study import image_of

VIEWS = list(product("RL", ("CC", "MLO")))


def write_exam(folder, woman, visit=1, views=VIEWS, **more):
    """The files of one view lie together, so an exam's are far apart in the folder's order."""
    pixels = image_of("P1_L_CC").pixels[::4, ::4]
    for side, view in views:
        file = (
            folder / ("cancer" if woman < 10 else "healthy") / f"{side}{view}{visit}{woman:03}.dcm"
        )
        file.parent.mkdir(parents=True, exist_ok=True)
        tags = {
            "PatientID": f"HOSPITAL{woman}",
            "StudyInstanceUID": f"2.25.{woman}.{visit}",
            "SOPInstanceUID": f"2.25.{woman}.{visit}.{VIEWS.index((side, view))}",
            "ImageLaterality": side,
            "ViewPosition": view,
        }
        save_dicom(file, pixels, **tags | more)


def write_archive(folder, women, views=VIEWS):
    for woman in range(women):
        write_exam(folder, woman, views=views)
    return folder
