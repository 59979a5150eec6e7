// Shows a gallery's tile enlarged. The arrow keys step through the tiles.
const enlarged = document.getElementById("enlarged");
const tiles = [...document.querySelectorAll(".tiles button")];
let shown = 0;

function enlarge(index) {
  shown = Math.min(Math.max(index, 0), tiles.length - 1);
  const parts = tiles[shown].parentElement.querySelectorAll("img, figcaption");
  enlarged.querySelector("figure").replaceChildren(...[...parts].map((part) => part.cloneNode(true)));
  if (!enlarged.open) enlarged.showModal();
}

tiles.forEach((tile, index) => tile.addEventListener("click", () => enlarge(index)));
enlarged.addEventListener("click", () => enlarged.close());
enlarged.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step) enlarge(shown + step);
});
