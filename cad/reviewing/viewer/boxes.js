// A point is [x, y] and a box is [x0, y0, x1, y1]. In an image, whole numbers are pixels' edges.

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export const sizeOf = ([x0, y0, x1, y1]) => [x1 - x0, y1 - y0];

export const centreOf = ([x0, y0, x1, y1]) => [(x0 + x1) / 2, (y0 + y1) / 2];

/** Clockwise, so that opposite corners are two apart. */
export const cornersOf = ([x0, y0, x1, y1]) => [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];

export const between = ([ax, ay], [bx, by]) =>
  [Math.min(ax, bx), Math.min(ay, by), Math.max(ax, bx), Math.max(ay, by)];

export const distance = ([ax, ay], [bx, by]) => Math.hypot(bx - ax, by - ay);

export const grown = ([x0, y0, x1, y1], by) => [x0 - by, y0 - by, x1 + by, y1 + by];

export const holds = ([x0, y0, x1, y1], [x, y]) => x0 <= x && x <= x1 && y0 <= y && y <= y1;

export const encloses = (outer, inner) => cornersOf(inner).every((point) => holds(outer, point));

/** Returns the part of a box that lies in an image. One that lies outside has no width or height. */
export const within = (box, { width, height }) =>
  box.map((edge, place) => clamp(edge, 0, place % 2 ? height : width));

/** Returns the whole pixels of an image that a box covers: at least one. */
export function clipped([x0, y0, x1, y1], { width, height }) {
  const [left, top] = [clamp(Math.round(x0), 0, width - 1), clamp(Math.round(y0), 0, height - 1)];
  return [left, top, clamp(Math.round(x1), left + 1, width), clamp(Math.round(y1), top + 1, height)];
}

/** Returns a box moved as far as it can go within an image. */
export function moved([x0, y0, x1, y1], [right, down], { width, height }) {
  const dx = clamp(Math.round(right), -x0, width - x1);
  const dy = clamp(Math.round(down), -y0, height - y1);
  return [x0 + dx, y0 + dy, x1 + dx, y1 + dy];
}
