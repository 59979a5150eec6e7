"""Time detection beside scikit-image's blob_dog, in one run.

    python scripts/benchmark_detect.py IMAGE --spacing MM [--large IMAGE] [--turns N]

blob_dog is only the first step of published pipelines. Each time is the median of a few turns.
All have one thread, but for the command as a user runs it, which is given as "on every core".
"""

import argparse
import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from skimage.feature import blob_dog
from threadpoolctl import threadpool_limits

import cad

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)
# A child's peak counts its parent's at the fork, so a small process stands in between.
PEAK_OF_CHILD = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def median_times(jobs: dict[str, Callable[[], object]], turns: int) -> dict[str, float]:
    """Take turns, so that a busy moment of the machine slows every job alike."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(turns):
        for name, job in jobs.items():
            started = time.perf_counter()
            job()
            times[name].append(time.perf_counter() - started)
    return {name: statistics.median(each) for name, each in times.items()}


def run(*arguments: object, every_core: bool = False) -> str:
    command = [sys.executable, *map(str, arguments)]
    env = {name: value for name, value in os.environ.items() if name not in ONE_THREAD}
    env |= {} if every_core else ONE_THREAD
    return subprocess.run(command, check=True, capture_output=True, text=True, env=env).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("image", type=Path)
    parser.add_argument("--spacing", type=float, required=True, metavar="MM")
    parser.add_argument("--large", type=Path, help="an image on which to measure peak memory")
    parser.add_argument("--turns", type=int, default=5, metavar="N")
    arguments = parser.parse_args()

    compileall.compile_dir(Path(cad.__file__).parent, quiet=1)  # as pip does on installing
    cv2.setNumThreads(1)
    image = cad.read_mammogram(arguments.image, spacing_mm=arguments.spacing)
    pixels, detector = image.pixels.astype(np.float32), cad.Detector.load()
    doubled = image.pixels.repeat(2, 0).repeat(2, 1)
    finer = cad.read_mammogram(doubled, spacing_mm=image.spacing_mm / 2)
    larger = cad.read_mammogram(doubled, spacing_mm=image.spacing_mm)
    with tempfile.TemporaryDirectory() as out, threadpool_limits(1):
        detect = ("-m", "cad", "detect", "--force", "--out", out)
        command = (*detect, arguments.image, "--spacing", arguments.spacing)
        seconds = median_times(
            {
                "blob_dog": lambda: blob_dog(
                    pixels / pixels.max(), 1.18, 3.1, threshold=0.006, overlap=1
                ),
                "Detector.detect": lambda: detector.detect(image),
                "cad detect": lambda: run(*command),
                "on every core": lambda: run(*command, every_core=True),
                "cad --help": lambda: run("-m", "cad", "--help"),
                "finer pixels": lambda: detector.detect(finer),
                "a larger breast": lambda: detector.detect(larger),
            },
            arguments.turns,
        )
        fourfold = {name: seconds.pop(name) for name in ("finer pixels", "a larger breast")}
        for name, each in seconds.items():
            print(f"{name:16} {each:6.2f} s  {seconds['blob_dog'] / each:5.1f} times as fast")
        for name, each in fourfold.items():
            growth = each / seconds["Detector.detect"]
            print(f"Four times the pixels, as {name}, take {growth:.1f} times as long.")
        if arguments.large:
            peak = int(run("-c", PEAK_OF_CHILD, sys.executable, *detect, arguments.large))
            megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
            print(f"Peak memory on {arguments.large.name}: {megabytes:.0f} MB.")


if __name__ == "__main__":
    main()
