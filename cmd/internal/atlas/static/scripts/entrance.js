// Runs on the sign-in page, which replaces any page until the browser is signed in. It then continues to the requested page.
import { signIn } from "./sign-in.js";

const entrance = /** @type {HTMLElement} */ (document.getElementById("entrance"));
const { id, key, next } = entrance.dataset;

/** Reports whether this page has just reloaded itself, and the browser is still not signed in. */
function inReloadLoop() {
  const [entry] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  const again = entry?.type === "reload" && Date.now() - Number(sessionStorage.getItem("signed-in")) < 1000;
  sessionStorage.setItem("signed-in", String(Date.now()));
  return again;
}

const admitted = await signIn(id && key ? { id, key } : undefined).catch(() => false);
if (admitted && next) location.replace(next + location.hash);
else if (admitted && !inReloadLoop()) location.reload();
else entrance.hidden = false;
