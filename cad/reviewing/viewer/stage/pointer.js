// The mouse, a pen or a finger on the stage.

import { centreOf, distance, holds, sizeOf } from "../boxes.js";
import { changed } from "../updates.js";
import { drawnBox } from "./shapes.js";

const CLICK_PX = 3; // a press that moves no further is a click
const WHEEL_PX = 350; // of scrolling doubles the zoom
const SLICE_PX = 30;
const LINE_PX = 33; // some browsers count the wheel in lines
const BY_BUTTON = [undefined, "pan", "window"]; // the left button does what the tool says
const CURSORS = { pan: "grab", window: "ns-resize", move: "move", resize: "nwse-resize" };

export function listenToPointer(stage, tools, reading) {
  let press; // `{ pane, start, isDrag }` while a button is down
  let rolled = 0; // towards the next slice

  /** Listens for events in a pane that has its picture. */
  const on = (type, handle) =>
    stage.element.addEventListener(type, (event) => {
      const pane = stage.showing.find(({ element }) => element.contains(event.target));
      if (pane) handle(event, pane, pane.pointOf(event));
    });

  on("pointerdown", (event, pane, point) => {
    if (!event.isPrimary) return;
    pane.element.setPointerCapture(event.pointerId);
    press = { pane, start: point, isDrag: false };
    reading.activate(pane.image);
    tools.begin(pane, point, BY_BUTTON[event.button]);
  });
  on("pointermove", (event, pane, point) => {
    if (press?.pane !== pane) {
      pane.element.style.cursor = CURSORS[tools.actionAt(pane, point)] ?? "crosshair";
    } else if (event.isPrimary && (press.isDrag ||= distance(press.start, point) > CLICK_PX)) {
      tools.move(point);
      changed();
    }
  });
  on("lostpointercapture", (event, pane) => {
    if (press?.pane !== pane) return;
    tools.end();
    const finding = !press.isDrag && stage.hasOverlays && findingAt(pane, press.start, reading.findings);
    if (finding) {
      reading.select(finding.key);
      pane.chosen = centreOf(finding.box);
    }
    press = undefined;
    changed();
  });
  on("wheel", (event, pane, point) => {
    event.preventDefault();
    const scrolled = event.deltaY * (event.deltaMode ? LINE_PX : 1);
    if (pane.picture.shown && !event.ctrlKey) {
      // A notch of the wheel is one slice. A touchpad's many small moves add up to one.
      rolled = Math.sign(scrolled) === Math.sign(rolled) ? rolled + scrolled : scrolled;
      if (Math.abs(rolled) < SLICE_PX) return;
      pane.stepSlices(Math.sign(rolled));
      rolled = 0;
    } else {
      pane.zoomTo(pane.camera.zoom * 2 ** (-scrolled / WHEEL_PX), point);
    }
    changed();
  });
  on("dblclick", (event, pane) => reading.showAlone(pane.image));
  stage.element.addEventListener("contextmenu", (event) => event.preventDefault());
}

/** Returns the smallest finding under a point, so that one within another can be chosen. */
function findingAt({ image, camera, picture }, point, findings) {
  const area = ({ box }) => sizeOf(box)[0] * sizeOf(box)[1];
  return findings
    .filter((each) => each.image === image && picture.isNear(each))
    .filter((each) => holds(drawnBox(camera, each.box), point))
    .sort((a, b) => area(a) - area(b))[0];
}
