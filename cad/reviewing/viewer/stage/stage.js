// The panes that are on the screen, and how they are displayed.

import { html } from "../shared/dom.js";
import { changed } from "../updates.js";
import { columnsFor, imagesIn } from "./hanging.js";
import { Pane } from "./pane.js";
import { draftShape, findingShape, otherShape, rulerShape, scaleShape, sightShape } from "./shapes.js";

export class Stage {
  groups = [];
  panes = [];
  /** The pane to which keys, and answers about an image, apply. */
  active;
  isInverted = false;
  hasOverlays = true;

  constructor(element) {
    this.element = element;
    new ResizeObserver(changed).observe(element);
  }

  /** Shows groups of images. `targets` gives the box of each image that is to be seen close up. */
  hang(groups, targets = new Map()) {
    const pane = (image, place, group) =>
      image && new Pane(image, group.length > 1 && ["right", "left"][place], targets.get(image));
    const panes = groups.map((group) => group.map(pane));
    const slot = (each) => each?.element ?? html("div");
    this.element.replaceChildren(
      ...panes.map((group) => html("div", { class: "group" }, ...group.map(slot))),
    );
    this.groups = groups;
    this.panes = panes.flat().filter(Boolean);
    this.active = this.paneOf(this.active?.image) ?? this.panes[0];
    changed();
  }

  /** The panes whose pictures can be seen. */
  get showing() {
    return this.panes.filter((pane) => pane.picture);
  }

  paneOf(image) {
    return this.panes.find((pane) => pane.image === image);
  }

  shows(image) {
    return Boolean(this.paneOf(image)?.picture);
  }

  showsOnly(images) {
    const hung = imagesIn(this.groups);
    return hung.length === images.length && images.every((image) => hung.includes(image));
  }

  adjustWindows(widen, raise) {
    for (const { picture } of this.showing) picture.adjustWindow(widen, raise);
  }

  fitWindows() {
    for (const { picture, camera } of this.showing) picture.fitWindow(camera.view);
  }

  reset() {
    for (const pane of this.showing) {
      Object.assign(pane, { isMoved: false, target: undefined });
      pane.picture.resetWindow();
      pane.image.ruler = undefined;
    }
  }

  render({ findings, selected, answers }, tools) {
    this.#layOut();
    for (const pane of this.panes) {
      const own = findings.filter(({ image }) => image === pane.image);
      pane.render({
        answer: answers.of(pane.image.id),
        shapes: pane.picture ? this.#shapes(pane, own, selected, tools) : [],
        isActive: pane === this.active && this.panes.length > 1,
        isInverted: this.isInverted,
      });
    }
  }

  /** Gives every pane one scale, so that the two breasts can be compared by eye. */
  #layOut() {
    const columns = columnsFor(this.groups, this.element.clientWidth, this.element.clientHeight);
    this.element.style.gridTemplateColumns = `repeat(${columns}, minmax(0, 1fr))`;
    for (const pane of this.showing) pane.measure();
    const pxPerMm = Math.min(...this.showing.map((pane) => pane.fittingScale));
    for (const pane of this.showing) if (!pane.isMoved) pane.frame(pxPerMm);
  }

  #shapes(pane, findings, selected, { draft, hasSight }) {
    const shown = this.hasOverlays ? findings.filter(({ key }) => key !== draft?.replaces) : [];
    const others = this.hasOverlays ? pane.image.others.filter((each) => pane.picture.isNear(each)) : [];
    return [
      scaleShape(pane),
      ...others.map((other) => otherShape(pane, other)),
      ...shown.map((finding) => findingShape(pane, finding, finding.key === selected?.key)),
      pane.image.ruler && rulerShape(pane, pane.image.ruler),
      draft?.pane === pane && draftShape(pane, draft.box),
      hasSight && pane === this.active && sightShape(pane),
    ].filter(Boolean);
  }
}
