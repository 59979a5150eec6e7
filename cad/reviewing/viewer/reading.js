// Where the reader is: which exam is open, how it hangs, and which finding is chosen.

import { Exams } from "./data/exams.js";
import { findingsOf } from "./data/findings.js";
import { tell } from "./panels/message.js";
import { hangingOf, imagesIn } from "./stage/hanging.js";
import { changed } from "./updates.js";

export class Reading {
  #exams = new Exams();
  #stage;
  #worklist;
  #selectedKey;
  /** The last finding that was chosen, from which the next one is counted. */
  #placeKey;
  /** The open exam's entry in the work list. */
  exam;
  /** The open exam's whole hanging. */
  groups = [];

  constructor(stage, worklist, answers) {
    [this.#stage, this.#worklist, this.answers] = [stage, worklist, answers];
  }

  get index() {
    return this.exam.index;
  }

  get images() {
    return imagesIn(this.groups);
  }

  get findings() {
    return findingsOf(this.images, this.answers);
  }

  /** The chosen finding. It is always in the active pane, so nothing unseen can be answered. */
  get selected() {
    const finding = this.findings.find(({ key }) => key === this.#selectedKey);
    return finding?.image === this.#stage.active?.image ? finding : undefined;
  }

  /** Opens an exam. The last one leaves the screen at once, lest it pass for this one. */
  async open(index) {
    this.exam = this.#worklist.exams[index];
    this.groups = [];
    this.#finishFindings();
    const { id, keys } = this.exam;
    history.replaceState(null, "", `#${keys[0]}`); // so that a reload comes back here
    const isOpen = () => this.exam.id === id;
    const exam = await this.#exams.fetch(id, isOpen).catch((error) => tell(error.message));
    if (!exam || !isOpen()) return;
    this.groups = hangingOf(exam.images);
    this.showAll();
    exam.loaded.then(() => this.#fetchAhead(isOpen));
  }

  async openById(id) {
    const exam = this.#worklist.exams.find((each) => each.id === id);
    if (exam) await this.open(exam.index);
  }

  /** Stays on the open exam when the work list has grown. */
  findPlaceAgain() {
    const exam = this.#worklist.exams.find(({ images }) => images.includes(this.exam.images[0]));
    if (exam?.id === this.exam.id) this.exam = exam;
    else this.open(exam?.index ?? 0);
  }

  async #fetchAhead(isStillHere) {
    const likely = [this.#worklist.nextUnread(this.index), this.#worklist.beside(this.index, 1)];
    for (const { id } of likely.map((index) => this.#worklist.exams[index]).filter(Boolean)) {
      if (!isStillHere()) return;
      // A failure is told when that exam is opened.
      await this.#exams.fetch(id, isStillHere).then((exam) => exam?.loaded, () => {});
    }
  }

  openBeside(step) {
    const index = this.#worklist.beside(this.index, step);
    if (index === undefined) tell(`This is the ${step > 0 ? "end" : "start"} of the list.`);
    else this.open(index);
  }

  openNextUnread() {
    const index = this.#worklist.nextUnread(this.index);
    if (index !== undefined) this.open(index);
    else if (this.#worklist.isAllListed) tell("No other exam in the list is left to read.");
    else tell("The other exams are still being listed.");
  }

  showAll() {
    this.#selectedKey = undefined;
    this.#stage.hang(this.groups);
  }

  /** Shows one image alone, or the whole exam if it is alone already. */
  showAlone(image) {
    const isWholeBreast = !this.#stage.active?.target;
    if (this.#stage.showsOnly([image]) && isWholeBreast) this.showAll();
    else this.#stage.hang([[image]]);
  }

  /** Shows the next pair of right and left, and after the last the whole exam. */
  showNextPair() {
    const shown = this.groups.findIndex((group) => this.#stage.showsOnly(imagesIn([group])));
    const next = this.groups[shown + 1];
    if (next) this.#stage.hang([next]);
    else this.showAll();
  }

  activate(image) {
    if (!this.#stage.paneOf(image)) this.#stage.hang([[image]]);
    this.#stage.active = this.#stage.paneOf(image);
    changed();
  }

  activateBeside(step) {
    const among = this.#stage.panes.length > 1 ? imagesIn(this.#stage.groups) : this.images;
    this.activate(among.at((among.indexOf(this.#stage.active.image) + step) % among.length));
  }

  select(key) {
    this.#selectedKey = this.#placeKey = key;
    changed();
  }

  /** Shows a finding close up, beside its partner in the other view. */
  visit(key) {
    const finding = this.findings.find((each) => each.key === key);
    if (!finding) return;
    const both = [finding, finding.partner].filter(Boolean);
    const targets = new Map(both.map(({ image, box }) => [image, box]));
    for (const { image, slice } of both) image.wantedSlice = slice ?? image.wantedSlice;
    const groups = this.images.filter((image) => targets.has(image)).map((image) => [image]);
    this.#stage.hang(groups, targets);
    this.activate(finding.image);
    this.select(key);
  }

  /**
   * Visits the next finding, or the one before. Past either end comes the whole exam. After a look
   * at the whole exam, it returns to the finding that was left without an answer.
   */
  visitBeside(step) {
    const { findings } = this;
    const place = findings.findIndex(({ key }) => key === this.#placeKey);
    const isLeftOpen = !this.#selectedKey && findings[place]?.state === "undecided";
    const next = place < 0 && step < 0 ? findings.at(-1) : findings[isLeftOpen ? place : place + step];
    if (next) this.visit(next.key);
    else this.#finishFindings();
  }

  /** Visits the next finding that awaits an answer. With none, it shows the whole exam. */
  visitUndecided() {
    const { findings } = this;
    const place = findings.findIndex(({ key }) => key === this.#placeKey);
    const next = [...findings.slice(place + 1), ...findings].find(
      ({ state, image }) => state === "undecided" && !image.error,
    );
    if (next) this.visit(next.key);
    else this.#finishFindings();
  }

  #finishFindings() {
    this.#placeKey = undefined;
    this.showAll();
  }
}
