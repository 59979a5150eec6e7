// Changes that the server has not yet confirmed. The browser keeps them until it has, so they
// outlive a reload, and are sent when a stopped server is started again.

export class Outbox {
  #prefix;
  #count = 0;
  /** Oldest first, each as `{ key, changes }`. */
  waiting = [];

  /** `review` names the marks file and the list of images, to which alone the changes apply. */
  constructor(review) {
    this.#prefix = `cad-unsaved-${review}-`;
    withStorage((storage) => {
      const keys = Object.keys(storage).filter((key) => key.startsWith(this.#prefix));
      this.waiting = keys.sort().map((key) => ({ key, changes: JSON.parse(storage[key]) }));
    });
  }

  add(changes) {
    const key = `${this.#prefix}${Date.now()}-${String(this.#count++).padStart(9, "0")}`;
    this.waiting.push({ key, changes });
    withStorage((storage) => storage.setItem(key, JSON.stringify(changes)));
  }

  dropOldest() {
    const { key } = this.waiting.shift();
    withStorage((storage) => storage.removeItem(key));
  }

  /** Returns the latest answer about an image that is still waiting, if any is. */
  latest(image) {
    const changes = this.waiting.flatMap((each) => each.changes);
    return changes.findLast((change) => change.image === image)?.after;
  }
}

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    // Storage is off or full. The page still says what is unsaved, and asks before it closes.
  }
}
