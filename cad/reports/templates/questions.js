const LABELS = ["cluster", "clear", "skip"];
const SCALE_MM = 5;
const CONTRAST_STEP = 2 ** 0.25;
const BUTTON_KEYS = {
  C: "cluster", X: "clear", S: "skip", U: "undo", "Ctrl+Z": "undo", D: "save",
  ArrowLeft: "previous", ArrowRight: "next",
};
const CONTRAST_KEYS = { ArrowUp: 1, ArrowDown: -1 };
const [GIVEN_STORE, SAVED_STORE] = [`cad-answers-1-${DIGEST}`, `cad-saved-1-${DIGEST}`];

let given; // every answer, oldest first, as [region, label]; a region's last one counts
let saved; // how many files were saved, and the marks in the last
recall();
let current = firstOpen(0) ?? 0;
let crop = null; // the current region's pixels, once they are decoded

function recall() {
  [given, saved] = [[], { files: 0, marks: [] }];
  try {
    const stored = JSON.parse(localStorage.getItem(GIVEN_STORE)) ?? [];
    given = stored.filter(([index, label]) => REGIONS[index] && LABELS.includes(label));
    saved = JSON.parse(localStorage.getItem(SAVED_STORE)) ?? saved;
  } catch {
    // Nothing can be recalled; `remember` says so at the first answer.
  }
}

function remember() {
  try {
    localStorage.setItem(GIVEN_STORE, JSON.stringify(given));
    localStorage.setItem(SAVED_STORE, JSON.stringify(saved));
  } catch {
    byId("forgetful").hidden = false;
  }
}

function firstOpen(from) {
  const answers = new Map(given);
  return REGIONS.map((_, step) => (from + step) % REGIONS.length).find((index) => !answers.has(index));
}

function answer(label) {
  // With nothing left open the page stays put, so one key too many changes only what is in view.
  given.push([current, label]);
  remember();
  show(firstOpen(current) ?? current);
}

function undo() {
  const [index] = given.pop();
  remember();
  show(index);
}

function marks() {
  return [...new Map(given)].filter(([, label]) => label !== "skip").sort(([a], [b]) => a - b);
}

function answersCsv() {
  const rows = new Set(["image,spacing_mm,label,x0,y0,x1,y1"]);
  for (const [index, label] of marks()) {
    const { path, statedSpacing, box } = REGIONS[index];
    const image = `"${path.replaceAll('"', '""')}",${statedSpacing ?? ""}`;
    rows.add(`${image},unmarked,,,,`); // or the rest of the image would be taken as clear
    rows.add(`${image},${label},${box.join(",")}`);
  }
  return [...rows].join("\n") + "\n";
}

/** Each save has a name of its own, or the browser would rename it and the command would miss it. */
function savedStem() {
  return saved.files > 1 ? `${ANSWERS_STEM}-${saved.files}` : ANSWERS_STEM;
}

function unsavedAnswers() {
  const [now, then] = [new Map(marks()), new Map(saved.marks)];
  return REGIONS.filter((_, index) => now.get(index) !== then.get(index)).length;
}

function save() {
  saved = { files: saved.files + 1, marks: marks() };
  remember();
  const href = URL.createObjectURL(new Blob([answersCsv()], { type: "text/csv" }));
  html("a", { href, download: `${savedStem()}.csv` }).click();
  showSaving();
}

function show(index) {
  current = index;
  const region = REGIONS[index];
  byId("name").textContent = `${region.name}, at x ${region.box[0]}, y ${region.box[1]}`;
  byId("breast").src = region.breast.url;
  outline("place", region.box, region.breast.box);
  outline("box", region.box, region.crop.box);
  const [left, , right] = region.crop.box;
  byId("scale").style.width = `${(100 * SCALE_MM) / region.spacing / (right - left)}%`;
  showAnswers();

  const picture = new Image();
  picture.onload = () => {
    if (index !== current) return;
    crop = picture;
    paint();
  };
  picture.src = region.crop.url;
}

