// The picture: it draws the store's view, and marks what is selected or lit.

import { arrange, hasFocus, html, svg } from "./dom.js";
import { fadeWhenStale } from "./fading.js";
import { bounds, distance, dot, straight, stretched } from "./geometry.js";
import { NameField } from "./naming.js";
import { arrowShape, edgeShape, nodeShape, signShape } from "./shapes.js";
import { keyOf } from "./store.js";
import { Viewport } from "./viewport.js";

/** @import {Store} from "./store.js" */
/** @import {Node, Point, Route} from "./types.js" */

const PENCIL = { colour: "#0072B2", width: 2, dashed: true, ink: "" };
const MISSING = { colour: "#A8327D", width: 2.4, dashed: false, ink: "" };

export class Canvas {
  /** @type {Map<string, Point>} Nodes that are being dragged, and where they are meanwhile. */
  held = new Map();
  /** @type {NameField | null} */
  naming = null;

  #items = svg("g", { class: "items" });
  #pencil = svg("g", { class: "pencil" });
  #missing = svg("g", { class: "missing" });
  #content = svg("g", {}, this.#missing, this.#items, this.#pencil);
  /** @type {Map<string, SVGGElement>} The shapes, by all that they were drawn from. */
  #drawn = new Map();

  frame = svg("svg", { class: "picture", role: "application", "aria-label": "DAG" }, this.#content);
  /** All that the pointer acts on. */
  surface = html("div", { class: "surface" }, this.frame);
  element = html("div", { class: "canvas" }, this.surface);
  viewport = new Viewport(this.frame, this.#content);

  /** @param {Store} store */
  constructor(store) {
    this.store = store;
    store.room = () => this.viewport.room;
    store.on(["view"], () => this.draw());
    store.on(["arranged"], () => this.fit());
    store.on(["select", "light"], () => this.#mark());
    store.on(["light"], () => this.#drawMissing());
    fadeWhenStale(store, this.frame, () => true);
    new ResizeObserver(() => this.fit()).observe(this.element);
    this.#mark();
  }

  /** Signs lie over every edge, so that no line can change one, or take a click on it. */
  draw() {
    const { view } = this.store;
    const hadFocus = hasFocus(this.frame);
    const nodes = view.nodes.map((one) => ({
      ...one,
      place: this.held.get(one.name) ?? one.place,
    }));
    const edges = view.edges.map((edge) => {
      const ends = [edge.source, edge.target];
      if (!ends.some((name) => this.held.has(name))) return edge;
      const [from, to] = ends.flatMap((end) => nodes.filter(({ name }) => name === end));
      return stretched(edge, from, to);
    });
    this.#drawn = new Map([
      ...edges.map((edge) => this.#shape(keyOf(edge), edge, edgeShape)),
      ...edges.flatMap((edge) =>
        edge.sign ? [this.#shape(keyOf(edge), edge.sign, signShape)] : [],
      ),
      ...nodes.map((node) => this.#shape(keyOf(node), node, nodeShape)),
    ]);
    arrange(this.#items, [...this.#drawn.values()]);
    this.surface.classList.toggle("dragging", this.held.size > 0);
    this.#mark();
    if (hadFocus) this.focus();
  }

  fit() {
    const { nodes, edges } = this.store.view;
    const parts = edges.flatMap(({ curve, sign }) => [...curve.map(dot), ...(sign ? [sign] : [])]);
    this.viewport.fit(nodes.length ? bounds([...nodes, ...parts]) : null);
  }

  /** Gives the keyboard to what is selected, or else to the picture. */
  focus() {
    (this.#selectedShape() ?? this.frame).focus({ preventScroll: true });
  }

  /** @param {Point} point @param {number} margin */
  nodeAt(point, margin = 8) {
    const near = this.store.view.nodes.filter((node) => distance(point, node) < margin);
    return near.sort((a, b) => distance(point, a) - distance(point, b)).at(0);
  }

  /** Shows an edge that is being drawn. @param {{from: Node, link: boolean} | null} edge */
  sketch(edge, /** @type {Point} */ point = [0, 0]) {
    const to = this.nodeAt(point) ?? dot(point);
    const route = edge && to !== edge.from && straight(edge.from, to, edge.link);
    this.#pencil.replaceChildren(...(route ? arrowShape(route, PENCIL) : []));
    this.surface.classList.toggle("drawing", Boolean(route));
  }

  /** @param {Point} point @param {string} value @param {(name: string) => void} take */
  askName(point, value, take) {
    this.viewport.reveal(point);
    const done = (/** @type {string} */ name) => {
      this.naming = null;
      element.remove();
      if (name && name !== value) take(name);
    };
    this.naming = new NameField(this.viewport.pixelsOf(point), value, () => this.focus(), done);
    const { element } = this.naming;
    this.element.append(element);
    element.focus();
    element.select();
  }

  /**
   * A click changes few shapes, so the others are used again.
   * @template Item @param {string} key @param {Item} item @param {(item: Item) => SVGGElement} make
   * @returns {[string, SVGGElement]}
   */
  #shape(key, item, make) {
    const description = key + JSON.stringify(item);
    const shape = this.#drawn.get(description) ?? make(item);
    shape.dataset.key ??= key;
    return [description, shape];
  }

  /** Their curves depend on where the nodes stand, so they are asked for when they are needed. */
  async #drawMissing() {
    const { store } = this;
    const { lit } = store;
    this.#missing.replaceChildren();
    if (!lit?.missing?.length) return;
    /** @type {{curves?: Route[], error?: string}} */
    const reply = await store.ask({ ask: "missing", ...store.screen, edges: lit.missing });
    if (store.lit !== lit) return;
    if (!reply.curves) return store.say(reply.error ?? "");
    const shapes = reply.curves.map((route) => svg("g", {}, ...arrowShape(route, MISSING)));
    this.#missing.replaceChildren(...shapes);
  }

  /** An edge comes before its sign. */
  #selectedShape() {
    return [...this.#drawn.values()].find((shape) => shape.dataset.key === this.store.selection);
  }

  #mark() {
    const selected = this.#selectedShape();
    const lit = new Set(this.store.lit?.items.map((parts) => JSON.stringify(parts)));
    this.frame.classList.toggle("lighting", lit.size > 0);
    // The picture is one stop for the Tab key. The arrow keys move within it.
    setTabStop(this.frame, !selected);
    for (const shape of this.#drawn.values()) {
      shape.classList.toggle("selected", shape === selected);
      shape.classList.toggle("lit", lit.has(shape.dataset.key ?? ""));
      setTabStop(shape, shape === selected);
    }
  }
}

/** Setting even the same value again is slow. @param {Element} element @param {boolean} isStop */
function setTabStop(element, isStop) {
  const index = isStop ? "0" : "-1";
  if (element.getAttribute("tabindex") !== index) element.setAttribute("tabindex", index);
}
