const LABELS = ["cluster", "clear", "skip"];
const SCALE_MM = 5;
const CONTRAST_STEP = 2 ** 0.25;
const KEYS = {
  c: "cluster", x: "clear", s: "skip", u: "undo", d: "save", arrowleft: "previous", arrowright: "next",
};
const element = (id) => document.getElementById(id);

// Every answer given, oldest first, as [region, label]. A region's last one counts.
let given = recall();
let current = firstOpen(0) ?? 0;
let crop = null; // the current region's pixels, once they are decoded

function recall() {
  try {
    const stored = JSON.parse(localStorage.getItem(STORE)) ?? [];
    return stored.filter(([index, label]) => REGIONS[index] && LABELS.includes(label));
  } catch {
    return [];
  }
}

function remember() {
  try {
    localStorage.setItem(STORE, JSON.stringify(given));
  } catch {
    element("forgetful").hidden = false;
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

function save() {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([answersCsv()], { type: "text/csv" }));
  link.download = ANSWERS_FILE;
  link.click();
}

function show(index) {
  current = index;
  const region = REGIONS[index];
  element("name").textContent = `${region.name}, at x ${region.box[0]}, y ${region.box[1]}`;
  element("breast").src = region.breast.url;
  outline("place", region.box, region.breast.box);
  outline("box", region.box, region.crop.box);
  const [left, , right] = region.crop.box;
  element("scale").style.width = `${(100 * SCALE_MM) / region.spacing / (right - left)}%`;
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
  element("position").textContent = `Region ${current + 1} of ${REGIONS.length}`;
  element("tally").textContent =
    `${count("cluster")} cluster, ${count("clear")} clear, ${count("skip")} skipped. ` +
    (left ? `${left} to go.` : "All done: save your answers.");
  element("progress").value = answers.size;
  for (const label of LABELS) element(label).ariaPressed = answers.get(current) === label;
  element("previous").disabled = current === 0;
  element("next").disabled = current === REGIONS.length - 1;
  element("undo").disabled = !given.length;
  element("save").disabled = !marks().length;
}

function outline(id, [x0, y0, x1, y1], [left, top, right, bottom]) {
  const across = (pixels) => `${(100 * pixels) / (right - left)}%`;
  const down = (pixels) => `${(100 * pixels) / (bottom - top)}%`;
  Object.assign(element(id).style, {
    left: across(x0 - left), top: down(y0 - top), width: across(x1 - x0), height: down(y1 - y0),
  });
}

function paint() {
  if (!crop) return;
  const { naturalWidth: width, naturalHeight: height } = crop;
  const canvas = Object.assign(element("crop"), { width, height });
  const context = canvas.getContext("2d", { willReadFrequently: true });
  context.drawImage(crop, 0, 0);
  const pixels = context.getImageData(0, 0, width, height);
  const greys = pixels.data;
  // Contrast turns about the tissue's own grey, so that raising it loses neither fat nor gland.
  const tissue = greys.filter((grey, place) => place % 4 === 0 && grey > 0).sort();
  const middle = tissue[tissue.length >> 1] ?? 0;
  const gain = CONTRAST_STEP ** element("contrast").valueAsNumber;
  const level = middle + element("brightness").valueAsNumber;
  for (let place = 0; place < greys.length; place += 4) {
    greys.fill(level + gain * (greys[place] - middle), place, place + 3);
  }
  context.putImageData(pixels, 0, 0);
}

function onKey(event) {
  const key = event.key.toLowerCase();
  const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
  const isArrow = key.startsWith("arrow");
  if (isShortcut ? key !== "z" || event.shiftKey : isArrow && event.target.type === "range") return;
  if (key === "arrowup" || key === "arrowdown") {
    element("contrast").stepUp(key === "arrowup" ? 1 : -1);
    paint();
  } else if (isShortcut || KEYS[key]) {
    // A key held down would answer regions that nobody saw.
    if (isArrow || !event.repeat) element(isShortcut ? "undo" : KEYS[key]).click();
  } else {
    return;
  }
  event.preventDefault();
}

for (const label of LABELS) element(label).onclick = () => answer(label);
element("undo").onclick = undo;
element("save").onclick = save;
element("previous").onclick = () => show(current - 1);
element("next").onclick = () => show(current + 1);
for (const slider of [element("contrast"), element("brightness")]) {
  slider.oninput = paint;
  slider.onpointerup = () => slider.blur(); // gives the arrow keys back to the page
}
addEventListener("keydown", onKey);
addEventListener("storage", () => { // the same page in another tab
  given = recall();
  showAnswers();
});
show(current);
