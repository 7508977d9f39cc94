// The answers beside the picture. Python writes every sentence about the graph, as escaped HTML.

import { columns } from "./columns.js";
import { button, choose, hasFocus, html, svg, words } from "./dom.js";
import { forest } from "./forest.js";
import { Answer, Lane } from "./lane.js";
import { lightWhenPointedAt } from "./pointing.js";
import { along } from "./store.js";
import { requestFor } from "./wanted.js";

/** @import {Store} from "./store.js" */
/** @import {Edit, Path} from "./types.js" */

/** @type {Record<string, string>} */
const SYMBOLS = { "+": "▲", "-": "▼", 0: "✓" };

/** @param {Store} store */
export function panel(store) {
  const answer = (/** @type {string} */ name) => new Answer(store, html("div", { class: name }));
  const [verdict, wanted, reasons, range] = ["verdict", "wanted", "reasons", "range"].map(answer);
  const [advice, roles, simulation, evidence] = ["advice", "roles", "simulation", "evidence"].map(
    answer,
  );
  verdict.element.role = "status";
  verdict.element.tabIndex = -1;
  let simulated = ""; // the state for which the user asked
  const simulate = button("Simulate", () => {
    simulated = store.state;
    refresh();
  });
  const upper = html("div");
  upper.append(...[wanted, range, reasons, advice, evidence].map((one) => one.element));
  const lower = html(
    "div",
    {},
    html("h2", {}, "Simulation, with made-up numbers"),
    simulate,
    simulation.element,
    html("details", {}, html("summary", {}, "Roles"), roles.element),
  );
  upper.hidden = lower.hidden = true;
  const isSized = () => store.view.sized;
  const hasData = () => store.data.columns.length > 0;
  /** Each topic can meet the error that the verdict shows. @param {{error?: string}} reply */
  const isSaid = ({ error }) => verdict.isCurrent && error === verdict.element.textContent;
  const complaint = (/** @type {any} */ reply) => (isSaid(reply) ? [] : [words(reply)]);

  /** @param {any} reply @param {string} state */
  function showVerdict(reply, state) {
    if (state === store.state) verdict.show(state, headline(reply));
  }

  /** @param {any} reply @param {string} state */
  function showReasons(reply, state) {
    reasons.show(state, ...(reply.error ? [] : withLivePaths(reply, store)));
  }

  /** @param {any} reply @param {string} state */
  function showRange(reply, state) {
    const bar = reply.range?.length ? rangeBar(reply) : [];
    range.show(state, ...(reply.error ? complaint(reply) : bar));
    showReasons(reply, state);
  }

  /** @param {any} reply @param {string} state */
  function showAdvice(reply, state) {
    const hadFocus = hasFocus(advice.element);
    advice.show(state, ...(reply.error ? complaint(reply) : offers(reply, state, store)));
    roles.show(state, words({ html: reply.roles }));
    const applied = advice.element.querySelector("[aria-pressed=true]") ?? simulate;
    if (hadFocus) /** @type {HTMLElement} */ (applied).focus();
  }

  /** @param {any} reply @param {string} state */
  function showWanted(reply, state) {
    const hadFocus = hasFocus(wanted.element);
    const make = (/** @type {Edit} */ edit) => takeOffer(edit, state, store);
    wanted.show(state, ...(reply.wanted ? requestFor(reply.wanted, make, store) : []));
    if (hadFocus) verdict.element.focus(); // from which Tab leads to the next request
  }

  /** @param {any} reply @param {string} state */
  function showSimulation(reply, state) {
    simulation.show(state, ...(reply.image ? [plot(reply, lower)] : []), words(reply));
    if (simulation.isCurrent) simulation.element.scrollIntoView({ block: "nearest" });
  }

  /** @param {any} reply @param {string} state */
  function showEvidence(reply, state) {
    const text = words(reply);
    // The first list says what the routes rest on, and the plot goes above its opening words.
    const opening = text.querySelector("ul")?.previousElementSibling;
    if (reply.forest) opening?.before(forest(reply.forest, store));
    const parts = reply.error ? [html("h2", {}, "Data"), text] : [text];
    evidence.show(state, ...(isSaid(reply) ? [] : parts));
    showWanted(reply, state);
  }

  const first = new Lane(store, "verdict", [verdict], showVerdict);
  const lanes = [
    new Lane(store, "reasons", [reasons], showReasons, () => !isSized()),
    new Lane(store, "range", [range, reasons], showRange, isSized),
    new Lane(store, "advice", [advice], showAdvice),
    new Lane(store, "wanted", [wanted], showWanted, () => !hasData()),
    new Lane(store, "evidence", [evidence, wanted], showEvidence, hasData),
    new Lane(store, "simulation", [simulation], showSimulation, () => simulated === store.state),
  ];

  function refresh() {
    const { missing, nodes } = store.view;
    upper.hidden = lower.hidden = Boolean(missing) || !nodes.length;
    if (missing) verdict.show(store.state, headline({ error: nodes.length ? missing : "" }));
    if (!isSized()) range.show(store.state);
    if (!hasData()) evidence.show(store.state);
    const quick = first.refresh();
    for (const lane of lanes) lane.refresh(quick);
  }
  store.on(["view", "data"], refresh);

  const parts = [verdict.element, upper, columns(store), lower];
  return html("section", { class: "panel", "aria-label": "Answers" }, ...parts);
}

