"""Store a run's images and DICOM objects in Orthanc, and check what the OHIF viewer shows of them.

    npm pack @ohif/app@3.12.10 && tar xzf ohif-app-3.12.10.tgz
    cad detect IMAGES --dicom --masks --out RESULTS
    python scripts/check_in_ohif.py RESULTS package/dist --out SCREENSHOTS

It prints a line for each check, and exits with 1 if any fails. The screenshots show the patient's
name. It needs the extra `test-pages`, and Debian's chromium, iproute2, orthanc and
orthanc-dicomweb. Orthanc listens on every address, so all runs in a closed network namespace.
"""

import argparse
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from PIL import Image
from playwright.sync_api import Error, Page, Route, ViewportSize, sync_playwright

from cad.core.findings import Result
from cad.io.results.folder import ResultsFolder, load_result
from cad.io.results.mask_file import label_image

ORIGIN = "http://127.0.0.1:8042"
PLUGIN = "/usr/share/orthanc/plugins/libOrthancDicomWeb.so"
SOFTWARE_RENDERING = ["--use-gl=angle", "--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
ISOLATED = "CHECK_IN_OHIF_ISOLATED"
ROUNDING_PX = 0.06  # on the screen, where OHIF rounds a preview's corners to a tenth of a pixel
SCREEN = ViewportSize(width=1400, height=900)
ZOOMED_PX = 300  # the height of image that fills the pane in a close-up
ROOTS = dict.fromkeys(("qidoRoot", "wadoRoot", "wadoUriRoot"), f"{ORIGIN}/dicom-web")
SOURCE = ROOTS | {"imageRendering": "wadors", "thumbnailRendering": "wadors"}
CONFIG = {
    "extensions": [],
    "modes": [],
    "customizationService": {"ohif.tours": {"$set": []}},
    "investigationalUseDialog": {"option": "never"},
    "defaultDataSourceName": "orthanc",
    "dataSources": [
        {
            "namespace": "@ohif/extension-default.dataSourcesModule.dicomweb",
            "sourceName": "orthanc",
            "configuration": SOURCE | {"enableStudyLazyLoad": True},
        }
    ],
}
# What the page is asked. Points are in the stored grid, whole numbers being the edges of pixels.
PROBES = """
localStorage.setItem('shownTours', '["basicViewerTour"]');
window.pane = () => services.cornerstoneViewportService.getCornerstoneViewport(
    services.viewportGridService.getActiveViewportId());
window.shows = uid => !!document.querySelector('.viewport-element canvas')
    && !!pane()?.csImage?.imageId.includes(`/${uid}/`) && pane().viewportStatus === 'rendered';
window.grid = () => pane().getImageData().imageData;
window.toGrid = xy => [...grid().worldToIndex(pane().canvasToWorld(xy))]
    .slice(0, 2).map(v => v + .5);
window.toWorld = ([x, y]) => [...grid().indexToWorld([x - .5, y - .5, 0])];
window.boxes = () => [...pane().element.querySelectorAll('.svg-layer > :is(polyline, rect)')]
    .map(shape => shape.getBBox())
    .map(({x, y, width, height}) => [...toGrid([x, y]), ...toGrid([x + width, y + height])]);
window.masks = () => services.segmentationService.getSegmentations()
    .flatMap(each => each.representationData.Labelmap.imageIds)
    .map(id => cornerstone.cache.getImage(id))
    .filter(mask => mask.referencedImageId === pane().getCurrentImageId());
"""
Results = dict[str, Result]  # by the SOP instance UID of the image


@contextmanager
def orthanc() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as scratch:
        settings = {
            **dict.fromkeys(("StorageDirectory", "IndexDirectory"), scratch),
            **dict.fromkeys(("RemoteAccessAllowed", "DicomServerEnabled"), False),
            "Plugins": [PLUGIN],
        }
        (path := Path(scratch, "orthanc.json")).write_text(json.dumps(settings))
        with subprocess.Popen(["/usr/sbin/Orthanc", path], stderr=subprocess.DEVNULL) as server:
            try:
                while server.poll() is None:
                    with suppress(OSError):
                        ask("/system")
                        break
                    time.sleep(0.1)
                yield
            finally:
                server.terminate()


def ask(path: str, data: bytes | None = None) -> Any:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(ORIGIN + path, data) as answer:
        return json.load(answer)


def store(path: Path) -> pydicom.Dataset:
    try:
        ask("/instances", path.read_bytes())
    except OSError as error:
        sys.exit(f"{path}: Orthanc did not store it ({error}).")
    return pydicom.dcmread(path, stop_before_pixels=True)


def serve(dist: Path, route: Route) -> None:
    """Answer for the viewer's own files, so that it has Orthanc's origin."""
    name = route.request.url.removeprefix(f"{ORIGIN}/").partition("?")[0]
    if name == "app-config.js":
        route.fulfill(body=f"window.config = {json.dumps(CONFIG)}", content_type="text/javascript")
    else:
        route.fulfill(path=dist / name if (dist / name).is_file() else dist / "index.html")


class Study:
    """One study in the viewer. Each check opens it afresh, and raises if something is not shown."""

    def __init__(self, page: Page, uid: str, results: Results, shots: Path) -> None:
        self.page, self.uid, self.results, self.shots = page, uid, results, shots

    def open(self, series: pydicom.Dataset) -> None:
        self.page.goto(f"{ORIGIN}/viewer?StudyInstanceUIDs={self.uid}")
        self.page.wait_for_function("uids => uids.some(shows)", arg=list(self.results))
        thumbnails = self.page.locator("[data-cy^=study-browser-thumbnail]")
        thumbnails.filter(has_text=series.SeriesDescription).first.dblclick()

    def shoot(self, name: str) -> None:
        self.page.screenshot(path=f"{self.shots}-{name}.png", timeout=0)

    def pictures(self, captures: list[pydicom.Dataset]) -> None:
        self.open(captures[0])
        self.page.wait_for_function("u => u.some(shows)", arg=[c.SOPInstanceUID for c in captures])
        for number, capture in enumerate(captures, start=1):
            turn = "u => pane().setImageIdIndex(pane().getImageIds().findIndex(i => i.includes(u)))"
            self.page.evaluate(turn, capture.SOPInstanceUID)
            self.page.wait_for_function("u => shows(u)", arg=capture.SOPInstanceUID)
            self.shoot(f"picture-{number}")

    def report(self, reports: list[pydicom.Dataset]) -> None:
        self.open(reports[0])
        marked = {uid: result for uid, result in self.results.items() if result.clusters}
        if not marked:
            self.page.get_by_text("without findings").wait_for()
            return
        question = self.page.locator("[data-cy=yes-hydrate-btn]")
        question.wait_for()
        self.page.wait_for_function("uids => uids.some(shows)", arg=list(marked))
        # OHIF may not draw a preview until the image is touched, but a touch ends the question.
        self.page.evaluate("pane().render()")
        self.page.wait_for_function("boxes().length")
        self.compare_boxes(next(u for u in marked if self.page.evaluate("u => shows(u)", u)))
        self.shoot("report-preview")
        question.click()
        taken = "services.measurementService.getMeasurements()"
        count = sum(len(result.clusters) for result in marked.values())
        self.page.wait_for_function(f"{taken}.length === {count}")
        labels = " ".join(self.page.evaluate(f"{taken}.map(each => each.label)"))
        scores = (f"{cluster.score:.2f}" for each in marked.values() for cluster in each.clusters)
        assert all(score in labels for score in scores), "a score is not in the labels"
        for number, uid in enumerate(marked, start=1):
            first = f"{taken}.find(each => each.SOPInstanceUID === '{uid}').uid"
            self.page.evaluate(f"commandsManager.run('jumpToMeasurement', {{uid: {first}}})")
            self.page.wait_for_function("u => shows(u) && boxes().length", arg=uid)
            self.shoot(f"report-{number}")
            self.compare_boxes(uid)

    def compare_boxes(self, uid: str) -> None:
        result, drawn = self.results[uid], np.array(self.page.evaluate("boxes()"))
        due = np.clip([c.box for c in result.clusters], 0, (result.width, result.height) * 2)
        apart = np.abs(due[:, None] - drawn).max(axis=2)
        worst = max(apart.min(axis=0).max(), apart.min(axis=1).max())
        reduction = self.page.evaluate("toGrid([1, 0])[0] - toGrid([0, 0])[0]")
        assert worst < ROUNDING_PX * reduction, f"a box is {worst:.2f} pixels from its place"

    def segmentation(self, made: pydicom.Dataset) -> None:
        uid = made.SourceImageSequence[0].ReferencedSOPInstanceUID
        result = self.results[uid]
        due = label_image(result, ((1 if rank else 2, c) for rank, c in result.calcifications()))
        self.open(made)
        self.page.locator("[data-cy=yes-hydrate-btn]").click()
        self.page.wait_for_function("u => shows(u) && masks().length", arg=uid)
        marked = "masks()[0].getPixelData().reduce((at, v, i) => (v && at.push(i), at), [])"
        assert self.page.evaluate(marked) == np.flatnonzero(due).tolist(), "other pixels are marked"
        if result.clusters and (own := result.clusters[0].calcifications):
            largest = max(own, key=lambda each: each.area_mm2)
            rows, columns = np.nonzero(label_image(result, [(1, largest)]))
            self.see_red_at(columns[len(rows) // 2] + 0.5, rows[len(rows) // 2] + 0.5)

    def see_red_at(self, x: float, y: float) -> None:
        """Zoom in on a pixel, and look at the screen itself."""
        zoom = """([xy, height]) => {
            const focalPoint = toWorld(xy), normal = pane().getCamera().viewPlaneNormal;
            const position = focalPoint.map((v, i) => v + normal[i]);
            const parallelScale = height / 2 * grid().getSpacing()[1];
            pane().setCamera({focalPoint, position, parallelScale});
            pane().render();
            const corner = pane().element.getBoundingClientRect();
            const [left, top] = pane().worldToCanvas(focalPoint);
            return [corner.x + left, corner.y + top];
        }"""
        for _ in range(10):  # the viewer resets its camera until it has settled
            left, top = map(int, self.page.evaluate(zoom, [[x, y], ZOOMED_PX]))
            self.page.wait_for_timeout(1000)
            screen = np.asarray(Image.open(io.BytesIO(self.page.screenshot())), int)
            if screen[top, left, 0] > screen[top, left, 1] + 40:
                return
        raise AssertionError("the largest calcification is not red on the screen")

    def checks(self, objects: list[pydicom.Dataset]) -> Iterator[tuple[str, Callable[[], None]]]:
        kinds = defaultdict(list)
        for each in sorted(objects, key=lambda each: each.InstanceNumber):
            kinds[each.SOPClassUID].append(each)
        yield "pictures", partial(self.pictures, kinds[pydicom.uid.SecondaryCaptureImageStorage])
        yield "report", partial(self.report, kinds[pydicom.uid.ComprehensiveSRStorage])
        for number, each in enumerate(kinds[pydicom.uid.SegmentationStorage], start=1):
            yield f"segmentation-{number}", partial(self.segmentation, each)


def check(folder: ResultsFolder, dist: Path, out: Path, wait_s: float) -> bool:
    results: dict[str, Results] = defaultdict(dict)
    objects: dict[str, list[pydicom.Dataset]] = defaultdict(list)
    for filed in folder.images:
        for path in (p for p in folder.files(filed) if p.suffix == ".dcm" and p.is_file()):
            made = store(path)
            objects[made.StudyInstanceUID].append(made)
        if filed.is_done and folder.files(filed).report.is_file():
            image = store(filed.path)
            results[image.StudyInstanceUID][image.SOPInstanceUID] = load_result(folder.path, filed)
    if not results:
        sys.exit(f"{folder.path}: has no DICOM objects. Run `cad detect` with --dicom.")

    is_sound = True
    with sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=SOFTWARE_RENDERING
        )
        page = browser.new_page(viewport=SCREEN, service_workers="block")
        page.set_default_timeout(1000 * wait_s)
        page.add_init_script(PROBES)
        page.context.route(lambda url: "/dicom-web/" not in url, partial(serve, dist))
        for number, (uid, own) in enumerate(results.items(), start=1):
            series = len({each.SeriesInstanceUID for each in objects[uid]})
            print(f"Study {number}: Orthanc stored {len(objects[uid])} objects in {series} series.")
            study = Study(page, uid, own, out / f"study-{number}")
            for name, look in study.checks(objects[uid]):
                try:
                    look()
                    print(f"  {name}: shown", flush=True)
                except (Error, AssertionError) as error:
                    print(f"  {name}: FAILED, {str(error).splitlines()[0]}", flush=True)
                    is_sound = False
                study.shoot(name)
    return is_sound


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("results", type=Path)
    parser.add_argument("dist", type=Path, help="the folder that holds OHIF's index.html")
    parser.add_argument("--out", type=Path, required=True, help="for the screenshots")
    parser.add_argument("--wait", type=float, default=60, metavar="SECONDS", help="for each step")
    arguments = parser.parse_args()
    if not (arguments.dist / "index.html").is_file():
        parser.error(f"{arguments.dist}: has no index.html. Name the `dist` folder of @ohif/app.")
    if ISOLATED not in os.environ:
        command = ["unshare", "--map-root-user", "--net", sys.executable, *sys.orig_argv[1:]]
        os.execvpe(command[0], command, os.environ | {ISOLATED: "1"})
    subprocess.run(["/bin/ip", "link", "set", "lo", "up"], check=True)
    with orthanc():
        folder = ResultsFolder.open(arguments.results)
        sys.exit(not check(folder, arguments.dist, arguments.out, arguments.wait))


if __name__ == "__main__":
    main()
