// An exam's findings, joined to what the reader has said of them.

import { centreOf, holds } from "../boxes.js";
import { clustersIn } from "./answers.js";

export const keyOf = (imageId, origin) => `${imageId} ${origin}`;

/**
 * Returns the findings in reading order: detections by score, each followed by its partner in the
 * other view, then the data set's annotations and the reader's own boxes.
 *
 * A finding's `state` is "cluster" or "clear" once it is answered, and "undecided" until then.
 * It is "covered" if it lies in a cluster that was accepted or drawn: one lesion needs one box.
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
  const own = Object.keys(answer.boxes)
    .filter((origin) => !given.has(origin))
    .map((origin, place) => ({ kind: "box", number: place + 1, origin }));
  return [...image.findings, ...own].map((finding) => {
    const said = answer.boxes[finding.origin];
    return {
      ...finding,
      image,
      key: keyOf(image.id, finding.origin),
      box: said?.box ?? finding.box,
      isAnswered: Boolean(said),
      state: said?.label ?? impliedState(finding.box, answer),
    };
  });
}

function impliedState(box, answer) {
  if (clustersIn(answer).some((cluster) => holds(cluster.box, centreOf(box)))) return "covered";
  return answer.complete ? "clear" : "undecided";
}