/** @param {{setting?: string, verdict?: string, direction?: string, error?: string}} reply */
function headline({ setting = "", verdict = "", direction = "", error }) {
  const symbol = html("span", { "aria-hidden": "true" }, SYMBOLS[direction] ?? "?");
  const sentence = html("strong", {}, html("small", {}, setting), verdict);
  const parts = error === undefined ? [symbol, sentence] : [error];
  return html("p", { class: "headline", "data-direction": direction }, ...parts);
}

/** @param {{html: string, paths: (Path & {text: string})[]}} reply @param {Store} store */
function withLivePaths(reply, store) {
  const element = words(reply);
  for (const item of element.querySelectorAll("li")) {
    const path = reply.paths.find(({ text }) => text === item.textContent);
    if (!path) continue;
    Object.assign(item, { className: "path", tabIndex: 0 });
    lightWhenPointedAt(item, along(path), store);
  }
  return [...element.children];
}

/**
 * The simulation's plot, as a button that shows it large.
 * @param {{image: string, details: string}} reply @param {HTMLElement} parent
 */
function plot({ image, details }, parent) {
  const alt = "The simulated estimates, against the true effect";
  const picture = () => html("img", { alt, src: `data:image/png;base64,${image}` });
  const editor = /** @type {HTMLElement} */ (parent.closest(".editor"));
  const click = () =>
    choose(
      editor,
      "Simulation, with made-up numbers",
      [picture(), words({ html: details })],
      ["Close"],
    );
  return html("button", { type: "button", class: "plot", title: "Enlarge", click }, picture());
}

/**
 * @param {{html: string, repair: string[] | null, sets: {nodes: string[], text: string}[],
 *   more: boolean}} reply
 * @param {string} state @param {Store} store
 */
function offers(reply, state, store) {
  const { repair, sets } = reply;
  const apply = (/** @type {string[]} */ nodes) => () =>
    takeOffer(["control", nodes], state, store);
  const controls = store.view.nodes.filter((node) => node.marks.includes("adjusted"));
  const choices = sets.map(({ nodes, text }) => {
    const isApplied =
      nodes.length === controls.length && controls.every(({ name }) => nodes.includes(name));
    return button(text, apply(nodes), { "aria-pressed": String(isApplied) });
  });
  const title = reply.more ? "Some of the minimal valid sets:" : "Minimal valid sets:";
  if (!reply.html && !sets.length) return [];
  return [
    html("h2", {}, "Controls"),
    words(reply),
    ...(repair ? [button("Apply the repair", apply(repair), { class: "primary" })] : []),
    ...(sets.length ? [html("p", { class: "row" }, title, ...choices)] : []),
  ];
}

/**
 * An offer holds only for the state in which it was made.
 * @param {Edit} edit @param {string} state @param {Store} store
 */
function takeOffer(edit, state, store) {
  if (store.isSettled && store.state === state) store.edit([edit]);
}

/**
 * The range of the bias, on a line through 0. An open end runs off the line.
 * @param {{title: string, range: (number | null)[], label: string}} reply
 */
function rangeBar({ title, range: ends, label }) {
  const largest = Math.max(...ends.map((end) => Math.abs(end ?? 0)));
  // The scale changes seldom, so that a slider moves the bar and not the axis.
  const reach = 4 ** Math.ceil(Math.log(largest || 1) / Math.log(4));
  const [low, high] = ends.map((end, side) =>
    end === null ? side * 300 : 150 + (140 * end) / reach,
  );
  const picture = svg(
    "svg",
    { viewBox: "0 0 300 36", "aria-hidden": "true" },
    svg("rect", { x: low - 1.5, width: high - low + 3, y: 4, height: 14, rx: 2 }),
    svg("path", { d: "M0,11 H300 M150,0 V22 M10,8 V14 M290,8 V14" }),
    ...[-reach, 0, reach].map((value, index) => {
      const anchor = ["start", "middle", "end"][index];
      const shown = String(Number(value.toPrecision(2))).replace("-", "−");
      return svg("text", { x: 150 * index, y: 34, "text-anchor": anchor }, shown);
    }),
  );
  return [html("p", {}, title, html("strong", {}, label)), picture];
}
