// What is drawn over a picture, as SVG in the pane's own pixels.

import { cornersOf, distance, grown } from "../boxes.js";
import { svg } from "../shared/dom.js";
import { asMeasured } from "../words.js";

const CLEARANCE_PX = 4; // between a box and its line, which would hide the outermost calcifications
const HANDLE_PX = 7;
const RING_MM = 0.6; // the radius of a ring around a calcification that has no outline
const CALCIFICATIONS_FROM = 6; // pixels to a millimetre; any smaller, outlines hide what they mark
const OUTLINE_GAP_PX = 3; // less the zoom: a line on a calcification of two pixels would hide it
const BAR_LENGTHS_MM = [0.2, 0.5, 1, 2, 5, 10, 20, 50];
const BAR_PX = 90; // at most
const SIGNS = { cluster: " ✓", clear: " ✕" };

/** Returns a stored box as it is drawn, and as the pointer finds it. */
export const drawnBox = (camera, box) => grown(camera.boxToScreen(box), CLEARANCE_PX);

export function findingShape({ camera, picture }, finding, isSelected) {
  const { kind, number, state, isAnswered, outlines, calcifications = [] } = finding;
  const box = drawnBox(camera, finding.box);
  const pxPerMm = camera.zoom / picture.spacingMm;
  const isHere = picture.isNear(finding);
  const inFocus = isHere ? calcifications.filter((each) => picture.isNear(each)) : [];
  const toScreen = (points) => points.map((point) => camera.toScreen(point));
  const rims = outlines && !isAnswered ? outlines.map(toScreen) : [cornersOf(box)];
  const label = `${kind === "detection" ? "" : kind[0].toUpperCase()}${number}${SIGNS[state] ?? ""}`;
  const calcification = ({ centre, outline }) => {
    const [cx, cy] = camera.toScreen(centre);
    if (!outline) return svg("circle", { class: "calcification", cx, cy, r: RING_MM * pxPerMm });
    const gap = Math.max(OUTLINE_GAP_PX - camera.zoom, 0);
    const points = toScreen(outline).map((point) => pushedFrom([cx, cy], point, gap));
    return svg("polygon", { class: "calcification", points });
  };
  const labelY = kind === "annotation" ? box[3] + 14 : box[1] - 6; // clear of its detection's label
  return svg(
    "g",
    { class: `finding ${kind} ${state} ${isSelected ? "selected" : ""} ${isHere ? "" : "elsewhere"}` },
    ...rims.flatMap((points) => shadowed("polygon", { class: "box", points })),
    ...(pxPerMm < CALCIFICATIONS_FROM ? [] : inFocus.map(calcification)),
    ...(isSelected && state === "cluster" ? cornersOf(box).map(handle) : []),
    svg("text", { x: Math.max(box[0], 2), y: labelY }, isHere ? label : `${label}, slice ${finding.slice}`),
  );
}

/** Returns calcium that is no cluster, drawn faintly. It is named only close up. */
export function otherShape({ camera, picture }, { kind, box, outlines }) {
  const edges = drawnBox(camera, box);
  const isClose = camera.zoom / picture.spacingMm >= CALCIFICATIONS_FROM;
  const rims = outlines.map((outline) => outline.map((point) => camera.toScreen(point)));
  const top = rims.flat().sort((a, b) => a[1] - b[1])[0]; // a slanting artery is far from its box's corner
  const [x, y] = top ?? edges;
  return svg(
    "g",
    { class: `other ${kind}` },
    ...(rims.length ? rims : [cornersOf(edges)]).map((points) => svg("polygon", { points })),
    isClose && svg("text", { x, y: y - 6 }, kind),
  );
}

export function draftShape({ camera }, box) {
  const points = cornersOf(camera.boxToScreen(box));
  return svg("g", { class: "cluster" }, ...shadowed("polygon", { points }));
}

export function rulerShape({ camera, picture }, ends) {
  const points = ends.map((point) => camera.toScreen(point));
  const [x, y] = points[1];
  const isLeft = x < camera.middle[0];
  const place = { x: x + (isLeft ? 8 : -8), y: y - 8, "text-anchor": isLeft ? "start" : "end" };
  return svg(
    "g",
    { class: "ruler" },
    ...shadowed("polyline", { points }),
    ...points.map(([cx, cy]) => svg("circle", { cx, cy, r: 2.5 })),
    svg("text", place, millimetres((distance(...ends) * picture.shownSpacingMm).toFixed(1), picture)),
  );
}

/** Returns the cross in the middle of a pane, with which the keyboard draws and measures. */
export function sightShape({ camera }) {
  const d = `M${camera.middle} m-12,0 h8 m8,0 h8 m-12,-12 v8 m0,8 v8`;
  return svg("g", { class: "sight" }, ...shadowed("path", { d }));
}

export function scaleShape({ camera, picture }) {
  const pxPerMm = camera.zoom / picture.shownSpacingMm;
  const mm = BAR_LENGTHS_MM.findLast((each) => each * pxPerMm <= BAR_PX) ?? BAR_LENGTHS_MM[0];
  const [x, y] = camera.size.map((length) => length - 10);
  return svg(
    "g",
    { class: "scale" },
    ...shadowed("path", { d: `M${x},${y} h${-mm * pxPerMm}` }),
    svg("text", { x, y: y - 6, "text-anchor": "end" }, millimetres(mm, picture)),
  );
}

const millimetres = (length, picture) => asMeasured(`${length} mm`, picture);

function pushedFrom(centre, point, gap) {
  const share = gap / Math.max(distance(centre, point), 1);
  return point.map((place, axis) => place + share * (place - centre[axis]));
}

/** Black beneath a line sets it off from dense tissue. */
function shadowed(tag, attributes) {
  return [svg(tag, { ...attributes, class: "shadow" }), svg(tag, attributes)];
}

function handle([x, y]) {
  const corner = { x: x - HANDLE_PX / 2, y: y - HANDLE_PX / 2 };
  return svg("rect", { class: "handle", ...corner, width: HANDLE_PX, height: HANDLE_PX });
}
