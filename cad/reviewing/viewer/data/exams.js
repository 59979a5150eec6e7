// Exams with their pictures. Only the last few are held: the open one, and those likely to be next.

import { changed } from "../updates.js";
import { Picture } from "./picture.js";
import { get } from "./server.js";

const MOST_HELD = 4;
const MOST_LOADING = 2; // or a reader who skims the list would wait for every exam passed over
const RESIZED = "Its size has changed since `cad detect` ran, so its detections are not shown.";
const SAME_SPACING = 0.002; // a result rounds it

const respaced = (then, now) =>
  `It was searched with pixels of ${Number(then.toPrecision(3))} mm, and lengths are now given for ` +
  `${Number(now.toPrecision(3))} mm. Run \`cad detect\` again with that spacing.`;

export class Exams {
  #held = new Map();
  #loading = new Set();

  /**
   * Returns an exam as `{ images, loaded }`, or nothing if it ceased to be wanted while it waited.
   * Each image gains its `picture`, or else an `error`, before the promise `loaded` is kept.
   */
  async fetch(id, isWanted) {
    while (!this.#held.has(id) && this.#loading.size >= MOST_LOADING) {
      await Promise.race(this.#loading);
      if (!isWanted()) return undefined;
    }
    const exam = this.#held.get(id) ?? this.#load(id);
    this.#held.delete(id);
    this.#held.set(id, exam);
    if (this.#held.size > MOST_HELD) this.#held.delete(this.#held.keys().next().value);
    return exam;
  }

  #load(id) {
    const exam = get(`exams/${id}`).then((images) => ({
      images,
      loaded: Promise.all(images.map(loadPicture)),
    }));
    const done = exam
      .then(async ({ loaded }) => (await loaded).every(Boolean), () => false)
      .then((isWhole) => {
        this.#loading.delete(done);
        if (!isWhole) this.#held.delete(id); // to be tried again
      });
    this.#loading.add(done);
    return exam;
  }
}

/** An annotation on a slice that the volume lacks can still be answered, as one with no depth. */
function dropAbsentSlices({ findings, notes, picture }) {
  for (const finding of findings) {
    if (!finding.slice || picture.slices.some(({ number }) => number === finding.slice)) continue;
    notes.push(`It has no slice ${finding.slice}, so ${finding.kind} ${finding.number} is shown on every slice.`);
    delete finding.slice;
  }
}

async function loadPicture(image) {
  try {
    const picture = await Picture.load(image.id);
    image.picture = picture;
    image.notes.push(...picture.warnings);
    if (image.resultSize && String(image.resultSize) !== String([picture.width, picture.height])) {
      image.findings = image.findings.filter(({ kind }) => kind !== "detection");
      image.others = [];
      image.notes.unshift(RESIZED);
    } else if (Math.abs(image.resultSpacingMm / picture.spacingMm - 1) > SAME_SPACING) {
      image.notes.unshift(respaced(image.resultSpacingMm, picture.spacingMm));
    }
    dropAbsentSlices(image);
  } catch (error) {
    image.error = error.message;
  }
  changed();
  return image.picture;
}
