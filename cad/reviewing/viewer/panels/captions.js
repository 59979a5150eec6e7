// The words around the pictures: the exam and its views, the active image, and what is saved.

import { byId, counted, fill, html, write } from "../shared/dom.js";
import { summaryOf, viewName } from "../words.js";

export function renderExam({ exam, images, groups }, stage) {
  write("title", [exam.title, exam.detail].filter(Boolean).join(" · "));
  const isCloseUp = stage.panes.some(({ target }) => target);
  const button = (command, name, key, shown) => {
    const isShown = Boolean(shown) && !isCloseUp && stage.showsOnly(shown);
    const attributes = { "data-command": command, "aria-pressed": isShown };
    return html("button", attributes, `${name} `, html("kbd", {}, key));
  };
  const alone = (image, place) => {
    const name = image.laterality || image.view ? viewName(image) : "Image";
    return button(`view${place + 1}`, name, `${place + 1}`, [image]);
  };
  const buttons = [
    button("showAll", "All", "0", images),
    groups.length > 1 && groups[0].length > 1 && button("nextPair", "Pairs", "V"),
    ...(images.length > 1 ? images.map(alone) : []),
  ];
  fill(byId("views"), buttons.filter(Boolean));
}

export function renderImage(pane, answers) {
  const image = pane?.image;
  write("image-title", image ? `${viewName(image)}: ${summaryOf(answers.of(image.id))}` : "Image");
  const lines = image ? [image.name, pane.picture && displayOf(pane), othersIn(image)] : [];
  const line = (text, place) => html("p", place ? {} : { class: "clipped", title: text }, text);
  fill(byId("notes"), lines.filter(Boolean).map(line));
}

function othersIn({ others }) {
  const count = (kind) => others.filter((each) => each.kind === kind).length;
  const kinds = [...new Set(others.map(({ kind }) => kind))].map((kind) => `${count(kind)} ${kind}`);
  return kinds.length && `Other calcium: ${kinds.join(", ")}`;
}

/** Shows every warning about the exam's images in full, each once, after the views that it is of. */
export function renderWarnings(images) {
  const line = (note) => {
    const views = images.filter(({ notes }) => notes.includes(note)).map(viewName);
    const names = views.length > 1 && views.length === images.length ? "All views" : views.join(", ");
    return html("p", {}, html("b", {}, `${names}: `), note);
  };
  fill(byId("warnings"), [...new Set(images.flatMap(({ notes }) => notes))].map(line));
}

function displayOf({ camera, picture }) {
  const [black, white] = picture.window;
  const [zoom, width, level] = [100 * camera.zoom * devicePixelRatio, white - black, (white + black) / 2];
  return `Zoom ${zoom.toFixed(0)}%, window ${width.toFixed(0)}, level ${level.toFixed(0)}`;
}

export function renderSaving(answers, file) {
  const { problem, refusal, unsaved, savedImages, commands } = answers;
  byId("saving").className = problem || refusal ? "unsaved" : unsaved || !savedImages ? "soft" : "saved";
  write("saving", savingState(answers, file));
  write("file", file);
  fill(byId("commands"), commands.map((command) => html("pre", {}, command)));
}

function savingState({ problem, refusal, unsaved, savedImages }, file) {
  if (problem && unsaved) return `Not saved: ${counted(unsaved, "answer")}, kept in this browser. ${problem}`;
  if (problem || refusal) return problem || refusal;
  if (unsaved) return "Saving…";
  if (savedImages) return `Saved: your answers on ${counted(savedImages, "image")} are in ${file}`;
  return `Each answer will be saved at once to ${file}`;
}
