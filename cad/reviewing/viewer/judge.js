// The reader's verdicts, and undoing them. Only what is on the screen can be judged.

import { clipped } from "./boxes.js";
import { clustersIn, ratingIn } from "./data/answers.js";
import { keyOf } from "./data/findings.js";
import { tell } from "./panels/message.js";
import { counted } from "./shared/dom.js";
import { findingName, summaryOf, viewName } from "./words.js";

const isAnnotation = ({ kind }) => kind === "annotation";
const isDamaged = ({ picture }) => picture?.troubles.size > 0;

export class Judge {
  #stage;
  #reading;
  #answers;
  /** By key, the ratings of findings that have no answer yet. They are saved with it. */
  #drafts = new Map();
  /** Steps, oldest first. Each is `{ what, changes, exam, key }`. */
  done = [];
  undone = [];

  constructor(stage, reading, answers) {
    [this.#stage, this.#reading, this.#answers] = [stage, reading, answers];
  }

  /** Labels the chosen finding "cluster" or "clear", and goes on to the next. */
  decide(label) {
    const finding = this.#reading.selected;
    if (!this.#sees(finding)) return;
    const what = `${label === "cluster" ? "Accepted" : "Rejected"} ${findingName(finding)}.`;
    if (!this.#setBox(finding, { label, box: finding.box, ...this.ratingOf(finding) }, what)) return;
    this.#drafts.delete(finding.key);
    this.#reading.visitUndecided();
  }

  draw(image, box) {
    const origin = `drawn ${crypto.randomUUID().slice(0, 8)}`;
    this.#setBox({ image, origin, slice: image.picture.shown?.number }, { label: "cluster", box }, `Drew a box on ${viewName(image)}.`);
    this.#reading.select(keyOf(image.id, origin));
  }

  /** A box that is dragged is in view, if only by a corner. */
  reshape(finding, box, { isDragged } = {}) {
    if (!isDragged && !this.#sees(finding)) return;
    const verdict = { label: "cluster", box, ...this.ratingOf(finding) };
    this.#setBox(finding, verdict, `Changed the box of ${findingName(finding)}.`);
  }

  /** Deletes the chosen box. A detection or an annotation stays, and awaits an answer again. */
  remove() {
    const finding = this.#reading.selected;
    if (!this.#sees(finding)) return;
    const verb = finding.kind === "box" ? "Deleted" : "Withdrew the answer on";
    this.#setBox(finding, undefined, `${verb} ${findingName(finding)}.`);
  }

  ratingOf({ image, origin, key }) {
    return ratingIn(this.#answers.of(image.id).boxes[origin] ?? this.#drafts.get(key));
  }

  rate(finding, rating) {
    const said = this.#answers.of(finding.image.id).boxes[finding.origin];
    if (said) {
      const verdict = { label: said.label, box: said.box, ...rating };
      this.#setBox(finding, verdict, `Rated ${findingName(finding)}.`);
    } else {
      this.#drafts.set(finding.key, rating);
      tell("Now accept or reject it, which saves the rating too.");
    }
  }

  ratingOfExam(images) {
    return ratingIn(images.map(({ id }) => this.#answers.of(id).exam).find(Boolean));
  }

  rateExam(images, rating) {
    const exam = Object.keys(rating).length ? rating : undefined;
    const shown = images.filter((image) => image.picture);
    this.#commit("Rated the exam.", shown.map((image) => this.#change(image, { exam })));
  }

  /** Calls the active image normal, or takes that back. */
  toggleNormal() {
    const { image } = this.#stage.active;
    if (this.#hasCluster(image)) tell(`${viewName(image)} has a cluster. Reject or delete it first.`);
    else if (!this.#asksAbout([image], isAnnotation)) this.#toggleComplete(image);
  }

  /** Says that the active image holds no cluster but those that have a box, or takes that back. */
  toggleFullyAnnotated() {
    const { image } = this.#stage.active;
    if (!this.#asksAbout([image])) this.#toggleComplete(image);
  }

  /** Calls normal every readable image of the exam that has no cluster. */
  callRestNormal() {
    const rest = this.#reading.images.filter(
      (image) => !image.error && !isDamaged(image) && !this.#hasCluster(image) && !this.#answers.of(image.id).complete,
    );
    const positive = rest.find((image) => image.positive);
    if (this.#asksAbout(rest, isAnnotation)) return;
    if (!rest.length) {
      tell("No image is left to call normal.");
    } else if (positive) {
      tell(`The data set says that ${viewName(positive)} holds a cluster. Answer that image by itself.`);
      this.#reading.showAll();
      this.#reading.activate(positive);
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
    if (this.#isFull()) return;
    const step = from.pop();
    const swapped = (change) => ({ ...change, before: change.after, after: change.before });
    const changes = step.changes.map(swapped);
    to.push({ ...step, changes });
    this.#answers.change(changes);
    tell(`${word}: ${step.what}`);
    if (step.exam !== this.#reading.exam.id) await this.#reading.openById(step.exam);
    if (step.key !== this.#reading.selected?.key) this.#reading.visit(step.key);
  }

  /** Tells whether a finding is in view. If it is not, it is brought there in place of an answer. */
  #sees(finding) {
    const pane = this.#stage.paneOf(finding.image);
    const isPointedOut = this.#stage.hasOverlays || String(pane?.target) === String(finding.box);
    if (pane?.shows(finding.box) && pane.picture.isNear(finding) && isPointedOut) return true;
    this.#stage.hasOverlays = true;
    this.#reading.visit(finding.key);
    tell(`${findingName(finding)} was out of view, so nothing was changed. Here it is.`);
    return false;
  }

  /** Shows a finding that must be answered before these images are finished, if they have one. */
  #asksAbout(images, matters = () => true) {
    const unfinished = images.filter(({ id }) => !this.#answers.of(id).complete);
    const open = this.#reading.findings.find(
      (each) => unfinished.includes(each.image) && each.state === "undecided" && matters(each),
    );
    if (open) {
      tell("Accept or reject this finding first.");
      this.#reading.visit(open.key);
    }
    return Boolean(open);
  }

  #isFull() {
    const { isFull } = this.#answers;
    if (isFull) tell("This browser can keep no more unsaved answers. See the bottom line.");
    return isFull;
  }

  #hasCluster(image) {
    return clustersIn(this.#answers.of(image.id)).length > 0;
  }

  #toggleComplete(image) {
    const change = this.#change(image, { complete: !this.#answers.of(image.id).complete });
    if (change.after.complete && isDamaged(image)) {
      const [slice] = image.picture.troubles.keys();
      tell(`${viewName(image)} cannot be finished, since its slice ${slice} cannot be read.`);
    } else {
      this.#commit(`${viewName(image)}: ${summaryOf(change.after)}.`, [change]);
    }
  }

  #setBox({ image, origin, slice }, verdict, what) {
    const before = this.#answers.of(image.id);
    const boxes = { ...before.boxes };
    if (verdict) boxes[origin] = { ...verdict, box: clipped(verdict.box, image.picture), ...(slice && { slice }) };
    else delete boxes[origin];
    // A first cluster ends "normal", and losing the last does not make an image normal.
    const isSameClaim = this.#hasCluster(image) === clustersIn({ boxes }).length > 0;
    const change = this.#change(image, { boxes, complete: before.complete && isSameClaim });
    return this.#commit(what, [change], keyOf(image.id, origin));
  }

  #change(image, fields) {
    const before = this.#answers.of(image.id);
    return { image: image.id, fileId: image.picture?.fileId, before, after: { ...before, ...fields } };
  }

  #commit(what, changes, key) {
    if (this.#isFull()) return false;
    this.done.push({ what, changes, exam: this.#reading.exam.id, key });
    this.undone = [];
    this.#answers.change(changes);
    tell(what);
    return true;
  }
}
