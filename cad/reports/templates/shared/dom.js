// Making and finding elements. The offline pages include this folder's files; the viewer imports them.

export const byId = (id) => document.getElementById(id);

/** Returns such words as "1 image" or "1,200 images". */
export const counted = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

const maker = (namespace) => (tag, attributes = {}, ...children) => {
  const element = document.createElementNS(namespace, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.filter(Boolean));
  return element;
};

export const html = maker("http://www.w3.org/1999/xhtml");
export const svg = maker("http://www.w3.org/2000/svg");

/** Sets an element's children. Unchanged ones stay, and so keep the focus or a click under way. */
export function fill(parent, children) {
  children.forEach((child, place) => {
    const old = parent.children[place];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  while (parent.children.length > children.length) parent.lastElementChild.remove();
}

/** Sets an element's text, leaving it alone if that is the same, so that it can be selected. */
export function write(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}
