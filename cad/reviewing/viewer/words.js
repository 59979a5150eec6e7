// What the page calls images, findings and answers.

import { clustersIn, isBlank } from "./data/answers.js";
import { counted } from "./shared/dom.js";

export function viewName({ laterality, view, variant, name }) {
  return [laterality, view, variant].filter(Boolean).join(" ") || name.split("/").at(-1);
}

export const findingName = ({ image, kind, number }) => `${viewName(image)}, ${kind} ${number}`;

export function verdictOn({ state, kind, isPassedOver }) {
  const accepted = kind === "box" ? "drawn" : "accepted";
  const undecided = isPassedOver ? "not answered" : "";
  return { cluster: accepted, clear: "rejected", covered: "in a cluster", undecided }[state];
}

/** Returns a length, an area or a density, which is only as sure as the size of a pixel. */
export const asMeasured = (words, { spacingIsAssumed }) =>
  spacingIsAssumed ? `${words} (assumed)` : words;

export function summaryOf(answer) {
  if (isBlank(answer)) return "unread";
  const clusters = clustersIn(answer).length;
  if (!answer.complete) return clusters ? `${counted(clusters, "cluster")} so far` : "begun";
  return clusters ? `fully annotated, ${counted(clusters, "cluster")}` : "normal";
}

export const sliceName = ({ shown, slices }) =>
  `slice ${shown.number} of ${slices.length}, ${shown.depthMm.toFixed(0)} mm deep`;
