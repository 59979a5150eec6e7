// The work list. Only the rows in view exist, so that an archive scrolls as lightly as a folder.

import { FILTERS, RESULT_FILTERS } from "../data/worklist.js";
import { byId, counted, fill, html, write } from "../shared/dom.js";
import { changed } from "../updates.js";

const ROW_PX = 42;
const SIGNS = { unread: "○", begun: "◐", finished: "✓" };

export class ExamList {
  #worklist;
  #reading;
  #hasResults;
  #drawn = {};

  constructor(worklist, reading, hasResults) {
    [this.#worklist, this.#reading, this.#hasResults] = [worklist, reading, hasResults];
    const filters = { ...FILTERS, ...(hasResults && RESULT_FILTERS) };
    const [search, filter, scroller] = ["search", "filter", "exams"].map(byId);
    filter.append(...Object.keys(filters).map((name) => html("option", {}, name)));
    search.oninput = filter.oninput = () => {
      worklist.narrow(search.value, filters[filter.value]);
      scroller.scrollTop = 0;
      changed();
    };
    let isByMouse = false;
    filter.onpointerdown = () => (isByMouse = true);
    filter.onchange = () => isByMouse && filter.blur(); // or the next F would choose "Finished"
    search.onkeydown = filter.onkeydown = (event) => {
      isByMouse = false;
      if (event.key !== "Enter" && event.key !== "Escape") return;
      event.preventDefault();
      event.target.blur(); // gives the keys back to the pictures
      if (event.key === "Enter" && worklist.listed.length) reading.open(worklist.listed[0].index);
    };
    scroller.style.setProperty("--row-height", `${ROW_PX}px`);
    scroller.onscroll = () => this.#renderRows();
  }

  render() {
    const [{ listed }, { index }] = [this.#worklist, this.#reading];
    if (listed !== this.#drawn.listed) {
      byId("all-rows").style.height = `${listed.length * ROW_PX}px`;
      this.#renderProgress();
    }
    if (index !== this.#drawn.index) reveal(listed.findIndex((exam) => exam.index === index));
    this.#drawn = { listed, index };
    this.#renderRows();
  }

  #renderProgress() {
    const { exams, listed } = this.#worklist;
    const count = (state) => exams.filter((exam) => exam.state === state).length;
    const [finished, begun] = [count("finished"), count("begun")];
    Object.assign(byId("progress"), { max: exams.length, value: finished });
    const parts = [
      `${finished.toLocaleString("en")} of ${counted(exams.length, "exam")} finished`,
      begun && `${begun.toLocaleString("en")} begun`,
      !this.#worklist.isAllListed && "more are being listed…",
      listed.length < exams.length && `${listed.length.toLocaleString("en")} listed`,
    ];
    write("tally", parts.filter(Boolean).join(", "));
  }

  #renderRows() {
    const { scrollTop, clientHeight } = byId("exams");
    const first = Math.floor(scrollTop / ROW_PX);
    const shown = this.#worklist.listed.slice(first, first + Math.ceil(clientHeight / ROW_PX) + 1);
    const rows = shown.map((exam) => this.#row(exam));
    byId("rows").style.translate = `0 ${first * ROW_PX}px`;
    fill(byId("rows"), rows.length ? rows : [html("p", { class: "soft" }, "No exam matches.")]);
  }

  #row({ index, title, detail, names, state, score, clusters, unsearched, disputed }) {
    const attributes = {
      class: "entry",
      "data-command": "openExam",
      "data-value": index,
      "aria-current": index === this.#reading.index,
      tabindex: -1,
      title: names.join("\n"),
    };
    const plain = disputed ? `${disputed.length} disputed` : counted(names.length, "image");
    const size = this.#hasResults ? outcome(names, clusters, unsearched) : plain;
    return html(
      "button",
      attributes,
      html("span", { class: state, role: "img", "aria-label": state }, SIGNS[state]),
      html("b", {}, title),
      html("span", {}, score?.toFixed(2)),
      html("span", { class: "soft" }, detail),
      html("span", { class: "soft" }, size),
    );
  }
}

/** An image with no result must not pass for one in which nothing was found. */
function outcome(names, clusters, unsearched) {
  if (unsearched === names.length) return "not searched";
  const parts = [(clusters || !unsearched) && counted(clusters, "detection"), unsearched && `${unsearched} not searched`];
  return parts.filter(Boolean).join(", ");
}

function reveal(row) {
  if (row < 0) return;
  const scroller = byId("exams");
  const lowest = (row + 2) * ROW_PX - scroller.clientHeight; // the next exam shows too
  scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, lowest), row * ROW_PX);
}
