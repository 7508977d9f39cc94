// The mouse, a pen or fingers on the picture. A click selects, and only a handle does more.

import { keyAt } from "./handles.js";

/** @import {Actions} from "./actions.js" */
/** @import {Node, Point} from "./types.js" */

/**
 * @typedef {{event: PointerEvent, point: Point, key: string, node?: Node, handle?: string,
 *   isDragged?: boolean}} Press
 */

const LEAST_DRAG = 5; // pixels; less is a click with an unsteady hand

/** @param {Actions} actions */
export function followPointer(actions) {
  const { store, canvas } = actions;
  const { surface, frame, viewport } = canvas;
  /** @type {Map<number, PointerEvent>} The latest event of each pointer that is down. */
  const pointers = new Map();
  /** @type {Press | null} */
  let press = null;
  let wasOnHandle = false;

  function abandon() {
    if (press?.node) canvas.held.delete(press.node.name);
    press = null;
    actions.cancel();
    canvas.draw();
  }

  /** The picture stays under both fingers. @param {PointerEvent} event */
  function pinch(event) {
    const before = spanOf([...pointers.values()]);
    pointers.set(event.pointerId, event);
    const after = spanOf([...pointers.values()]);
    const [from, to] = [viewport.pointOf(before), viewport.pointOf(after)];
    viewport.pan(to[0] - from[0], to[1] - from[1]);
    viewport.zoom(after.length / before.length, from);
  }

  /** @param {Press} press @param {Point} point */
  function drag({ node, key, point: [x, y] }, point) {
    const [dx, dy] = [point[0] - x, point[1] - y];
    if (!node) return viewport.pan(dx, dy);
    store.select(key);
    canvas.held.set(node.name, [node.place[0] + dx, node.place[1] + dy]);
    canvas.draw();
  }

  /** @param {Press} press @param {Point} point */
  function release({ node, key, handle, isDragged }, point) {
    const { drawing } = actions;
    const held = node && canvas.held.get(node.name);
    if (drawing && (isDragged || node?.name !== drawing.from.name)) return actions.endEdge(point);
    if (isDragged) return node && held && actions.move(node, held);
    if (node && handle === "control") return actions.mark(node, "adjusted");
    store.select(key);
    canvas.focus();
    if (drawing) actions.startEdge(drawing.from, drawing.link);
  }

  // The page gives the focus itself. After a tap, the browser would take it from a name's field.
  surface.addEventListener("mousedown", (event) => event.preventDefault());

  surface.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    if (event.isPrimary) pointers.clear();
    pointers.set(event.pointerId, event);
    surface.setPointerCapture(event.pointerId);
    if (pointers.size > 1) return abandon();
    canvas.focus();
    const key = keyAt(event.target);
    const item = store.find(key);
    const node = item && "name" in item ? item : undefined;
    const { handle } = /** @type {HTMLElement} */ (event.target).dataset;
    press = { event, point: viewport.pointOf(event), key, node, handle };
    wasOnHandle = Boolean(handle);
    if (actions.drawing) return;
    store.say("");
    if (node && handle && handle !== "control")
      actions.drawing = { from: node, link: handle === "link" };
  });

  surface.addEventListener("pointermove", (event) => {
    if (pointers.size > 1) return pointers.has(event.pointerId) && pinch(event);
    if (pointers.has(event.pointerId)) pointers.set(event.pointerId, event);
    const point = viewport.pointOf(event);
    actions.aimEdge(point);
    if (!press) return;
    press.isDragged ||= Math.hypot(event.x - press.event.x, event.y - press.event.y) > LEAST_DRAG;
    if (press.isDragged && !press.handle && !actions.drawing) drag(press, point);
  });

  surface.addEventListener("pointerup", (event) => {
    pointers.delete(event.pointerId);
    if (press) release(press, viewport.pointOf(event));
    press = null;
  });

  surface.addEventListener("pointercancel", (event) => {
    pointers.delete(event.pointerId);
    abandon();
  });

  surface.addEventListener("dblclick", (event) => {
    const item = store.selected;
    if (wasOnHandle || actions.arrival) return;
    if (!item) actions.add(viewport.pointOf(event));
    else if ("name" in item) actions.rename(item);
  });

  surface.addEventListener("contextmenu", (event) => {
    const item = store.find(keyAt(event.target));
    if (!item) return;
    event.preventDefault();
    actions.goTo(item);
  });

  surface.addEventListener("wheel", (event) => {
    // Until the picture has been clicked, the wheel scrolls the notebook around it.
    if (!event.ctrlKey && !frame.matches(":focus-within")) return;
    event.preventDefault();
    viewport.zoom(
      Math.exp(-Math.max(-25, Math.min(25, event.deltaY)) / 200),
      viewport.pointOf(event),
    );
  });
}

/** The point between two fingers, and how far apart they are. @param {PointerEvent[]} fingers */
function spanOf([a, b]) {
  const length = Math.hypot(a.x - b.x, a.y - b.y) || 1;
  return { clientX: (a.x + b.x) / 2, clientY: (a.y + b.y) / 2, length };
}
