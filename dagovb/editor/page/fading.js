// The one rule for all that Python has sent: it fades unless it is about what the user has now.

/** @import {Store} from "./store.js" */

const GRACE = 150; // milliseconds, so that nothing flickers if its successor comes at once

/**
 * Gives a function to call when the element's content has changed.
 * @param {Store} store @param {Element} element @param {() => boolean} isAboutTheView
 */
export function fadeWhenStale(store, element, isAboutTheView) {
  let timer = 0;
  function check() {
    const isStale = !(store.isSettled && isAboutTheView());
    if (isStale === element.classList.contains("stale")) return;
    element.classList.toggle("stale", isStale);
    element.classList.remove("faded");
    clearTimeout(timer);
    // A delay in CSS would do, but the browser would spend a click's time preparing it.
    if (isStale) timer = setTimeout(() => element.classList.add("faded"), GRACE);
  }
  store.on(["state"], check);
  return check;
}
