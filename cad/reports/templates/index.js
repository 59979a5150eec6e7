const MARGIN_PX = 12;
const rows = [...document.querySelectorAll("#images tbody tr")];
const [preview, filter] = [byId("preview"), byId("filter")];
const overlayOf = (row) => row?.querySelector("a.stem");
const stemOf = (row) => row.querySelector(".stem").textContent;
let shown;

/** Previews a row's overlay. No other image's ever stands in for one that is missing. */
function show(row) {
  shown?.classList.remove("shown");
  shown = row;
  shown?.classList.add("shown");
  const overlay = overlayOf(row)?.href;
  const picture = preview.querySelector("img");
  const next = html("img", { alt: picture.alt }); // the old one would show until this has loaded
  if (overlay) next.src = picture.parentElement.href = overlay;
  next.hidden = !overlay;
  picture.replaceWith(next);
  write("previewed", row ? stemOf(row) + (overlay ? "" : " has no overlay.") : "No image matches.");
}

function choose(row) {
  show(row);
  history.replaceState({ row: rows.indexOf(row), text: filter.value }, ""); // for Back
}

function applyFilter(preferred) {
  const matches = matcher(filter.value);
  for (const row of rows) {
    const stem = stemOf(row);
    row.hidden = ![row.dataset.image, `${stem}.json`, `${stem}.overlay.png`].some(matches);
  }
  choose(preferred && !preferred.hidden ? preferred : rows.find((row) => !row.hidden));
}

/** Keeps the whole overlay on the screen, however far the page is scrolled. */
function fitPreview() {
  const room = innerHeight - byId("previewed").getBoundingClientRect().bottom - MARGIN_PX;
  preview.style.setProperty("--room", `${Math.min(room, innerHeight - 5 * MARGIN_PX)}px`);
}

for (const row of rows) {
  row.addEventListener("click", (event) => {
    choose(row);
    const isPlain = !(event.ctrlKey || event.metaKey || event.shiftKey);
    // On a narrow screen there is no preview, and the link opens the overlay.
    if (isPlain && event.target === overlayOf(row) && preview.offsetWidth) event.preventDefault();
  });
}
addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const choices = rows.filter((row) => !row.hidden);
  const next = step && preview.offsetWidth && choices[choices.indexOf(shown) + step];
  if (!next) return;
  event.preventDefault();
  choose(next);
  next.scrollIntoView({ block: "nearest" });
});
filter.addEventListener("input", () => applyFilter(shown));
addEventListener("scroll", fitPreview);
addEventListener("resize", fitPreview);

filter.hidden = false;
filter.value = history.state?.text ?? "";
preview.hidden = !rows.some(overlayOf);
applyFilter(rows[history.state?.row]);
fitPreview();
