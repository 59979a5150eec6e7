// What the reader has said of each image, kept in step with the marks file.
//
// An answer is `{ complete, boxes }`, and `boxes` holds `{ label, box }` under each origin.
// A change is `{ image, before, after }`, so that the server can join it to another tab's.

import { changed } from "../updates.js";
import { Outbox } from "./outbox.js";
import { Refusal, get, post } from "./server.js";

const POLL_MS = 1500; // how soon another tab's answers, or a stopped server, are noticed
const NOTHING = { complete: false, boxes: {} };

export const clustersIn = (answer) =>
  Object.values(answer.boxes).filter(({ label }) => label === "cluster");

export const isBlank = (answer) => !answer.complete && !Object.keys(answer.boxes).length;

export class Answers {
  #saved = new Map();
  #revision = -1;
  #outbox;
  #onRefusal;
  #isBusy = false;
  /** Rises whenever any answer changes. */
  version = 0;
  /** Why the server cannot save just now, or nothing. */
  problem = "";
  /** The commands that can use the marks file. */
  commands = [];

  constructor(review, onRefusal) {
    this.#outbox = new Outbox(review);
    this.#onRefusal = onRefusal;
  }

  async start() {
    await this.#sync();
    setInterval(() => this.#sync(), POLL_MS);
    addEventListener("beforeunload", (event) => {
      if (this.unsaved && this.problem) event.preventDefault();
    });
  }

  get unsaved() {
    return this.#outbox.waiting.length;
  }

  get savedImages() {
    return this.#saved.size;
  }

  of(image) {
    return this.#outbox.latest(image) ?? this.#saved.get(image) ?? NOTHING;
  }

  /** Makes changes at once on the page, and saves all of them or none. */
  change(changes) {
    this.#outbox.add(changes);
    this.#noteChange();
    this.#sync();
  }

  async #sync() {
    if (this.#isBusy) return;
    this.#isBusy = true;
    const earlier = this.problem;
    try {
      if (!this.unsaved) this.#take(await get(`answers?known=${this.#revision}`));
      while (this.unsaved) await this.#sendOldest();
      this.problem = "";
    } catch (error) {
      this.problem = error.message;
    }
    this.#isBusy = false;
    if (this.problem !== earlier) changed();
  }

  async #sendOldest() {
    const [{ changes }] = this.#outbox.waiting;
    try {
      this.#take(await post("answers", { known: this.#revision, changes }));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.#onRefusal(`That answer was not saved. ${error.message}`);
    }
    this.#outbox.dropOldest();
    this.#noteChange();
  }

  /** Takes a reply, which has no news, or that of the images in `only`, or every answer. */
  #take({ revision, answers, only, commands }) {
    if (!answers) return;
    if (only) for (const image of only) this.#saved.delete(image);
    else this.#saved.clear();
    for (const [image, answer] of Object.entries(answers)) this.#saved.set(Number(image), answer);
    this.#revision = revision;
    this.commands = commands;
    this.#noteChange();
  }

  #noteChange() {
    this.version += 1;
    changed();
  }
}
