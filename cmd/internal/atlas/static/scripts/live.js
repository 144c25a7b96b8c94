// Keeps a page up to date: when the log has grown, it fetches the page again and changes what differs.
import { markFound } from "./found.js";
import { load } from "./load.js";
import { morph } from "./morph.js";
import { signIn } from "./sign-in.js";

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const indicator = document.getElementById("pulse");

/** @returns {Promise<string>} why the page is out of date, or "" if it is current */
async function update() {
  const answer = await fetch("/api/pulse").catch(() => null);
  if (!answer) return "The Atlas has stopped";
  // The password changes when the Atlas restarts.
  if (answer.status === 401 && (await signIn().catch(() => false))) return "";
  if (!answer.ok) return "Open the new link";
  const { position } = await answer.json();
  if (position === null) return "The node is away";
  if (String(position) === main.dataset.position && main.dataset.live !== "always") return "";
  const address = location.href;
  const fresh = (await load(address, { "Ebo-Refresh": "true" }))?.querySelector("main");
  if (!fresh) return "Out of date";
  if (address !== location.href) return "";
  // A reader who has scrolled to the end of a conversation stays at its end.
  const last = () => main.querySelector("#steps > :last-child");
  const before = last();
  const bottom = before?.getBoundingClientRect().bottom ?? 0;
  morph(main, fresh);
  markFound();
  if (scrollY > 0 && bottom > 0 && bottom <= innerHeight && last() !== before) last()?.scrollIntoView({ block: "nearest" });
  return "";
}

/** @param {HTMLElement} status */
async function watch(status) {
  for (let delay = 0; ; ) {
    await new Promise((resolve) => setTimeout(resolve, Math.max(delay, 700)));
    if (document.hidden) continue;
    const began = performance.now();
    const problem = await update().catch(() => "Out of date");
    if (status.textContent !== (problem || "Live")) status.textContent = problem || "Live";
    status.classList.toggle("away", problem !== "");
    // Back off if the page is slow to render, so that polling does not keep the node busy.
    delay = problem ? 3000 : Math.min(4 * (performance.now() - began), 15000);
  }
}

if (indicator) watch(indicator);
