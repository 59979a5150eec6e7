"""Time `cad review` in headless Chromium, beside showing one image with pydicom and matplotlib.

    python scripts/benchmark_review.py [--image FILE] [--images N] [--exams N] [--turns N]

The archive is N links to one uncompressed DICOM of 2560 x 3328 pixels, in exams of four views. Each
has that image's result, with one cluster added. The pixels are a phantom's, or those of FILE.
The plain folder has N files with headers of their own, in which an exam's views lie far apart.
It needs the extra `benchmarks`, and Chromium.
"""

import argparse
import io
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pydicom
from imagecodecs import jpeg2k_encode
from matplotlib.figure import Figure
from numpy.typing import NDArray
from playwright.sync_api import Browser, Page, sync_playwright
from pydicom.encaps import encapsulate

import cad
from cad.core.findings import Cluster
from cad.core.marks import Case
from cad.exams.stage import with_partners
from cad.exams.tables import Tables
from cad.io.results import write_result
from cad.io.results.folder import ImageFiles, ResultsFolder, load_result
from cad.io.results.manifest import Manifest, write_manifest
from cad.simulation.phantom import make_phantom
from cad.workflows.detect_summary import write_summaries

SAMPLE = Path(__file__).parents[1] / "sample_data" / "synthetic_01.dcm"
WIDTH, HEIGHT, SPACING_MM = 2560, 3328, 0.07
VIEWS = list(product("RL", ("CC", "MLO")))
EXAMS_READ = 30  # 2 GB of pixels, so that memory that grew with them would show
EXAMS_WITH_PIXELS = 2  # the first, and the one that the page fetches ahead
GLANCE_MS = 2000  # the least time that a reader gives an exam
A_PICTURE = "document.querySelector('.pane[aria-busy=false]')"
ALL_PICTURES = f"{A_PICTURE} && !document.querySelector('.pane[aria-busy=true]')"


def write_dicoms(plain: Path, compressed: Path, pixels: NDArray[np.integer]) -> None:
    dicom = pydicom.dcmread(SAMPLE)
    dicom.set_pixel_data(pixels.astype(np.uint16), "MONOCHROME2", 16)
    dicom.ImagerPixelSpacing = [SPACING_MM] * 2
    dicom.save_as(plain)
    dicom.PixelData = encapsulate([bytes(jpeg2k_encode(dicom.pixel_array, codecformat="j2k"))])
    dicom.file_meta.TransferSyntaxUID = pydicom.uid.JPEG2000Lossless
    dicom.save_as(compressed)


def write_archive(file: Path, scans: Path, results: Path, images: int) -> None:
    """Write the folder that `cad detect` would, but search the one file only once."""
    once = ResultsFolder.open(cad.detect(file, out=file.with_suffix(""), overlay=False).out)
    [first] = once.images
    found, archive = load_result(once.path, first), []
    scans.mkdir()
    for number, score in enumerate(np.random.default_rng(0).random(images)):
        name, (exam, place) = f"{number}.dcm", divmod(number, len(VIEWS))
        os.link(file, scans / name)
        case = Case(
            scans / name,
            name,
            patient=f"P{exam}",
            stated_patient=f"P{exam}",
            pseudonym=f"patient-{exam + 1:03}",
            exam=f"exam-{exam + 1:03}",
            laterality=VIEWS[place][0],
            view=VIEWS[place][1],
        )
        cluster = Cluster(450, 1650, (400, 1600, 500, 1700), score, 7.0)
        result = replace(found, image=name, clusters=(cluster, *found.clusters))
        filed = replace(first, case=case, stem=str(number)).done(result)
        path = ImageFiles.at(results, filed.stem).result
        write_result(path, result, case.path, fingerprint=filed.fingerprint, sha256=filed.sha256)
        archive.append(filed)
    load = partial(load_result, results)
    archive = with_partners(archive, load)
    write_summaries(results, Tables(archive, load), failures=())
    write_manifest(results, Manifest(archive))


def write_folder(file: Path, folder: Path, images: int) -> None:
    """Only the first exams have pixels. The others' are holes, which take no room on the disk."""
    dicom, exams = pydicom.dcmread(file), images // len(VIEWS)
    pixels = dicom.PixelData
    dicom.PixelData = b""
    dicom.pop("ViewCodeSequence", None)
    folder.mkdir()
    for number in range(images):
        place, exam = divmod(number, exams)
        dicom.PatientID = dicom.PatientName = dicom.AccessionNumber = f"P{exam}"
        dicom.StudyInstanceUID, dicom.SOPInstanceUID = f"2.25.{exam}", f"2.25.{exam}.{place}"
        dicom.ImageLaterality, dicom.ViewPosition = VIEWS[place % len(VIEWS)]
        with (folder / f"{number:06}.dcm").open("wb") as copy:
            dicom.save_as(copy)
            copy.seek(-4, os.SEEK_END)  # the length of the pixels, which come last
            copy.write(len(pixels).to_bytes(4, "little"))
            if exam < EXAMS_WITH_PIXELS:
                copy.write(pixels)
            else:
                copy.truncate(copy.tell() + len(pixels))


