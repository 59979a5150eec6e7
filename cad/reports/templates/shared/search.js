// Finding an image by what was typed or pasted.

const plain = (text) => text.normalize("NFC").toLowerCase().replaceAll("\\", "/");

/** Returns a test of a name: it holds the text, or the text is a longer path to the same file. */
export function matcher(text) {
  const wanted = plain(text.trim().replace(/^["']|["']$/g, "")); // file managers add the quotes
  return (name) => plain(name).includes(wanted) || wanted.endsWith(`/${plain(name)}`);
}
