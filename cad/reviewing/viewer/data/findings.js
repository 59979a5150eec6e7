// An exam's findings, joined to what the reader has said of them.

import { centreOf, holds } from "../boxes.js";
import { clustersIn } from "./answers.js";

// What to call an answered finding that is no longer among the results or the annotations.
const EARLIER = {
  __proto__: null,
  detection: "earlier detection",
  annotation: "earlier annotation",
  disputed: "settled dispute",
};

export const keyOf = (imageId, origin) => `${imageId} ${origin}`;

/**
 * Returns the findings in reading order: detections by score, each followed by its partner in the
 * other view, then the data set's annotations and the reader's own boxes.
 *
 * A finding's `state` is "cluster" or "clear" once it is answered, and "undecided" until then.
 * It is "covered" if it lies in a cluster that was accepted or drawn: one lesion needs one box.
 * Finishing an image answers none of its findings, since a later run may bring ones that nobody saw.
 */
export function findingsOf(images, answers) {
  const findings = images.flatMap((image) => findingsIn(image, answers.of(image.id)));
  const byKey = new Map(findings.map((finding) => [finding.key, finding]));
  for (const finding of findings) {
    finding.partner &&= byKey.get(keyOf(finding.partner.image, finding.partner.origin));
  }
  findings.sort((a, b) => (b.score ?? -1) - (a.score ?? -1));
  return [...new Set(findings.flatMap((each) => (each.partner ? [each, each.partner] : [each])))];
}

function findingsIn(image, answer) {
  const given = new Set(image.findings.map(({ origin }) => origin));
  const counts = {};
  const own = Object.keys(answer.boxes)
    .filter((origin) => !given.has(origin))
    .map((origin) => {
      const kind = EARLIER[origin.split(" ")[0]] ?? "box";
      counts[kind] = (counts[kind] ?? 0) + 1;
      return { kind, number: counts[kind], origin };
    });
  return [...image.findings, ...own].map((finding) => {
    const said = answer.boxes[finding.origin];
    return {
      ...finding,
      image,
      key: keyOf(image.id, finding.origin),
      box: said?.box ?? finding.box,
      slice: said?.slice ?? finding.slice,
      isAnswered: Boolean(said),
      isPassedOver: !said && answer.complete,
      state: said?.label ?? (isCovered(finding, image, answer) ? "covered" : "undecided"),
    };
  });
}

/** A disputed finding is settled only by an answer of its own. */
function isCovered(finding, { picture }, answer) {
  const isLevel = (slice) => !slice || picture?.isNear(finding, slice);
  const covers = ({ box, slice }) => holds(box, centreOf(finding.box)) && isLevel(slice);
  return finding.kind !== "disputed" && clustersIn(answer).some(covers);
}
