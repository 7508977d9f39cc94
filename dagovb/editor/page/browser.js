// The editor as a page of its own, which talks to `server.py`.

import { mount } from "./app.js";

const STOPPED =
  "The editor's server has stopped. This browser keeps your work: run the same dagovb edit " +
  "again, and open the address that it prints. Export can also download the text.";

/** @type {import("./types.js").Ask} */
async function ask(request) {
  try {
    const response = await fetch("ask", { method: "POST", body: JSON.stringify(request) });
    if (response.status === 413) return { error: "This text is too long for the editor." };
    const reply = await response.json();
    warn("");
    return reply;
  } catch {
    warn(STOPPED);
    return { error: "Python can't be reached.", unreachable: true };
  }
}

/** @type {import("./drafts.js").Shelf} */
const shelf = {
  read: (key) => localStorage.getItem(`dagovb ${key}`),
  write(key, draft) {
    if (draft === null) localStorage.removeItem(`dagovb ${key}`);
    else localStorage.setItem(`dagovb ${key}`, draft);
  },
  keys: () => Object.keys(localStorage).flatMap((key) => key.match(/(?<=^dagovb ).*/) ?? []),
  watch: (listener) => addEventListener("storage", listener),
  get bookmark() {
    return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  },
  set bookmark(names) {
    history.replaceState(null, "", `#${new URLSearchParams(names)}`);
  },
};

const css = await (await fetch("style.css")).text();
const { files, canvas, start, warn } = mount(document.body, css, ask, shelf);
files.addEventListener("change", () => {
  document.title = [files.file.name, "dagovb"].filter(Boolean).join(" – ");
});
addEventListener("beforeunload", (event) => {
  if (!files.drafts.isKept && !files.isSaved) event.preventDefault();
});
await start();
canvas.focus();
