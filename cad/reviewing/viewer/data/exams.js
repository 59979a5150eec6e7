// Exams with their pictures. Only the last few are held: the open one, and those likely to be next.

import { changed } from "../updates.js";
import { Picture } from "./picture.js";
import { get } from "./server.js";

const MOST_HELD = 4;
const MOST_LOADING = 2; // or a reader who skims the list would wait for every exam passed over
const RESIZED = "Its size has changed since `cad detect` ran, so its detections are not shown.";

export class Exams {
  #held = new Map();
  #loading = new Set();

  /**
   * Returns an exam as `{ images, loaded }`, or nothing if it ceased to be wanted while it waited.
   * Each image gains its `picture`, or else an `error`, before the promise `loaded` is kept.
   */
  async fetch(index, isWanted) {
    while (!this.#held.has(index) && this.#loading.size >= MOST_LOADING) {
      await Promise.race(this.#loading);
      if (!isWanted()) return undefined;
    }
    const exam = this.#held.get(index) ?? this.#load(index);
    this.#held.delete(index);
    this.#held.set(index, exam);
    if (this.#held.size > MOST_HELD) this.#held.delete(this.#held.keys().next().value);
    return exam;
  }

  #load(index) {
    const exam = get(`exams/${index}`).then((images) => ({
      images,
      loaded: Promise.all(images.map(loadPicture)),
    }));
    const done = exam
      .then(async ({ loaded }) => (await loaded).every(Boolean), () => false)
      .then((isWhole) => {
        this.#loading.delete(done);
        if (!isWhole) this.#held.delete(index); // to be tried again
      });
    this.#loading.add(done);
    return exam;
  }
}

async function loadPicture(image) {
  try {
    const picture = await Picture.load(image.id);
    image.picture = picture;
    image.notes.push(...picture.warnings);
    if (image.resultSize && String(image.resultSize) !== String([picture.width, picture.height])) {
      image.findings = image.findings.filter(({ kind }) => kind !== "detection");
      image.notes.unshift(RESIZED);
    }
  } catch (error) {
    image.error = error.message;
  }
  changed();
  return image.picture;
}
