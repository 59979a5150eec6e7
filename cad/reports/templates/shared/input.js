// Keys on any layout, and presses that must not count twice.

/**
 * Returns what a key is bound to. Bindings have such names as "F", "Shift+F", "Ctrl+Z" and "+".
 *
 * A key goes by what it types. One that types no Latin letter, as on a Greek layout or the top row
 * of a French one, also goes by its place on a US keyboard.
 */
export function boundTo(event, bindings) {
  if (event.altKey) return undefined;
  const isLetter = /^[a-z]$/i.test(event.key);
  const isSign = !isLetter && event.key.length === 1; // some layouts need Shift to type it
  const typed = isLetter ? event.key.toUpperCase() : event.key.replace(" ", "Space");
  const place = isLetter ? typed : /^(?:Key|Digit)(.)$/.exec(event.code)?.[1];
  const control = event.ctrlKey || event.metaKey ? "Ctrl+" : "";
  const shift = event.shiftKey ? "Shift+" : "";
  return bindings[control + (isSign ? "" : shift) + typed] ?? bindings[control + shift + place];
}

/** Tells the second click of a double click, which lands on something that nobody has yet seen. */
export const isRepeatedClick = (event) => event.detail > 1;

/** Keeps a held Enter from pressing the focused button again and again. */
export function ignoreHeldEnter() {
  addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter") event.preventDefault();
  });
}
