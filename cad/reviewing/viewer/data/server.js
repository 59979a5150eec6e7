// Requests to `cad review`. Every address begins with the token, as this script's own does.

const BASE = new URL("..", import.meta.url);
const REFUSED = 422;
const GONE = "cad review cannot be reached. Start it again, and open the address that it prints.";

/** The server will never take this request, so there is no use in sending it again. */
export class Refusal extends Error {}

/** The server did not answer at all. */
export class Silence extends Error {}

async function ask(path, options) {
  const response = await fetch(new URL(path, BASE), options).catch(() => {
    throw new Silence(GONE);
  });
  if (response.ok) return response;
  throw new (response.status === REFUSED ? Refusal : Error)(await response.text());
}

export const get = async (path) => (await ask(path)).json();

/** Asks for an address that does not begin with the token. */
export const getOutside = (path) => get(`${path}?token=${BASE.pathname.slice(1, -1)}`);

export const getPixels = async (path) => new Uint16Array(await (await ask(path)).arrayBuffer());

/** With `keepalive` it outlives the page, but must be small. */
export const post = async (path, value, keepalive) =>
  (await ask(path, { method: "POST", body: JSON.stringify(value), keepalive })).json();
