// The exams to read, how far each has got, and those that the search and the filter let through.

import { matcher } from "../shared/search.js";
import { clustersIn, isBlank } from "./answers.js";

export const FILTERS = {
  "All exams": () => true,
  "Unread": ({ state }) => state === "unread",
  "Begun": ({ state }) => state === "begun",
  "Finished": ({ state }) => state === "finished",
  "With a cluster of yours": ({ hasCluster }) => hasCluster,
};
export const RESULT_FILTERS = {
  "With detections": ({ clusters }) => clusters > 0,
  "Without detections": ({ clusters, unsearched }) => !clusters && !unsearched,
  "Not searched": ({ unsearched }) => unsearched > 0,
};

export class Worklist {
  #answers;
  #exams;
  #version;
  #passes = () => true;
  #listed;
  /** Until this is so, the list holds only the first exams of a large folder. */
  isAllListed;

  constructor(listing, answers) {
    this.#answers = answers;
    this.take(listing);
  }

  take({ exams, isAllListed }) {
    this.#exams = exams.map((exam, index) => ({ ...exam, index }));
    this.#version = undefined;
    this.isAllListed = isAllListed;
  }

  /** Every exam, with its `state`: "unread", "begun", or "finished" once every image is complete. */
  get exams() {
    if (this.#version !== this.#answers.version) {
      this.#version = this.#answers.version;
      this.#listed = undefined;
      for (const exam of this.#exams) {
        const said = exam.images.map((image) => this.#answers.of(image));
        const isSettled = ([image, origin]) => origin in this.#answers.of(image).boxes;
        const isFinished = exam.disputed?.every(isSettled) ?? said.every(({ complete }) => complete);
        exam.state = isFinished ? "finished" : said.every(isBlank) ? "unread" : "begun";
        exam.hasCluster = exam.state !== "unread" && said.some((each) => clustersIn(each).length);
      }
    }
    return this.#exams;
  }

  /** The exams that pass the search and the filter. It is the same array until either changes. */
  get listed() {
    const { exams } = this;
    return (this.#listed ??= exams.filter(this.#passes));
  }

  narrow(text, filter) {
    const matches = matcher(text);
    const isFound = ({ title, detail, names }) => !text || [title, detail, ...names].some(matches);
    this.#passes = (exam) => filter(exam) && isFound(exam);
    this.#listed = undefined;
  }

  /** Returns the listed exam after (1) or before (-1) the one at `index`. */
  beside(index, step) {
    if (step > 0) return this.listed.find((exam) => exam.index > index)?.index;
    return this.listed.findLast((exam) => exam.index < index)?.index;
  }

  /** Returns the next listed exam that is unread, going round; with none, one that was begun. */
  nextUnread(index) {
    const next = (state) => {
      const others = this.listed.filter((exam) => exam.state === state && exam.index !== index);
      return others.find((exam) => exam.index > index) ?? others[0];
    };
    return (next("unread") ?? next("begun"))?.index;
  }
}
