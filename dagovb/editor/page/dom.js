// Making elements. A string child is always text, so no name can become markup.

/** @typedef {Record<string, string | number | boolean | ((event: any) => unknown)>} Attributes */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes A function is a listener for the event of that name.
 * @param {(Node | string)[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} text @param {() => unknown} click @param {Attributes} attributes */
export function button(text, click, attributes = {}) {
  return html("button", { type: "button", click, ...attributes }, text);
}

/** What Python wrote, which it has escaped. @param {{html?: string, error?: string}} reply */
export function words(reply) {
  const element = html("div", {}, html("p", {}, reply.error ?? ""));
  if (reply.html !== undefined) element.innerHTML = reply.html;
  return element;
}

/**
 * Like `replaceChildren`, but it leaves alone the children that are already in their places.
 * @param {Element} parent @param {Element[]} children
 */
export function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = child.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

/** @param {Element} element */
export function hasFocus(element) {
  const root = /** @type {ShadowRoot} */ (element.getRootNode());
  return element.contains(root.activeElement ?? null);
}

/**
 * Shows a modal dialog, and resolves to the choice made, or to "" if it is dismissed.
 * @param {HTMLElement} parent
 * @param {string} title
 * @param {(Node | string)[]} body A button here is a choice too, and gives its value.
 * @param {string[]} choices Enter takes the first.
 * @returns {Promise<string>}
 */
export function choose(parent, title, body, choices) {
  const buttons = choices.map((value) => html("button", { value }, value));
  const row = html("div", { class: "row" }, ...buttons);
  const form = html("form", { method: "dialog" }, html("h2", {}, title), ...body, row);
  const dialog = html("dialog", { "aria-label": title }, form);
  // A hosted notebook's sandbox may forbid submitting a form, even this kind.
  for (const choice of form.querySelectorAll("button")) {
    choice.addEventListener("click", (event) => {
      event.preventDefault();
      dialog.close(choice.value);
    });
  }
  parent.append(dialog);
  dialog.showModal();
  dialog.scrollTop = 0; // a long one would open at its buttons
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue);
    });
  });
}

/** @param {HTMLElement} parent @param {string} title @param {string} text @param {string} yes */
export async function confirm(parent, title, text, yes) {
  return (await choose(parent, title, [html("p", {}, text)], ["Cancel", yes])) === yes;
}

/**
 * @template {Element} E
 * @param {E} element @param {Attributes} attributes @param {(Node | string)[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...children);
  return element;
}
