// Keeps a page up to date: when the log has grown, it refreshes the page.
import { nextPosition, noteRefresh } from "./connection.js";
import { refresh } from "./refresh.js";

const main = /** @type {HTMLElement} */ (document.querySelector("main"));

async function watch() {
  for (;;) {
    const position = await nextPosition();
    const began = performance.now();
    const isCurrent = position === main.dataset.position && main.dataset.live !== "always";
    noteRefresh(isCurrent || (await refresh().catch(() => false)));
    // Back off if the page is slow to render, so that polling does not keep the node busy.
    await new Promise((resolve) => setTimeout(resolve, Math.min(4 * (performance.now() - began), 15000)));
  }
}

if (main.dataset.live) watch();