function showAnswers() {
  const answers = new Map(given);
  const count = (label) => [...answers.values()].filter((each) => each === label).length;
  const left = REGIONS.length - answers.size;
  byId("position").textContent = `Region ${current + 1} of ${REGIONS.length}`;
  byId("tally").textContent =
    `${count("cluster")} cluster, ${count("clear")} no cluster, ${count("skip")} skipped. ` +
    (left ? `${left} to go.` : "All done.");
  byId("progress").value = answers.size;
  for (const label of LABELS) byId(label).ariaPressed = answers.get(current) === label;
  byId("previous").disabled = current === 0;
  byId("next").disabled = current === REGIONS.length - 1;
  byId("undo").disabled = !given.length;
  showSaving();
}

function showSaving() {
  const unsaved = unsavedAnswers();
  const isSaved = saved.files > 0 && !unsaved;
  byId("save").disabled = !marks().length;
  byId("save").classList.toggle("unsaved", unsaved > 0);
  byId("saving").className = unsaved ? "unsaved" : "saved";
  if (unsaved) write("saving", `Not saved yet: ${counted(unsaved, "answer")}.`);
  else write("saving", isSaved ? `Saved as ${savedStem()}.csv.` : "");
  byId("advice").hidden = isSaved;
  byId("afterwards").hidden = !isSaved;
  write("command", COMMAND.replace(ANSWERS_STEM, savedStem()));
}

function outline(id, [x0, y0, x1, y1], [left, top, right, bottom]) {
  const across = (pixels) => `${(100 * pixels) / (right - left)}%`;
  const down = (pixels) => `${(100 * pixels) / (bottom - top)}%`;
  Object.assign(byId(id).style, {
    left: across(x0 - left), top: down(y0 - top), width: across(x1 - x0), height: down(y1 - y0),
  });
}

function paint() {
  if (!crop) return;
  const { naturalWidth: width, naturalHeight: height } = crop;
  const canvas = Object.assign(byId("crop"), { width, height });
  const context = canvas.getContext("2d", { willReadFrequently: true });
  context.drawImage(crop, 0, 0);
  const pixels = context.getImageData(0, 0, width, height);
  const greys = pixels.data;
  // Contrast turns about the tissue's own grey, so that raising it loses neither fat nor gland.
  const tissue = greys.filter((grey, place) => place % 4 === 0 && grey > 0).sort();
  const middle = tissue[tissue.length >> 1] ?? 0;
  const gain = CONTRAST_STEP ** byId("contrast").valueAsNumber;
  const level = middle + byId("brightness").valueAsNumber;
  for (let place = 0; place < greys.length; place += 4) {
    greys.fill(level + gain * (greys[place] - middle), place, place + 3);
  }
  context.putImageData(pixels, 0, 0);
}

function onKey(event) {
  const isArrow = event.key.startsWith("Arrow");
  if (isArrow && event.target.type === "range") return;
  const [button, contrast] = [boundTo(event, BUTTON_KEYS), boundTo(event, CONTRAST_KEYS)];
  if (contrast) {
    byId("contrast").stepUp(contrast);
    paint();
  } else if (button && (isArrow || !event.repeat)) { // a held key would answer regions unseen
    byId(button).click();
  }
  if (button || contrast) event.preventDefault();
}

const once = (act) => (event) => isRepeatedClick(event) ? undefined : act();
ignoreHeldEnter();
for (const label of LABELS) byId(label).onclick = once(() => answer(label));
byId("undo").onclick = undo;
byId("save").onclick = once(save);
byId("previous").onclick = () => show(current - 1);
byId("next").onclick = () => show(current + 1);
for (const slider of [byId("contrast"), byId("brightness")]) {
  slider.oninput = paint;
  slider.onpointerup = () => slider.blur(); // gives the arrow keys back to the page
}
addEventListener("keydown", onKey);
addEventListener("storage", () => { // the same page in another tab
  recall();
  showAnswers();
});
show(current);
