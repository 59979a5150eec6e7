"""The model file that ``train`` and ``calibrate`` write."""

from pathlib import Path

from cad.errors import SettingsError
from cad.workflows.detect_files import check_folder


def check_model_out(out: Path) -> None:
    """Refuse, before the long work, to write over anything but a model."""
    check_folder(out.absolute().parent)
    if out.is_dir():
        raise SettingsError(f"{out}: is a folder. Give --out a file, such as mine.cadmodel.")
    if out.is_file() and out.stat().st_size:
        with out.open("rb") as file:
            if b"model.json" not in file.read(64):  # a zip begins with its first member's name
                raise SettingsError(f"{out}: exists and is not a model. Give --out another name.")
