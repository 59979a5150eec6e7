// Between an image's stored grid and its pane on the screen.

import { between, centreOf, clamp, sizeOf } from "../boxes.js";

const ZOOM_RANGE = [0.01, 32];
const KEPT_IN_VIEW_PX = 40;

export class Camera {
  /** The stored point in the middle of the pane. */
  centre = [0, 0];
  /** CSS pixels to a stored pixel. */
  zoom = 1;
  /** Whether the stored rows are shown as columns. */
  isSideways = false;
  /** Across and down the screen, -1 if the image is shown reversed. */
  signs = [1, 1];
  /** The pane's width and height. */
  size = [1, 1];

  get middle() {
    return this.size.map((length) => length / 2);
  }

  /** The part of the stored grid that the pane spans. */
  get view() {
    return between(this.toStored([0, 0]), this.toStored(this.size));
  }

  /** The first four numbers of the canvas transform that hangs the image, at a zoom. */
  matrix(zoom) {
    return [[zoom, 0], [0, zoom]].flatMap((axis) => this.#turned(axis));
  }

  toScreen([x, y]) {
    const step = this.#turned([x - this.centre[0], y - this.centre[1]]);
    return this.middle.map((place, axis) => place + step[axis] * this.zoom);
  }

  boxToScreen([x0, y0, x1, y1]) {
    return between(this.toScreen([x0, y0]), this.toScreen([x1, y1]));
  }

  toStored([x, y]) {
    const [[cx, cy], [mx, my]] = [this.centre, this.middle];
    const [dx, dy] = this.stepToStored([x - mx, y - my]);
    return [cx + dx, cy + dy];
  }

  stepToStored(step) {
    return this.inOtherAxes(step.map((length, axis) => (this.signs[axis] * length) / this.zoom));
  }

  /** Returns a width and a height of the stored grid as those of the screen, or the reverse. */
  inOtherAxes(lengths) {
    return this.isSideways ? lengths.toReversed() : lengths;
  }

  #turned(step) {
    return this.inOtherAxes(step).map((length, axis) => this.signs[axis] * length);
  }

  zoomToFit(box) {
    return Math.min(...this.inOtherAxes(sizeOf(box)).map((length, axis) => this.size[axis] / length));
  }

  /** Shows a box in the middle, or against the "left" or "right" edge of the pane. */
  lookAt(box, zoom, edge) {
    this.zoom = clamp(zoom, ...ZOOM_RANGE);
    const spare = (this.size[0] - this.inOtherAxes(sizeOf(box))[0] * this.zoom) / 2;
    const shift = this.stepToStored([spare * ({ left: 1, right: -1 }[edge] ?? 0), 0]);
    this.centre = centreOf(box).map((place, axis) => place + shift[axis]);
  }

  /** Zooms, keeping still what lies under a point of the screen. */
  zoomAt(point, zoom) {
    const before = this.toStored(point);
    this.zoom = clamp(zoom, ...ZOOM_RANGE);
    const after = this.toStored(point);
    this.centre = this.centre.map((place, axis) => place + before[axis] - after[axis]);
  }

  /** Moves the view by a step of the screen, but never right off the image. */
  pan(step, { width, height }) {
    this.centre = this.stepToStored(step).map((length, axis) => {
      const reach = Math.max(this.inOtherAxes(this.middle)[axis] - KEPT_IN_VIEW_PX, 0) / this.zoom;
      return clamp(this.centre[axis] + length, -reach, [width, height][axis] + reach);
    });
  }
}
