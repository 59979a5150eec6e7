// The open exam's findings, and the measures of the chosen one.

import { sizeOf } from "../boxes.js";
import { byId, fill, html } from "../shared/dom.js";
import { findingName, verdictOn } from "../words.js";

const SIGNS = { undecided: "○", cluster: "✓", clear: "✕", covered: "–" };
const fixed = (digits, unit = "") => (value) => value.toFixed(digits) + unit;
const MEASURES = {
  suspicion: ["Suspicion", fixed(2)],
  morphology: ["Morphology", String],
  distribution: ["Distribution", String],
  extent_mm: ["Extent", fixed(1, " mm")],
  hull_area_mm2: ["Area", fixed(1, " mm²")],
  per_cm2: ["Number per cm²", fixed(0)],
  linearity: ["Linearity", fixed(2)],
  nipple_mm: ["From the nipple", fixed(0, " mm")],
};

export function renderFindings({ findings, selected, images }) {
  const rows = findings.map((finding) => row(finding, finding.key === selected?.key));
  const none = images.length ? "None. To annotate a cluster, draw a box around it." : "";
  fill(byId("findings"), rows.length ? rows : [html("p", { class: "soft" }, none)]);
  const terms = ([name, value]) => [html("dt", {}, name), html("dd", {}, value)];
  fill(byId("measures"), selected ? factsOf(selected).flatMap(terms) : []);
  rows.find((each) => each.isConnected && each.ariaCurrent === "true")?.scrollIntoView({ block: "nearest" });
}

function row(finding, isSelected) {
  const { key, kind, state, score, partner } = finding;
  const details = [verdictOn(finding), partner && "⇄", score?.toFixed(2)];
  return html(
    "button",
    { class: "entry", "data-command": "visit", "data-value": key, "aria-current": isSelected },
    html("span", { class: `${kind} ${state}` }, SIGNS[state]),
    html("span", {}, findingName(finding)),
    html("span", { class: "soft" }, details.filter(Boolean).join(" ")),
  );
}

function factsOf({ image, box, kind, score, calcifications, measures = {}, columns = {}, partner }) {
  const sides = image.picture && sizeOf(box).map((px) => (px * image.picture.spacingMm).toFixed(1));
  const measured = Object.entries(MEASURES).filter(([key]) => key in measures);
  const facts = [
    ["Score", score?.toFixed(2)],
    ["Calcifications", calcifications?.length && String(calcifications.length)],
    ["Box", sides && `${sides.join(" × ")} mm`],
    ...measured.map(([key, [name, format]]) => [name, format(measures[key])]),
    ["Other view", kind === "detection" && (partner ? findingName(partner) : "no partner found")],
    ...Object.entries(columns),
  ];
  return facts.filter(([, value]) => value);
}
