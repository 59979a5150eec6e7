"""Time `cad detect` on a volume beside the decoding of its frames, and check the size limits.

    python scripts/benchmark_volume.py [--frames N] [--rows N] [--jobs N] [--keep FOLDER]

The volume is simulated, at the size of Duke's public set, in lossless JPEG 2000. Making it takes
longer than the rest; with --keep it is made only once. It runs on Linux and macOS.
"""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import cpu_count
from pydicom import Dataset
from pydicom.encaps import encapsulate, generate_fragments

from cad.core.mammogram import Pixels
from cad.core.volume import Volume
from cad.simulation.breast_3d import draw_breast
from cad.simulation.tomosynthesis import ARCS, sweep
from cad.simulation.volume_file import as_dicom

FRAMES, ROWS, COLUMNS, SPACING_MM = 71, 2457, 1890, 0.1
# A child's peak counts its parent's at the fork, so a small process stands in between.
WATCH = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.run(sys.argv[1:], capture_output=True).returncode
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""
DECODE = """
import sys, imagecodecs, pydicom
from concurrent.futures import ThreadPoolExecutor
streams = pydicom.encaps.generate_fragments(pydicom.dcmread(sys.argv[1]).PixelData)
with ThreadPoolExecutor(int(sys.argv[2])) as pool:
    list(pool.map(lambda each: imagecodecs.jpeg2k_decode(each).shape, list(streams)[1:]))
"""


class Cost(NamedTuple):
    status: float
    wall_s: float
    cpu_s: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.wall_s:6.1f} s, {self.cpu_s:6.1f} s of CPU, {self.megabytes:4.0f} MB"


def cost(*arguments: object, status: int = 0) -> Cost:
    command = [sys.executable, "-c", WATCH, sys.executable, *map(str, arguments)]
    *spent, peak = map(float, subprocess.check_output(command).split())
    if spent[0] != status:
        raise SystemExit(f"{arguments} ended with the status {spent[0]:g}.")
    return Cost._make([*spent, peak / (1e6 if sys.platform == "darwin" else 1e3)])


def simulated(frames: int, rows: int) -> Volume:
    height_mm, columns = rows * SPACING_MM, round(rows * COLUMNS / ROWS)
    breast, _ = draw_breast(0, clusters=2, singles=6, height_mm=height_mm, thickness_mm=frames - 1)
    volume = sweep(breast, ARCS["narrow"], 0)

    def widened(number: int, _threads: int) -> Pixels:
        return np.pad(volume.read(number), ((0, 0), (0, columns - volume.width)))

    return replace(volume, decode=widened, width=columns)


def halved(dataset: Dataset) -> Dataset:
    dataset.NumberOfFrames = count = dataset.NumberOfFrames // 2
    del dataset.PerFrameFunctionalGroupsSequence[count:]
    dataset.PixelData = encapsulate(list(generate_fragments(dataset.PixelData))[1 : count + 1])
    return dataset


def write_blank(path: Path, dataset: Dataset, frames: int) -> None:
    """Write a header for so many uncompressed frames, over a hole that takes no room on disk."""
    del dataset.PixelData, dataset.PerFrameFunctionalGroupsSequence
    dataset.NumberOfFrames, dataset.Rows, dataset.Columns = frames, 4096, 3328
    dataset.save_as(path, enforce_file_format=True)
    length = 2 * frames * dataset.Rows * dataset.Columns
    with path.open("ab") as file:
        file.write(b"\xe0\x7f\x10\0OW\0\0" + length.to_bytes(4, "little"))
        file.truncate(file.tell() + length)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--frames", type=int, default=FRAMES, metavar="N")
    parser.add_argument("--rows", type=int, default=ROWS, metavar="N")
    parser.add_argument("--jobs", type=int, default=cpu_count(), metavar="N")
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    frames, rows, jobs = arguments.frames, arguments.rows, arguments.jobs

    with tempfile.TemporaryDirectory() as name:
        out = Path(name)
        whole, half = ((arguments.keep or out) / f"{n}x{rows}.dcm" for n in (frames, frames // 2))
        if not (whole.exists() and half.exists()):
            dataset = as_dicom(simulated(frames, rows))
            dataset.save_as(whole, enforce_file_format=True)
            halved(dataset).save_as(half, enforce_file_format=True)
        detect = ("-m", "cad", "detect", "--force", "--jobs", jobs, "--out", out / "results")
        decoding, detecting = cost("-c", DECODE, whole, jobs), cost(*detect, whole)
        print(f"{frames} frames of {rows} rows, {whole.stat().st_size / 1e6:.0f} MB, {jobs} cores")
        print(f"Decoding           {decoding}\ncad detect         {detecting}")
        print(f"Half of the frames {cost(*detect, half)}")
        print(
            f"Detection takes {detecting.wall_s / decoding.wall_s:.2f} times as long as decoding, "
            f"and {detecting.cpu_s / decoding.cpu_s:.2f} times the CPU."
        )
        for count, status, verdict in ((100, 0, "opened"), (150, 1, "refused")):
            large = out / "large.dcm"
            write_blank(large, as_dicom(simulated(2, 100), compressed=False), count)
            opening = f"import cad.io, sys; cad.io.read_dataset({str(large)!r})"
            spent = cost("-c", opening, status=status)
            print(f"A volume of {large.stat().st_size / 1e9:.1f} GB is {verdict}: {spent}")


if __name__ == "__main__":
    main()
