// Whatever changes the state calls `changed`, and every part of the page then draws itself anew.

const renderers = [];
let isDue = false;

export function onChange(render) {
  renderers.push(render);
}

export function changed() {
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    for (const render of renderers) render();
  });
}
