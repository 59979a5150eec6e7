"""Time `cad pull` against curl, on an Orthanc of its own, and watch its memory.

curl is given every file's address, and fetches them in turn over one connection. `cad pull` must
also start, search and check. Exits with 1 if a target is missed. It needs Linux, curl, the extra
`benchmarks`, and Debian's orthanc and orthanc-dicomweb.
"""

import argparse
import io
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pydicom
import requests
from pydicom import uid

from scripts.benchmark_archive import MB, meets, run_cad
from scripts.benchmark_pull.orthanc import orthancs, what_is_missing

VIEWS, WIDTH_PX = 4, 2560
FIRST_DAY = date(2024, 1, 1)
ACCEPT = 'Accept: multipart/related; type="application/dicom"; transfer-syntax=*'


def fill(orthanc: str, day: date, images: int, megabytes: float) -> list[str]:
    """Store one study of noise, and return its images' addresses."""
    rows = max(1, round(megabytes * MB / 2 / WIDTH_PX))
    frames = 1 + rows // 2**15
    dataset, addresses = pydicom.Dataset(), []
    dataset.SOPClassUID = uid.DigitalMammographyXRayImageStorageForPresentation
    dataset.Modality, dataset.PatientID, dataset.StudyDate = "MG", str(day), f"{day:%Y%m%d}"
    dataset.StudyInstanceUID, dataset.SeriesInstanceUID = uid.generate_uid(), uid.generate_uid()
    shape = (frames, rows // frames, WIDTH_PX)[frames == 1 :]
    noise = np.random.default_rng(0).integers(4096, size=shape, dtype=np.uint16)
    dataset.set_pixel_data(noise, "MONOCHROME2", 12)
    with requests.Session() as session:
        session.trust_env = False
        for _ in range(images):
            dataset.SOPInstanceUID, file = uid.generate_uid(), io.BytesIO()
            dataset.save_as(file, enforce_file_format=True)
            session.post(f"{orthanc}/instances", file.getvalue()).raise_for_status()
            addresses.append(
                f"{orthanc}/dicom-web/studies/{dataset.StudyInstanceUID}/series/"
                f"{dataset.SeriesInstanceUID}/instances/{dataset.SOPInstanceUID}"
            )
    return addresses


def curl_seconds(addresses: list[str], out: Path) -> float:
    """Download the files plainly."""
    command = ["curl", "-qfsS", "--noproxy", "*", "-H", ACCEPT, "--create-dirs", "--config", "-"]
    listed = "".join(f'url="{url}"\noutput="{out}/{n}"\n' for n, url in enumerate(addresses))
    started = time.perf_counter()
    subprocess.run(command, input=listed, text=True, check=True)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--exams", type=int, default=50, help="of four views each")
    parser.add_argument("--image-mb", type=float, default=16, help="the size of each view")
    parser.add_argument("--volume-mb", type=float, default=1000, help="of one large object")
    parser.add_argument("--turns", type=int, default=3, help="of which the median counts")
    options = parser.parse_args()
    if missing := what_is_missing():
        sys.exit(f"No Orthanc can be started: {missing}.")

    with tempfile.TemporaryDirectory() as scratch, orthancs(Path(scratch), {}) as [orthanc]:
        days = [FIRST_DAY + timedelta(days=number) for number in range(options.exams + 1)]
        addresses = [a for day in days[:-1] for a in fill(orthanc, day, VIEWS, options.image_mb)]
        fill(orthanc, days[-1], 1, options.volume_mb)
        out = Path(scratch, "out")

        def pull(first: date, last: date) -> tuple[float, float]:
            cost = run_cad("pull", f"{orthanc}/dicom-web", "--dates", first, last, "--out", out)
            shutil.rmtree(out)
            return cost.seconds, cost.main_mb

        plain, pulls = [], []
        for _ in range(options.turns):
            plain.append(curl_seconds(addresses, out))
            shutil.rmtree(out)
            pulls.append(pull(days[0], days[-2]))
        _, tenth_mb = pull(days[0], days[max(options.exams // 10, 1) - 1])
        _, volume_mb = pull(days[-1], days[-1])

    ours, theirs = statistics.median(seconds for seconds, _ in pulls), statistics.median(plain)
    all_mb = max(peak_mb for _, peak_mb in pulls)
    print(f"{len(addresses):,} images of {options.image_mb:g} MB")
    print(f"  cad pull: {ours:.1f} s, {all_mb:.0f} MB; curl: {theirs:.1f} s")
    print(
        f"  a tenth: {tenth_mb:.0f} MB; one object of {options.volume_mb:g} MB: {volume_mb:.0f} MB"
    )
    verdicts = [
        meets("time against curl", ours / theirs, most=1.5),
        meets("memory against a tenth", all_mb / tenth_mb, most=1.2),
        meets("memory of the large object against a tenth", volume_mb / tenth_mb, most=1.2),
    ]
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
