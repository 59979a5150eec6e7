// A BI-RADS category and a confidence, for the chosen finding and for the whole exam.

import { ratingIn } from "../data/answers.js";
import { byId, html } from "../shared/dom.js";
import { boundTo } from "../shared/input.js";
import { changed } from "../updates.js";
import { tell } from "./message.js";

const BIRADS = ["", "0", "1", "2", "3", "4", "4A", "4B", "4C", "5", "6"];
const MOST_CONFIDENT = 100;
// The category that each key types. Left to the browser, 4 would step from 4A on to 4B.
const TYPED = { Backspace: "", Delete: "" };
for (const category of BIRADS.slice(1)) {
  TYPED[category.at(-1)] = TYPED[`Shift+${category.at(-1)}`] = category;
}

/** The two fields. What is typed in them is about what they showed when the typing began. */
class Fields {
  #group;
  #birads;
  #confidence;
  #subject;

  constructor(id, ratingOf, rate) {
    this.ratingOf = ratingOf;
    this.#group = byId(id);
    [this.#birads, this.#confidence] = this.#group.elements;
    this.#birads.append(...BIRADS.map((value) => html("option", { value }, value || "–")));
    let isByMouse = false;
    const save = (fields) => rate(this.#subject, ratingIn({ ...ratingOf(this.#subject), ...fields }));
    this.#birads.onpointerdown = () => (isByMouse = true);
    this.#birads.onchange = () => {
      save({ birads: this.#birads.value });
      if (isByMouse) this.#birads.blur(); // gives the keys back to the pictures
    };
    this.#birads.onkeydown = (event) => {
      const category = boundTo(event, TYPED);
      if (category === undefined) return;
      event.preventDefault();
      const isStrayLetter = category.length > 1 && !this.#birads.value.startsWith("4");
      if (isStrayLetter || category === this.#birads.value) return;
      this.#birads.value = category;
      save({ birads: category });
    };
    this.#confidence.onchange = () => {
      const text = this.#confidence.value.replace("%", "").replace(",", ".").trim();
      const confidence = text ? Number(text) : undefined;
      if (!text || (confidence >= 0 && confidence <= MOST_CONFIDENT)) save({ confidence });
      else tell(`That was not saved. Give a confidence from 0 to ${MOST_CONFIDENT}.`);
    };
    this.#group.addEventListener("focusout", () => setTimeout(changed));
    this.#group.onkeydown = (event) => {
      isByMouse = false;
      if (event.key !== "Enter" && event.key !== "Escape") return;
      event.preventDefault();
      if (event.key === "Enter" && event.target === this.#birads) this.#confidence.select();
      else event.target.blur();
    };
  }

  focus() {
    this.#birads.focus();
  }

  render(subject) {
    if (this.#group.contains(document.activeElement)) return;
    this.#subject = subject;
    this.#group.disabled = !subject;
    const { birads = "", confidence = "" } = subject ? this.ratingOf(subject) : {};
    [this.#birads.value, this.#confidence.value] = [birads, confidence];
  }
}

export class Ratings {
  #stage;
  #reading;

  constructor(stage, reading, judge) {
    [this.#stage, this.#reading] = [stage, reading];
    this.finding = new Fields("finding-rating", judge.ratingOf.bind(judge), judge.rate.bind(judge));
    this.exam = new Fields("exam-rating", judge.ratingOfExam.bind(judge), judge.rateExam.bind(judge));
  }

  render() {
    this.finding.render(this.#stage.active?.picture && this.#reading.selected);
    this.exam.render(this.#stage.showing.length && this.#reading.images);
  }
}
