// Steps that the server has not yet confirmed. The browser keeps them until it has, so they outlive
// a reload, and are sent when a stopped server is started again.
//
// They are kept in cookies, the one store that a browser shares between ports. Those have a path
// of their own, so that they go to no other server and with no other request, and the server reads
// them back to the page. A step names its images by keys, which hold when the list changes.
// One that holds only time gets no cookie: a closing page sends it, and never hears that it arrived.

import { getOutside } from "./server.js";

const PREFIX = "cad-unsaved-";
const COOKIE_LETTERS = 3800; // a browser takes 4,096 with the name
const MOST_COOKIES = 100; // with 180 for one host, a browser begins to drop them
const KEPT_S = 400 * 24 * 3600; // as long as a browser allows

export class Outbox {
  #path;
  #tab = crypto.randomUUID().slice(0, 8);
  #count = 0;
  /** The names of the cookies of each step that this page has held, by its id. */
  #cookies = new Map();
  /** Oldest first, each as `{ id, changes, times, isLate }`. */
  waiting = [];

  /** `review` names the marks file with its reader and mode, to which alone the steps apply. */
  constructor(review) {
    this.#path = `/unsaved/${review}`;
  }

  get isFull() {
    return this.waiting.flatMap(({ id }) => this.#cookies.get(id)).length >= MOST_COOKIES;
  }

  add(step) {
    const id = `${Date.now()}-${this.#tab}-${String(this.#count++).padStart(9, "0")}`;
    const text = step.changes.length ? encodeURIComponent(JSON.stringify(step)) : "";
    const parts = text.match(new RegExp(`.{1,${COOKIE_LETTERS}}`, "g")) ?? [];
    const names = parts.map((_, place) => `${PREFIX}${id}.${place}`);
    names.forEach((name, place) => this.#write(name, parts[place], KEPT_S));
    this.#cookies.set(id, names);
    this.waiting.push({ ...step, id });
  }

  drop(step) {
    this.waiting = this.waiting.filter((each) => each !== step);
    for (const name of this.#cookies.get(step.id)) this.#write(name, "", 0);
  }

  /** Takes over the steps that another page left behind, and tells whether there were any. */
  async adopt(leastAgeMs) {
    const cookies = await getOutside(this.#path);
    const ids = new Set(Object.keys(cookies).map((name) => name.slice(PREFIX.length).split(".")[0]));
    const left = [...ids].filter((id) => !this.#cookies.has(id) && Date.now() - parseInt(id) >= leastAgeMs);
    for (const id of left) {
      const names = Object.keys(cookies).filter((name) => name.startsWith(`${PREFIX}${id}.`));
      const text = names.map((_, place) => cookies[`${PREFIX}${id}.${place}`]).join("");
      this.#cookies.set(id, names);
      try {
        this.waiting.push({ ...JSON.parse(decodeURIComponent(text)), id, isLate: true });
      } catch {
        this.drop({ id }); // the browser has lost a part of it
      }
    }
    this.waiting.sort((a, b) => (a.id < b.id ? -1 : 1));
    return left.length > 0;
  }

  /** Returns the latest answer about an image that is still waiting, if any is. */
  latest(key) {
    const changes = this.waiting.flatMap((each) => each.changes);
    return changes.findLast((change) => change.image === key)?.after;
  }

  #write(name, value, seconds) {
    document.cookie = `${name}=${value}; path=${this.#path}; max-age=${seconds}; samesite=strict`;
  }
}
