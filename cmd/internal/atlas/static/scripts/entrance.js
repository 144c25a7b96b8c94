// Runs on the page that stands in for any other until the browser is let in, and then goes on to that.
import { signIn } from "./sign-in.js";

const entrance = /** @type {HTMLElement} */ (document.getElementById("entrance"));
const { id, key, next } = entrance.dataset;

/** Reports whether this page has just loaded itself again, to no avail. */
function looping() {
  const [entry] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  const again = entry?.type === "reload" && Date.now() - Number(sessionStorage.getItem("signed-in")) < 1000;
  sessionStorage.setItem("signed-in", String(Date.now()));
  return again;
}

const admitted = await signIn(id && key ? { id, key } : undefined).catch(() => false);
if (admitted && next) location.replace(next + location.hash);
else if (admitted && !looping()) location.reload();
else entrance.hidden = false;
