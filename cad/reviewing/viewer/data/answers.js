// What the reader has said of each image, kept in step with the marks file.
//
// An answer is `{ complete, boxes, exam }`. `boxes` holds `{ label, box }` under each origin, with
// any rating, and `exam` is the rating of the whole exam. A rating is `{ birads, confidence }`.
// A change is `{ image, before, after }`, so that the server can join it to another tab's.

import { changed } from "../updates.js";
import { Outbox } from "./outbox.js";
import { Refusal, Silence, get, post } from "./server.js";

const POLL_MS = 1500; // how soon another tab's answers, or a stopped server, are noticed
const NOTHING = { complete: false, boxes: {} };
const UNLISTED = "Its image is not in this list. It is saved when a review lists that image again.";

export const clustersIn = (answer) =>
  Object.values(answer.boxes).filter(({ label }) => label === "cluster");

export const isBlank = (answer) => !answer.complete && !answer.exam && !Object.keys(answer.boxes).length;

/** Returns the parts of a rating that are given. */
export const ratingIn = ({ birads, confidence } = {}) => ({
  ...(birads && { birads }),
  ...(confidence !== undefined && { confidence }),
});

export class Answers {
  #saved = new Map();
  #revision = -1;
  #outbox;
  #clock;
  #onRefusal;
  #isBusy = false;
  #isDue = false;
  #isAllListed;
  #keys = new Map();
  #ids = new Map();
  /** Rises whenever any answer changes. */
  version = 0;
  /** Why the server cannot save just now, or nothing. */
  problem = "";
  /** Why an answer will never be saved. It stands until the next one is given. */
  refusal = "";
  /** The commands that can use the marks file. */
  commands = [];
  /** Is given the whole list, if the page began with a part of it. */
  onListing;

  constructor(listing, clock, onRefusal) {
    this.#outbox = new Outbox(listing.review);
    [this.#clock, this.#onRefusal] = [clock, onRefusal];
    this.#takeListing(listing);
  }

  async start() {
    await this.#sync(0);
    setInterval(() => this.#sync(POLL_MS), POLL_MS);
    addEventListener("beforeunload", (event) => {
      if (this.unsaved && this.problem) event.preventDefault();
    });
  }

  get unsaved() {
    return this.#outbox.waiting.filter(({ changes }) => changes.length).length;
  }

  get isFull() {
    return Boolean(this.problem) && this.#outbox.isFull;
  }

  get savedImages() {
    return this.#saved.size;
  }

  of(image) {
    return this.#outbox.latest(this.#keys.get(image)) ?? this.#saved.get(image) ?? NOTHING;
  }

  /** Makes changes at once on the page, and saves all of them or none, with the time that they took. */
  change(changes) {
    if (this.isFull) return;
    this.#outbox.add(renamed({ changes, times: this.#clock.take() }, this.#keys));
    if (changes.length) {
      this.refusal = "";
      this.#noteChange();
    }
    this.#sync();
  }

  /** Sends what is waiting. Given an age, it first asks for news, and for steps left that long ago. */
  async #sync(leastAgeMs) {
    this.#isDue = this.#isBusy && (this.#isDue || leastAgeMs === undefined);
    if (this.#isBusy) return;
    this.#isBusy = true;
    const earlier = this.problem;
    try {
      const problem = leastAgeMs === undefined ? "" : await this.#poll(leastAgeMs);
      this.problem = (await this.#sendAll()) || problem;
    } catch (error) {
      this.problem = error.message;
      for (const step of this.#outbox.waiting) step.isLate = true;
    }
    this.#isBusy = false;
    if (this.problem !== earlier) changed();
    if (this.#isDue) this.#sync();
  }

  async #poll(leastAgeMs) {
    if (await this.#outbox.adopt(leastAgeMs)) this.#noteChange();
    const reply = await get(`answers?known=${this.#revision}`);
    this.#take(reply);
    if (reply.isAllListed && !this.#isAllListed && this.onListing) {
      const listing = await get("worklist");
      this.#takeListing(listing);
      this.onListing(listing);
      this.#noteChange();
    }
    return reply.problem ?? "";
  }

  /** Returns why any step still waits. One that does holds back only later ones about its images. */
  async #sendAll() {
    const held = new Set();
    let problem = "";
    for (const step of [...this.#outbox.waiting]) {
      const keys = [...step.changes, ...step.times].map(({ image }) => image);
      const isListed = keys.every((key) => this.#ids.has(key));
      const isNext = isListed && !step.changes.some(({ image }) => held.has(image));
      const failure = isNext ? await this.#send(step) : "";
      if (isNext && !failure) continue;
      step.isLate = true;
      for (const { image } of step.changes) held.add(image);
      problem ||= failure || (!isListed && this.#isAllListed && step.changes.length ? UNLISTED : "");
    }
    return problem;
  }

  /** Returns why a step must be sent again, or nothing if it is done with. */
  async #send(step) {
    try {
      const sent = { ...renamed(step, this.#ids), known: this.#revision };
      this.#take(await post("answers", sent, !step.changes.length));
    } catch (error) {
      if (error instanceof Silence) throw error;
      if (!(error instanceof Refusal)) return error.message;
      this.refusal = `An answer was not saved. ${error.message}`;
      this.#onRefusal(this.refusal);
    }
    this.#outbox.drop(step);
    this.#noteChange();
    return "";
  }

  #takeListing({ exams, isAllListed }) {
    this.#isAllListed = isAllListed;
    for (const { images, keys } of exams) {
      images.forEach((id, place) => {
        this.#keys.set(id, keys[place]);
        this.#ids.set(keys[place], id);
      });
    }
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

/** Returns a step with its images under their other names: keys for ids, or ids for keys. */
function renamed(step, names) {
  const rename = (each) => ({ ...each, image: names.get(each.image) });
  return { ...step, changes: step.changes.map(rename), times: step.times.map(rename) };
}
