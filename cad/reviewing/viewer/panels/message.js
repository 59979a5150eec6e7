// A passing line over the pictures, which says what a key did or why it did nothing.

import { write } from "../shared/dom.js";

const [LEAST_MS, MS_PER_LETTER] = [1500, 50];
let timer;

export function tell(text) {
  write("message", text);
  clearTimeout(timer);
  timer = setTimeout(() => write("message", ""), LEAST_MS + MS_PER_LETTER * text.length);
}
