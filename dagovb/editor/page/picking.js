// Files from outside the editor's folder. Python may not read those, so the browser does.

import { html } from "./dom.js";

/** @import {Files} from "./files.js" */
/** @import {Store} from "./store.js" */

const PART = 1_000_000; // bytes, which fit in one request
const LONGEST_GRAPH = 1_000_000;

/** @param {Files} files */
export function pickGraph(files) {
  pick(async (file) => {
    if (file.size > LONGEST_GRAPH) return files.store.say(`${file.name} is too long for a graph.`);
    await files.openText((await file.text()).replace(/\r\n?/g, "\n"));
  });
}

/** @param {Store} store */
export function pickData(store) {
  pick(async (file) => {
    const { name, size } = file;
    store.say(`Reading ${name}…`);
    for (let start = 0; ; start += PART) {
      const part = await base64(file.slice(start, start + PART));
      const reply = await store.ask({ ask: "send", name, start, part, size });
      if (reply.error) return store.say(reply.error);
      if (start + PART >= size) return store.useData(reply.file);
    }
  });
}

/** @param {(file: File) => unknown} take */
function pick(take) {
  html("input", { type: "file", change: ({ target }) => take(target.files[0]) }).click();
}

/** @param {Blob} blob */
async function base64(blob) {
  const bytes = new Uint8Array(await blob.arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}
