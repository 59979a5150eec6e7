// Where an exam's images go. A hanging is a list of groups, each of one image or of a pair.

const VIEW_ORDER = ["CC", "MLO"];
const BREAST_SHAPE = 0.55; // its usual width over its height

/**
 * Pairs each view's right breast, on the left of the screen, with its left one. A gap is null.
 * An image of unknown side, and each view of an exam of one breast, hangs by itself.
 */
export function hangingOf(images) {
  const rank = ({ view }) => (VIEW_ORDER.includes(view) ? VIEW_ORDER.indexOf(view) : Infinity);
  const ordered = images.toSorted((a, b) => rank(a) - rank(b) || 0);
  const hasBoth = ["R", "L"].every((side) => images.some((each) => each.laterality === side));
  const groups = [];
  for (const image of ordered) {
    const place = hasBoth ? ["R", "L"].indexOf(image.laterality) : -1;
    const pair = groups.find((each) => each[place] === null && each[1 - place].view === image.view);
    if (pair) pair[place] = image;
    else groups.push(place < 0 ? [image] : [null, null].with(place, image));
  }
  return groups;
}

export const imagesIn = (groups) => groups.flat().filter(Boolean);

/** Returns the side of the screen on which an image's chest wall belongs, or nothing if unknown. */
export const wallFor = ({ laterality }) => ({ R: "right", L: "left" })[laterality];

/** Returns how many groups to put in a row, so that the breasts come out largest. */
export function columnsFor(groups, width, height) {
  const shape = BREAST_SHAPE * Math.max(...groups.map((group) => group.length));
  const breastHeight = (columns) =>
    Math.min(width / columns / shape, height / Math.ceil(groups.length / columns));
  const choices = groups.map((_, place) => place + 1);
  return choices.reduce((best, each) => (breastHeight(each) > breastHeight(best) ? each : best), 1);
}
