// The open exam's findings, and the measures of the chosen one.

import { sizeOf } from "../boxes.js";
import { byId, fill, html } from "../shared/dom.js";
import { asMeasured, findingName, verdictOn } from "../words.js";

const SIGNS = { undecided: "○", cluster: "✓", clear: "✕", covered: "–" };
const fixed = (digits, unit = "") => (value) => value.toFixed(digits) + unit;
// Each has a name, a format, and the power of the pixel's size with which it grows.
const MEASURES = {
  extent_mm: ["Extent", fixed(1, " mm"), 1],
  hull_area_mm2: ["Hull area", fixed(1, " mm²"), 2],
  per_cm2: ["Number per cm²", fixed(0), -2],
  linearity: ["Linearity", fixed(2)],
  morphology: ["Morphology", (term) => `${term}?`], // these two are only suggested
  distribution: ["Distribution", (term) => `${term}?`],
  suspicion: ["Suspicion", fixed(2)],
  nipple_mm: ["From the nipple", (mm) => `about ${mm.toFixed(0)} mm`, 1],
};

export function renderFindings({ findings, selected, images }) {
  const rows = findings.map((finding) => row(finding, finding.key === selected?.key));
  const outcome = images.some((image) => image.unsearched) ? "Not every image was searched." : "None.";
  const none = images.length ? `${outcome} To annotate a cluster, draw a box around it.` : "";
  fill(byId("findings"), rows.length ? rows : [html("p", { class: "soft" }, none)]);
  const terms = ([name, value]) => [html("dt", {}, name), html("dd", {}, value)];
  fill(byId("measures"), selected ? factsOf(selected, images).flatMap(terms) : []);
  rows.find((each) => each.isConnected && each.ariaCurrent === "true")?.scrollIntoView({ block: "nearest" });
}

function row(finding, isSelected) {
  const { key, kind, state, score, partner } = finding;
  const details = [partner && state === "undecided" && "⇄", verdictOn(finding) || score?.toFixed(2)];
  return html(
    "button",
    { class: "entry", "data-command": "visit", "data-value": key, "aria-current": isSelected },
    html("span", { class: `${kind} ${state}` }, SIGNS[state]),
    html("span", {}, findingName(finding)),
    html("span", { class: "soft" }, details.filter(Boolean).join(" ")),
  );
}

function factsOf(finding, images) {
  const { image, box, kind, score, calcifications, measures = {}, columns = {}, partner } = finding;
  const hasOtherView = images.some((each) => each.laterality === image.laterality && each.view !== image.view);
  const { picture, resultSpacingMm } = image;
  const sides = picture && sizeOf(box).map((px) => (px * picture.spacingMm).toFixed(1));
  const inWords = (value, format, power) => {
    if (!power) return format(value);
    return picture && asMeasured(format(value * (picture.spacingMm / resultSpacingMm) ** power), picture);
  };
  const measured = Object.entries(MEASURES).filter(([key]) => key in measures);
  const facts = [
    ["Score", score?.toFixed(2)],
    ["Slice", finding.slice && String(finding.slice)],
    ["Calcifications", calcifications?.length && String(calcifications.length)],
    ["Box", sides && asMeasured(`${sides.join(" × ")} mm`, picture)],
    ...measured.map(([key, [name, ...how]]) => [name, inWords(measures[key], ...how)]),
    ["Other view", partner ? findingName(partner) : kind === "detection" && hasOtherView && "no partner found"],
    ...Object.entries(columns),
  ];
  return facts.filter(([, value]) => value);
}
