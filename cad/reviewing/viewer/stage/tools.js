// What a drag does, and the same from the keyboard.
//
// A gesture is `{ move(point), end() }`, with points in its pane's pixels. The mouse drives it from
// the pointer. The keyboard drives it from the sight, under which the arrow keys move the image.

import { between, cornersOf, distance, encloses, grown, holds, moved, sizeOf, within } from "../boxes.js";
import { tell } from "../panels/message.js";
import { drawnBox } from "./shapes.js";

const GRIP_PX = 9; // how near to a corner the pointer takes it
const LEAST_BOX_PX = 3; // anything smaller was a slip of the hand
const WINDOW_DRAG_PX = 250; // doubles the width, or moves the level by one width
const [KEY_STEP_PX, FINE_STEP_PX] = [20, 2];

export class Tools {
  #stage;
  #reading;
  #judge;
  #gesture;
  #hasFixedBoxes;
  /** "pan", "window", "box" or "ruler". */
  name = "pan";
  /** A box that is being drawn or moved: `{ pane, box, replaces }`. */
  draft;

  constructor(stage, reading, judge, hasFixedBoxes) {
    this.#hasFixedBoxes = hasFixedBoxes;
    [this.#stage, this.#reading, this.#judge] = [stage, reading, judge];
  }

  get hasSight() {
    return this.name === "box" || this.name === "ruler";
  }

  /** Takes up a tool, or puts it down if it is in hand. Any gesture is abandoned. */
  toggle(name) {
    this.name = this.name === name ? "pan" : name;
    this.#gesture = this.draft = undefined;
    if (this.name === "box") this.#stage.hasOverlays = true;
  }

  /** Returns what a drag from a point would do: the tool's name, or "move" or "resize". */
  actionAt(pane, point) {
    const cluster = this.#reading.selected;
    const isHeld = cluster?.state === "cluster" && cluster.image === pane.image && !this.#hasFixedBoxes;
    if (this.name !== "pan" || !isHeld || !this.#stage.hasOverlays || !pane.picture.isNear(cluster)) return this.name;
    const box = drawnBox(pane.camera, cluster.box);
    if (cornersOf(box).some((corner) => distance(corner, point) <= GRIP_PX)) return "resize";
    const fillsPane = encloses(box, [0, 0, ...pane.camera.size]);
    return holds(box, point) && !fillsPane ? "move" : "pan";
  }

  begin(pane, point, action = this.actionAt(pane, point)) {
    const start = pane.camera.toStored(point);
    const gestures = {
      pan: () => dragging(point, ([right, down]) => pane.pan([-right, -down])),
      window: () => dragging(point, (step) => this.#adjustWindows(step)),
      ruler: () => this.#measuring(pane, start),
      box: () => this.#boxing(pane, (end) => between(start, end)),
      move: () => this.#moving(pane, start, this.#reading.selected),
      resize: () => this.#resizing(pane, start, this.#reading.selected),
    };
    this.draft = undefined;
    this.#gesture = { ...gestures[action](), pane };
  }

  move(point) {
    this.#current?.move(point);
  }

  end() {
    this.#current?.end?.();
    this.#gesture = this.draft = undefined;
  }

  /** Enter: sets one end of a box or a ruler at the sight. */
  pressEnter() {
    const pane = this.#stage.active;
    if (this.#current?.pane === pane) this.end();
    else this.begin(pane, pane.camera.middle);
  }

  /** An arrow key: pans, or sets the window. With Shift it moves the chosen box, or pans finely. */
  pressArrow(direction, isFine) {
    const pane = this.#stage.active;
    const step = direction.map((sign) => sign * (isFine ? FINE_STEP_PX : KEY_STEP_PX));
    const cluster = this.#reading.selected;
    if (this.name === "window") {
      this.#adjustWindows(step);
    } else if (isFine && !this.hasSight && !this.#hasFixedBoxes && cluster?.state === "cluster") {
      const by = pane.camera.stepToStored(step).map(awayFromZero);
      this.#judge.reshape(cluster, moved(cluster.box, by, pane.picture));
    } else {
      pane.pan(step);
      if (this.hasSight) this.move(pane.camera.middle);
    }
  }

  /** Moves every side of the chosen box outwards (1) or inwards (-1). */
  resizeSelected(sign) {
    const cluster = this.#reading.selected;
    const box = grown(cluster.box, sign * Math.ceil(FINE_STEP_PX / this.#stage.active.camera.zoom));
    if (Math.min(...sizeOf(box)) >= 1) this.#judge.reshape(cluster, box);
  }

  /** The gesture under way. It lapses when its pane leaves the screen. */
  get #current() {
    return this.#stage.panes.includes(this.#gesture?.pane) ? this.#gesture : undefined;
  }

  #adjustWindows([right, down]) {
    this.#stage.adjustWindows(2 ** (right / WINDOW_DRAG_PX), down / WINDOW_DRAG_PX);
  }

  #measuring({ image, camera }, start) {
    image.ruler = undefined;
    return {
      move: (point) => (image.ruler = [start, camera.toStored(point)]),
      end: () => (this.name = "pan"),
    };
  }

  #moving(pane, [x0, y0], cluster) {
    const shape = ([x, y]) => moved(cluster.box, [x - x0, y - y0], pane.picture);
    return this.#boxing(pane, shape, cluster);
  }

  #resizing(pane, start, cluster) {
    const corners = cornersOf(cluster.box);
    const reaches = corners.map((corner) => distance(corner, start));
    const held = reaches.indexOf(Math.min(...reaches));
    const dragged = (end) => corners[held].map((place, axis) => place + end[axis] - start[axis]);
    return this.#boxing(pane, (end) => between(corners.at(held - 2), dragged(end)), cluster);
  }

  /** Shapes a new box, or that of a `cluster`, by the stored point that the gesture has reached. */
  #boxing(pane, shape, cluster) {
    return {
      move: (point) => {
        this.draft = { pane, box: shape(pane.camera.toStored(point)), replaces: cluster?.key };
      },
      end: () => {
        const isSlight = (box) => Math.min(...sizeOf(box)) * pane.camera.zoom < LEAST_BOX_PX;
        if (!this.draft || isSlight(this.draft.box)) return;
        const box = within(this.draft.box, pane.picture);
        if (isSlight(box)) return tell("That box is outside the image, so it was not saved.");
        if (cluster) this.#judge.reshape(cluster, box, { isDragged: true });
        else this.#judge.draw(pane.image, box);
        this.name = "pan";
      },
    };
  }
}

/** Returns a gesture that reports each step of the pointer. */
function dragging(start, onStep) {
  let last = start;
  return {
    move(point) {
      onStep([point[0] - last[0], point[1] - last[1]]);
      last = point;
    },
  };
}

const awayFromZero = (length) => Math.sign(length) * Math.ceil(Math.abs(length));
