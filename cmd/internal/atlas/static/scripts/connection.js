// Watches the Atlas and its node. While either is gone, the page says so, and marks what it shows as last seen.
import { signIn } from "./sign-in.js";

// The timeout is longer than the Atlas waits for its node, so that a silent node is not taken for a silent Atlas.
const interval = 700;
const timeout = 5000;

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const indicator = document.getElementById("pulse");
const notice = /** @type {HTMLElement} */ (document.getElementById("connection"));

let lastSeen = new Date();
let refreshFailed = false;
/** @type {((position: string) => void)[]} */
const waiting = [];

/** @returns {Promise<string>} the log's last position, once the node next answers */
export const nextPosition = () => new Promise((resolve) => waiting.push(resolve));

/** @param {boolean} succeeded whether the page's latest attempt to bring itself up to date did */
export function noteRefresh(succeeded) {
  refreshFailed = !succeeded;
}

/** @returns {Promise<{ position?: string, problem?: string, explanation?: string }>} */
async function ask() {
  try {
    const answer = await fetch("/api/pulse", { signal: AbortSignal.timeout(timeout) });
    // The password changes when the Atlas restarts.
    if (answer.status === 401 && (await signIn().catch(() => false))) return {};
    if (!answer.ok) return { problem: "Signed out", explanation: "This browser is no longer let in. Open the link that 'ebo atlas' printed." };
    const { position, problem } = await answer.json();
    return position === null ? { problem: "The node is away", explanation: problem } : { position: String(position) };
  } catch (error) {
    if (error instanceof DOMException && error.name === "TimeoutError") return { problem: "The Atlas does not answer", explanation: "The Atlas does not answer, and may be suspended." };
    return { problem: "The Atlas has stopped", explanation: "The Atlas has stopped. Start it again with 'ebo atlas'." };
  }
}

/**
 * Leaves equal text alone, because a screen reader reads each change aloud.
 * @param {Element} element
 * @param {string} text
 */
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @param {HTMLElement} status */
function show(status, problem = "", explanation = "") {
  setText(status, problem || (main.dataset.live ? "Live" : ""));
  status.classList.toggle("away", problem !== "");
  // This is the page that stands in for one which the node was away for. It has no figures, and says the rest itself.
  if (main.dataset.live === "node") return;
  document.body.classList.toggle("last-seen", problem !== "");
  notice.hidden = !problem;
  const time = lastSeen.toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
  setText(notice, problem && `${explanation} This page shows what was last seen, on ${time}.`);
  // These elements state what holds right now. The next refresh puts their content back.
  if (problem) for (const claim of main.querySelectorAll("[data-away]")) setText(claim, claim.getAttribute("data-away") ?? "");
}

/** @param {HTMLElement} status */
async function watch(status) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, interval));
    if (document.hidden) continue;
    const { position, problem, explanation } = await ask();
    if (problem) show(status, problem, explanation);
    if (!position) continue;
    if (main.dataset.live === "node") return location.reload();
    if (refreshFailed) show(status, "Out of date", "The latest update failed. Reload to see why.");
    else show(status);
    if (main.dataset.live && !refreshFailed) lastSeen = new Date();
    for (const resolve of waiting.splice(0)) resolve(position);
  }
}

if (indicator) watch(indicator);
