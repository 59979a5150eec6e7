// The time that the reader spends on each exam.
//
// It is added up from one sign of the reader to the next. A long silence means that she was away,
// and none of it counts. Nor does the time in which the tab is hidden, or the pictures are loading.

const AWAY_MS = 60_000;
const SIGNS_OF_LIFE = ["pointermove", "pointerdown", "wheel", "keydown"];

export class Clock {
  #onStop;
  #image;
  #since;
  #spentMs = 0;

  /** `onStop` is called when there is time to `take`, and no answer may come to take it along. */
  constructor(onStop) {
    this.#onStop = onStop;
    for (const type of SIGNS_OF_LIFE) {
      addEventListener(type, () => this.#count(), { capture: true, passive: true });
    }
    document.addEventListener("visibilitychange", () => (document.hidden ? this.#stop() : this.#count()));
    addEventListener("pagehide", () => this.#stop());
  }

  /** Counts for the exam of this image from now on, or for none. */
  watch(image) {
    if (image === this.#image) return;
    this.#stop();
    this.#image = image;
    this.#count();
  }

  /** Returns the time that has not been taken yet, as a list of `{ image, seconds }`. */
  take() {
    const seconds = Math.round(this.#spentMs) / 1000;
    this.#spentMs = 0;
    return seconds ? [{ image: this.#image, seconds }] : [];
  }

  #count() {
    const now = performance.now();
    if (now - this.#since <= AWAY_MS) this.#spentMs += now - this.#since;
    this.#since = document.hidden || this.#image === undefined ? undefined : now;
  }

  #stop() {
    this.#count();
    this.#since = undefined;
    if (this.#spentMs >= 1) this.#onStop();
    this.#spentMs = 0;
  }
}
