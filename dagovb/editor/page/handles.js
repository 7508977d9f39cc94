// The handles around the node that is pointed at, or that was touched last.
// They lie over the picture, so they keep their size at any zoom.

import { html } from "./dom.js";

/** @import {Canvas} from "./canvas.js" */

/** @param {Canvas} canvas */
export function addHandles({ store, viewport, surface }) {
  const handle = (/** @type {string[]} */ ...[kind, text, title]) =>
    html("span", { "data-handle": kind, title }, text);
  const control = handle("control", "", "Click to control for this node, or to stop");
  const element = html(
    "div",
    { class: "handles", "aria-hidden": "true", hidden: true },
    control,
    handle("arrow", "→", "Drag to draw an arrow"),
    handle("link", "↔", "Drag to draw a hidden common cause"),
  );
  surface.append(element);

  function show(key = element.dataset.key ?? "") {
    const node = store.find(key);
    element.dataset.key = key;
    element.hidden = !(node && "name" in node);
    if (!node || !("name" in node)) return;
    const [left, top] = viewport.pixelsOf(node.place);
    const [width, height] = node.extent.map((size) => size * viewport.scale);
    element.style.cssText = `left:${left}px; top:${top}px; width:${width}px; height:${height}px`;
    control.hidden = !node.mayControl;
    control.textContent = node.marks.includes("adjusted") ? "☑ Control" : "☐ Control";
  }

  surface.addEventListener("pointerover", ({ target }) => {
    // The surface itself is the target only when it has captured the pointer.
    if (target !== surface) show(keyAt(target));
  });
  surface.addEventListener(
    "pointerleave",
    ({ pointerType }) => pointerType === "touch" || show(""),
  );
  viewport.addEventListener("change", () => show());
  store.on(["view"], () => show());
}

/** The key of the node or edge that an element is part of. @param {EventTarget | null} target */
export function keyAt(target) {
  return /** @type {Element} */ (target).closest("[data-key]")?.getAttribute("data-key") ?? "";
}
