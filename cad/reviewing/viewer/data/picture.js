// An image's pixels at full depth: all of it coarsely, and the part in view as finely as is needed.

import { clamp, clipped, encloses, grown, sizeOf } from "../boxes.js";
import { changed } from "../updates.js";
import { Refusal, get, getPixels } from "./server.js";

const OVERVIEW_PX = 1100; // on its longer side, at most
const SPARE = 0.2; // fetched beyond each side of the view, as a share of it, for a short pan
const SAMPLES = 200; // across and down, from which to set a window
const NEAR_MM = 3; // in depth: a finding this near to the slice on the screen can be seen in it

/** A part of an image. Each value is the mean of `step` by `step` stored pixels. */
class Patch {
  #canvas = document.createElement("canvas");
  #painted = "";

  static async load(image, [x0, y0, right, bottom], step, slice) {
    const whole = (length) => Math.max(Math.floor(length / step), 1);
    const [columns, rows] = [whole(right - x0), whole(bottom - y0)];
    const [x1, y1] = [x0 + columns * step, y0 + rows * step];
    const query = new URLSearchParams({ x0, y0, x1, y1, step, ...(slice && { slice }) });
    const values = await getPixels(`images/${image}/pixels?${query}`);
    return Object.assign(new Patch(), { box: [x0, y0, x1, y1], step, columns, rows, values, slice });
  }

  /** Returns the patch in greys. `black` may be above `white`, which gives a negative. */
  greys(black, white) {
    if (this.#painted === `${black} ${white}`) return this.#canvas;
    this.#painted = `${black} ${white}`;
    const { values, columns, rows } = this;
    const greys = new ImageData(columns, rows);
    const pixels = new Uint32Array(greys.data.buffer);
    const gain = 255 / (white - black);
    for (let place = 0; place < values.length; place++) {
      const grey = Math.round(clamp((values[place] - black) * gain, 0, 255));
      pixels[place] = 0xff000000 | (grey * 0x010101);
    }
    Object.assign(this.#canvas, { width: columns, height: rows });
    this.#canvas.getContext("2d").putImageData(greys, 0, 0);
    return this.#canvas;
  }

  valueAt(x, y) {
    const column = clamp(Math.floor((x - this.box[0]) / this.step), 0, this.columns - 1);
    const row = clamp(Math.floor((y - this.box[1]) / this.step), 0, this.rows - 1);
    return this.values[row * this.columns + column];
  }

  covers(box) {
    return encloses(grown(this.box, this.step), box);
  }
}

/** Has the server's facts about an image too: its size, spacing, breast, wall and warnings.
 * A volume has `slices`, in order of depth. */
export class Picture {
  #id;
  #isFetching = false;
  #refused; // the slice that just failed, which is asked for again only after another
  /** By a slice's number, why it cannot be read. */
  troubles = new Map();
  /** The overview, then any finer part. */
  patches = [];
  /** The values that are shown as black and as white. */
  window;

  static async load(id) {
    const picture = Object.assign(new Picture(), await get(`images/${id}`));
    const { width, height } = picture;
    const step = Math.min(Math.ceil(Math.max(width, height) / OVERVIEW_PX), width, height);
    picture.#id = id;
    picture.patches = [await Patch.load(id, [0, 0, width, height], step, picture.middle?.number)];
    picture.resetWindow();
    return picture;
  }

  get middle() {
    return this.slices[Math.floor(this.slices.length / 2)];
  }

  /** The slice that is on the screen, which may not yet be the one that is wanted. */
  get shown() {
    return this.#numbered(this.patches[0].slice);
  }

  /** The side of the pixels on the screen. In a volume it can change with the depth. */
  get shownSpacingMm() {
    return this.shown?.spacingMm ?? this.spacingMm;
  }

  /** Returns the number of the slice so many steps deeper than another, or than the one shown. */
  beside(number, steps) {
    const place = this.slices.indexOf(this.#numbered(number) ?? this.shown);
    return this.slices[clamp(place + steps, 0, this.slices.length - 1)].number;
  }

  /** Tells whether something can be seen in a slice. What has no slice is in all of them. */
  isNear({ slice, sliceRange }, number = this.shown?.number) {
    const at = this.#numbered(number);
    const depths = (sliceRange ?? [slice]).map((each) => this.#numbered(each)?.depthMm);
    if (!at || depths.includes(undefined)) return true;
    return Math.min(...depths) - NEAR_MM <= at.depthMm && at.depthMm <= Math.max(...depths) + NEAR_MM;
  }

  #numbered(number) {
    return this.slices.find((each) => each.number === number);
  }

  /** Tells whether a part of a slice is held at this step or finer, and fetches it if not. */
  ensure(view, step, wanted) {
    const box = clipped(view, this);
    const { number } = this.#numbered(wanted) ?? this.shown ?? {};
    if (number !== this.#refused) this.#refused = undefined;
    const isHeld = (patch) => patch.slice === number && patch.step <= step && patch.covers(box);
    if (this.patches.some(isHeld)) return true;
    if (!this.#isFetching && !this.#refused) this.#fetch(grown(box, SPARE * Math.max(...sizeOf(box), 5 * step)), step, number);
    return false;
  }

  /** Another slice replaces both patches at once, so that two depths never share the screen. */
  async #fetch(box, step, slice) {
    const [overview] = this.patches;
    const isNew = overview.slice !== slice;
    const load = (part, size) => Patch.load(this.#id, clipped(part, this), size, slice);
    this.#isFetching = true;
    const patches = await Promise.all([
      isNew ? load(overview.box, overview.step) : overview,
      ...(isNew && overview.step <= step ? [] : [load(box, step)]),
    ]).catch((error) => this.#note(error, slice));
    this.#isFetching = false;
    if (!patches) return; // the pane still says that detail is missing, and its next move asks again
    this.patches = patches;
    this.troubles.delete(slice);
    changed();
  }

  #note(error, slice) {
    if (!slice || !(error instanceof Refusal)) return;
    this.#refused = slice;
    this.troubles.set(slice, error.message);
    changed();
  }

  resetWindow() {
    this.window = this.firstWindow;
  }

  /** Multiplies the window's width by `widen`, and raises its level by `raise` widths. */
  adjustWindow(widen, raise) {
    const [black, white] = this.window;
    const level = clamp((black + white) / 2 + raise * (white - black), 0, 2 ** 16);
    const width = clamp((white - black) * widen, 2, 2 ** 17);
    this.window = [level - width / 2, level + width / 2];
  }

  /** Spends every grey on the tissue in a part of the image. */
  fitWindow(view) {
    const box = clipped(view, this);
    const patch = this.patches.findLast((each) => each.covers(box));
    const [width, height] = sizeOf(box);
    const values = Uint16Array.from({ length: SAMPLES ** 2 }, (_, place) =>
      patch.valueAt(
        box[0] + (width * (place % SAMPLES)) / SAMPLES,
        box[1] + (height * place) / SAMPLES ** 2,
      ),
    );
    const tissue = values.filter((value) => value > this.firstWindow[0]).sort();
    if (!tissue.length) return;
    const [dark, bright] = [0.02, 0.999].map((share) => tissue[Math.floor(share * tissue.length)]);
    this.window = [dark, bright + Math.max(0.2 * (bright - dark), 2)]; // with room for calcium
  }
}
