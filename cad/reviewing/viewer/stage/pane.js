// One image on the screen: its pixels, its overlay and its caption.

import { centreOf, grown, holds, sizeOf } from "../boxes.js";
import { fill, html, svg } from "../shared/dom.js";
import { sliceName, summaryOf, viewName } from "../words.js";
import { Camera } from "./camera.js";
import { wallFor } from "./hanging.js";

const CLOSE_UP_MM = 35; // across, at least: enough to follow a duct or a vessel out of a cluster
const SQUARE_PIXELS_FROM = 8; // below this zoom, smoothing shows the shape of a calcification best
const LOCATOR_PX = 96;

export class Pane {
  #canvas = html("canvas");
  #overlay = svg("svg");
  #caption = html("p", { class: "caption" });
  #trouble = html("p", { class: "trouble" });
  #painted = "";
  camera = new Camera();
  /** Whether the reader has panned or zoomed. Until then the stage frames the picture. */
  isMoved = false;
  /** The middle of the finding that was clicked, until the view is moved by hand. */
  chosen;

  /** `edge` is where the chest wall goes in a pair, and `target` a box to show close up. */
  constructor(image, edge, target) {
    Object.assign(this, { image, edge, target });
    const attributes = { class: `pane wall-${wallFor(image)}`, "aria-label": viewName(image) };
    const parts = [this.#canvas, this.#overlay, this.#caption, this.#trouble];
    this.element = html("section", attributes, ...parts);
  }

  get picture() {
    return this.image.picture;
  }

  /** Takes the pane's size, and turns the image the right way round. */
  measure() {
    const { width, height } = this.element.getBoundingClientRect();
    const [stored, wanted] = [this.picture.wall, wallFor(this.image)];
    this.camera.size = [width, height];
    this.camera.isSideways = this.picture.isSideways;
    this.camera.signs = [stored && wanted && stored !== wanted, this.picture.isUpsideDown].map(
      (isReversed) => (isReversed ? -1 : 1),
    );
  }

  /** Tells whether the middle of a box is in view, or the view is of a part of it. */
  shows(box) {
    return holds(this.camera.view, centreOf(box)) || holds(box, this.camera.centre);
  }

  /** The most pixels to a millimetre at which the breast, or the target, fits the pane. */
  get fittingScale() {
    const { breast, spacingMm } = this.picture;
    if (!this.target) return this.camera.zoomToFit(breast) / spacingMm;
    const centre = centreOf(this.target);
    const side = Math.max(1.6 * Math.max(...sizeOf(this.target)), CLOSE_UP_MM / spacingMm);
    return this.camera.zoomToFit(grown([...centre, ...centre], side / 2)) / spacingMm;
  }

  frame(pxPerMm) {
    const { breast, spacingMm } = this.picture;
    this.camera.lookAt(this.target ?? breast, pxPerMm * spacingMm, this.edge);
  }

  pan(step) {
    this.isMoved = true;
    this.chosen = undefined;
    this.camera.pan(step, this.picture);
  }

  /** Goes so many slices deeper into a volume. */
  stepSlices(steps) {
    this.image.wantedSlice = this.picture.beside(this.image.wantedSlice, steps);
  }

  zoomTo(zoom, point) {
    this.isMoved = true;
    this.chosen = undefined;
    this.camera.zoomAt(point, zoom);
  }

  /** Zooms on the finding that was just clicked, or else on the middle of the view. */
  zoomOnChosen(zoom) {
    this.camera.centre = this.chosen ?? this.camera.centre;
    this.zoomTo(zoom, this.camera.middle);
  }

  pointOf({ clientX, clientY }) {
    const { left, top } = this.element.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  render({ answer, shapes, isActive, isInverted }) {
    const { camera, picture, image } = this;
    const step = Math.max(Math.floor(1 / (camera.zoom * devicePixelRatio)), 1);
    const isSharp = picture?.ensure(camera.view, step, image.wantedSlice);
    this.element.classList.toggle("active", isActive);
    const trouble = image.error ?? picture?.troubles.get(image.wantedSlice);
    this.element.ariaBusy = String(!isSharp && !trouble);
    this.#trouble.textContent = trouble ?? (picture ? "" : "Loading…");
    fill(this.#caption, [
      html("b", {}, viewName(image), hangingNote(camera)),
      html("span", { class: "slice" }, picture?.shown && sliceName(picture)),
      html("span", { class: answer.complete ? "finished" : "soft" }, summaryOf(answer)),
      html("span", { class: "soft" }, picture && !isSharp && !trouble && "loading detail…"),
    ]);
    fill(this.#overlay, shapes);
    if (picture) this.#paint(isInverted ? picture.window.toReversed() : picture.window);
  }

  #paint(window) {
    const { camera, picture } = this;
    const boxes = picture.patches.map(({ box, slice }) => [box, slice]);
    const state = JSON.stringify([camera, window, boxes, devicePixelRatio]);
    if (state === this.#painted) return;
    this.#painted = state;
    const [width, height] = camera.size.map((length) => Math.round(length * devicePixelRatio));
    const context = Object.assign(this.#canvas, { width, height }).getContext("2d");
    const zoom = camera.zoom * devicePixelRatio;
    const origin = camera.toScreen([0, 0]).map((place) => Math.round(place * devicePixelRatio));
    context.imageSmoothingQuality = "high";
    context.imageSmoothingEnabled = zoom !== 1 && zoom < SQUARE_PIXELS_FROM;
    context.setTransform(...camera.matrix(zoom), ...origin);
    for (const patch of picture.patches) drawPatch(context, patch, window);
    if (camera.zoom > 2 * camera.zoomToFit(picture.breast)) this.#paintLocator(context, window);
  }

  /** Shows, in a corner, where in the breast the view lies. */
  #paintLocator(context, window) {
    const { camera, picture } = this;
    const zoom = LOCATOR_PX / Math.max(picture.width, picture.height);
    const [width, height] = camera.inOtherAxes([picture.width * zoom, picture.height * zoom]);
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.transform(...camera.matrix(zoom), 6 + width / 2, camera.size[1] - 6 - height / 2);
    context.translate(-picture.width / 2, -picture.height / 2);
    context.imageSmoothingEnabled = true;
    drawPatch(context, picture.patches[0], window);
    Object.assign(context, { lineWidth: 1 / zoom, strokeStyle: "grey" });
    context.strokeRect(0, 0, picture.width, picture.height);
    context.rect(0, 0, picture.width, picture.height);
    context.clip();
    context.strokeStyle = getComputedStyle(this.element).getPropertyValue("--blue");
    context.strokeRect(...camera.view.slice(0, 2), ...sizeOf(camera.view));
  }
}

function hangingNote({ isSideways, signs: [across, down] }) {
  if (isSideways || (across < 0 && down < 0)) return " (turned)";
  return across < 0 ? " (mirrored)" : down < 0 && " (flipped upright)";
}

function drawPatch(context, patch, window) {
  context.drawImage(patch.greys(...window), ...patch.box.slice(0, 2), ...sizeOf(patch.box));
}
