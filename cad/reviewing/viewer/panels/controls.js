// Binds the commands to their keys and to every button that has a `data-command`, and lists them.

import { byId, html } from "../shared/dom.js";
import { boundTo, ignoreHeldEnter, isRepeatedClick } from "../shared/input.js";
import { changed } from "../updates.js";

export class Controls {
  #commands;
  #bindings = {};
  #buttons = [...document.querySelectorAll("[data-command]")];

  /** `sections` holds, under each heading of the help, the commands by their names. */
  constructor(sections) {
    this.#commands = Object.assign({}, ...Object.values(sections));
    for (const command of Object.values(this.#commands)) {
      for (const key of command.keys ?? []) this.#bindings[key] = command;
    }
    for (const button of this.#buttons) {
      const { does, keys } = this.#commands[button.dataset.command];
      button.title = `${does} (${keys.join(" or ")})`;
      button.append(" ", html("kbd", {}, keys[0].replace("Shift+", "⇧")));
    }
    byId("keys").append(...Object.entries(sections).map(helpSection));
    ignoreHeldEnter();
    addEventListener("keydown", (event) => this.#onKey(event));
    addEventListener("click", (event) => this.#onClick(event));
    addEventListener("mousedown", (event) => {
      if (!event.target.closest("[data-command]")) return;
      event.preventDefault(); // a clicked button that took the focus would take Space and Enter too
      document.activeElement.blur();
    });
  }

  render() {
    for (const button of this.#buttons) {
      const { can, isOn } = this.#commands[button.dataset.command];
      button.disabled = Boolean(can) && !can();
      if (isOn) button.ariaPressed = String(Boolean(isOn()));
    }
  }

  #onKey(event) {
    const pressesButton = event.target.matches("button") && [" ", "Enter"].includes(event.key);
    if (pressesButton || event.target.closest("input, select, dialog")) return;
    const command = boundTo(event, this.#bindings);
    if (!command) return;
    event.preventDefault();
    if (command.repeats || !event.repeat) run(command);
  }

  #onClick(event) {
    const button = event.target.closest("[data-command]");
    const command = this.#commands[button?.dataset.command];
    if (command && !(command.once && isRepeatedClick(event))) run(command, button.dataset.value);
  }
}

function run(command, value) {
  if (command.can && !command.can()) return;
  command.run(value);
  changed();
}

function helpSection([heading, commands]) {
  const lines = Object.values(commands)
    .filter(({ does }) => does)
    .flatMap(({ does, keys, shownAs }) => [
      html("dt", {}, shownAs ?? keys.join(", ")),
      html("dd", {}, does),
    ]);
  return html("section", {}, html("h2", {}, heading), html("dl", {}, ...lines));
}