def show_with_matplotlib(file: Path) -> None:
    figure = Figure(figsize=(12.8, 7.2))
    figure.subplots().imshow(pydicom.dcmread(file).pixel_array, cmap="gray")
    figure.savefig(io.BytesIO(), format="raw")


def timed(act: Callable[[], object], page: Page | None = None, until: str = "true") -> float:
    """Return the seconds to do something, and for the page to draw a frame once it has happened."""
    started = time.perf_counter()
    act()
    if page:
        frame = "await new Promise(requestAnimationFrame);"
        page.evaluate(f"async () => {{ while (!({until})) {frame} {frame} }}")
    return time.perf_counter() - started


class Session(NamedTuple):
    """What the command said that it serves, and the seconds of each step."""

    serving: str
    seconds: dict[str, float]


def review(
    browser: Browser, path: Path, read: Callable[[Page], dict[str, float]] = lambda _: {}
) -> Session:
    """Start the command, open its page, and time each step."""
    command = [sys.executable, "-m", "cad", "review", str(path), "--no-browser", "--port", "0"]
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            next_line, lines = server.stdout.readline, []
            seconds = {
                step: timed(lambda: lines.append(next_line()))
                for step in ("printing the address", "listing the images")
            }
            seconds["the first picture"] = timed(lambda: page.goto(lines[0]), page, A_PICTURE)
            return Session(lines[1].partition(".")[0], seconds | read(page))
        finally:
            page.close()
            server.terminate()


def review_folder(browser: Browser, folder: Path) -> Session:
    """Open the page as soon as its address is printed, and time all from the command's start."""
    command = [sys.executable, "-m", "cad", "review", str(folder), "--no-browser", "--port", "0"]
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            page.goto(server.stdout.readline())
            timed(lambda: None, page, ALL_PICTURES)
            seconds = {"until the first exam": time.perf_counter() - started}
            serving = server.stdout.readline().partition(".")[0]
            return Session(
                serving, seconds | {"until all is listed": time.perf_counter() - started}
            )
        finally:
            page.close()
            server.terminate()


def read_archive(page: Page, exams: int) -> dict[str, float]:
    is_saved = "document.querySelector('#saving.saved')"
    scroll = "list => list.scrollBy(0, list.scrollHeight / 7)"
    steps = {
        "saving four answers": (lambda: page.keyboard.press("Shift+N"), is_saved),
        "scrolling the list": (lambda: page.eval_on_selector("#exams", scroll), "true"),
        "searching the list": (lambda: page.fill("#search", "P12"), "true"),
        "clearing the search": (lambda: page.fill("#search", ""), "true"),
        "the next exam": (lambda: page.click("[data-command=nextUnread]"), ALL_PICTURES),
    }
    turns = []
    for _ in range(exams):
        page.wait_for_timeout(GLANCE_MS)
        turns.append({name: timed(act, page, until) for name, (act, until) in steps.items()})
    return medians(turns)


def medians(turns: list[dict[str, float]]) -> dict[str, float]:
    return {name: statistics.median(turn[name] for turn in turns) for name in turns[0]}


def review_one(browser: Browser, file: Path, turns: int) -> Session:
    sessions = [review(browser, file) for _ in range(turns)]
    return sessions[0]._replace(seconds=medians([each.seconds for each in sessions]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--image", type=Path, metavar="FILE")
    parser.add_argument("--images", type=int, default=20_000, metavar="N")
    parser.add_argument("--exams", type=int, default=EXAMS_READ, metavar="N", help="to read")
    parser.add_argument("--turns", type=int, default=5, metavar="N", help="of each single image")
    arguments = parser.parse_args()
    turns, exams = arguments.turns, arguments.exams
    if arguments.image:
        pixels = cad.read_mammogram(arguments.image).pixels
    else:
        breast = make_phantom(spacing_mm=SPACING_MM, height_mm=HEIGHT * SPACING_MM).image.pixels
        pixels = np.pad(breast, ((0, 0), (0, WIDTH - breast.shape[1])))

    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as driver:
        plain, compressed, scans, results = (
            Path(scratch, name) for name in ("plain.dcm", "compressed.dcm", "scans", "results")
        )
        write_dicoms(plain, compressed, pixels)
        write_archive(plain, scans, results, arguments.images)
        write_folder(plain, Path(scratch, "folder"), arguments.images)
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        peer = statistics.median(timed(lambda: show_with_matplotlib(plain)) for _ in range(turns))
        timings = {
            "One image": review_one(browser, plain, turns),
            "One image in JPEG 2000": review_one(browser, compressed, turns),
            f"A folder of {arguments.images:,} images": review_folder(
                browser, Path(scratch, "folder")
            ),
            "Their results": review(browser, results, partial(read_archive, exams=exams)),
        }
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss

    print(f"pydicom and matplotlib draw {pixels.size / 1e6:.1f} megapixels in {peer:.2f} s.")
    for title, (serving, seconds) in timings.items():
        print(f"{title}. {serving}.")
        for name, each in seconds.items():
            print(f"  {name:22} {each:6.2f} s  {each / peer:6.2f} times that")
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"The server's peak memory, after {exams} exams: {megabytes:.0f} MB.")


if __name__ == "__main__":
    main()
