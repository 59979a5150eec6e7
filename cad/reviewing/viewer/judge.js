// The reader's verdicts, and undoing them. Only an image that is on the screen can be judged.

import { clipped } from "./boxes.js";
import { clustersIn } from "./data/answers.js";
import { keyOf } from "./data/findings.js";
import { tell } from "./panels/message.js";
import { counted } from "./shared/dom.js";
import { findingName, summaryOf, viewName } from "./words.js";

export class Judge {
  #stage;
  #reading;
  #answers;
  /** Steps, oldest first. Each is `{ what, changes, exam, key }`. */
  done = [];
  undone = [];

  constructor(stage, reading, answers) {
    [this.#stage, this.#reading, this.#answers] = [stage, reading, answers];
  }

  /** Labels the chosen finding "cluster" or "clear", and goes on to the next. */
  decide(label) {
    const finding = this.#reading.selected;
    const what = `${label === "cluster" ? "Accepted" : "Rejected"} ${findingName(finding)}.`;
    this.#setBox(finding, { label, box: finding.box }, what);
    this.#reading.visitUndecided();
  }

  draw(image, box) {
    const origin = `drawn ${crypto.randomUUID().slice(0, 8)}`;
    this.#setBox({ image, origin }, { label: "cluster", box }, `Drew a box on ${viewName(image)}.`);
    this.#reading.select(keyOf(image.id, origin));
  }

  reshape(finding, box) {
    this.#setBox(finding, { label: "cluster", box }, `Changed the box of ${findingName(finding)}.`);
  }

  /** Deletes the chosen box. A detection or an annotation stays, and awaits an answer again. */
  remove() {
    const finding = this.#reading.selected;
    const verb = finding.kind === "box" ? "Deleted" : "Withdrew the answer on";
    this.#setBox(finding, undefined, `${verb} ${findingName(finding)}.`);
  }

  /** Calls the active image normal, or takes that back. */
  toggleNormal() {
    const { image } = this.#stage.active;
    if (this.#hasCluster(image)) tell(`${viewName(image)} has a cluster. Reject or delete it first.`);
    else this.#toggleComplete(image);
  }

  /** Says that the active image holds no cluster but those that have a box, or takes that back. */
  toggleFullyAnnotated() {
    const { image } = this.#stage.active;
    const open = this.#reading.findings.find(
      (each) => each.image === image && each.state === "undecided",
    );
    if (open) {
      tell("Accept or reject this finding first.");
      this.#reading.visit(open.key);
    } else {
      this.#toggleComplete(image);
    }
  }

  /** Calls normal every readable image of the exam that has no cluster. */
  callRestNormal() {
    const rest = this.#reading.images.filter(
      (image) => !image.error && !this.#hasCluster(image) && !this.#answers.of(image.id).complete,
    );
    if (!rest.length) {
      tell("No image is left to call normal.");
    } else if (rest.every((image) => this.#stage.shows(image) && !this.#stage.paneOf(image).target)) {
      const changes = rest.map((image) => this.#change(image, { complete: true }));
      this.#commit(`Called ${counted(rest.length, "image")} normal.`, changes);
    } else {
      tell("Look at the whole exam, then say so again.");
      this.#reading.showAll();
    }
  }

  undo() {
    this.#reverse(this.done, this.undone, "Undone");
  }

  redo() {
    this.#reverse(this.undone, this.done, "Redone");
  }

  async #reverse(from, to, word) {
    const step = from.pop();
    const swapped = ({ image, before, after }) => ({ image, before: after, after: before });
    const changes = step.changes.map(swapped);
    to.push({ ...step, changes });
    this.#answers.change(changes);
    tell(`${word}: ${step.what}`);
    if (step.exam !== this.#reading.index) await this.#reading.open(step.exam);
    if (step.key !== this.#reading.selected?.key) this.#reading.visit(step.key);
  }

  #hasCluster(image) {
    return clustersIn(this.#answers.of(image.id)).length > 0;
  }

  #toggleComplete(image) {
    const change = this.#change(image, { complete: !this.#answers.of(image.id).complete });
    this.#commit(`${viewName(image)}: ${summaryOf(change.after)}.`, [change]);
  }

  #setBox({ image, origin }, verdict, what) {
    const before = this.#answers.of(image.id);
    const boxes = { ...before.boxes };
    if (verdict) boxes[origin] = { ...verdict, box: clipped(verdict.box, image.picture) };
    else delete boxes[origin];
    // A first cluster ends "normal", and losing the last does not make an image normal.
    const isSameClaim = this.#hasCluster(image) === clustersIn({ boxes }).length > 0;
    const change = this.#change(image, { boxes, complete: before.complete && isSameClaim });
    this.#commit(what, [change], keyOf(image.id, origin));
  }

  #change(image, fields) {
    const before = this.#answers.of(image.id);
    return { image: image.id, before, after: { ...before, ...fields } };
  }

  #commit(what, changes, key) {
    this.done.push({ what, changes, exam: this.#reading.index, key });
    this.undone = [];
    this.#answers.change(changes);
    tell(what);
  }
}
