// Keeps a page up to date: when the log has grown, it fetches the page again and changes what differs.
import { nextPosition, noteRefresh } from "./connection.js";
import { markFound } from "./found.js";
import { load } from "./load.js";
import { morph } from "./morph.js";

const main = /** @type {HTMLElement} */ (document.querySelector("main"));

/**
 * @param {string} position the log's last
 * @returns {Promise<boolean>} false if the page could not be fetched
 */
async function update(position) {
  if (position === main.dataset.position && main.dataset.live !== "always") return true;
  const address = location.href;
  const fresh = (await load(address))?.querySelector("main");
  if (!fresh) return false;
  if (address !== location.href) return true;
  // A reader who has scrolled to the end of a conversation stays at its end.
  const last = () => main.querySelector("#steps > :last-child");
  const before = last();
  const bottom = before?.getBoundingClientRect().bottom ?? 0;
  morph(main, fresh);
  markFound();
  if (scrollY > 0 && bottom > 0 && bottom <= innerHeight && last() !== before) last()?.scrollIntoView({ block: "nearest" });
  return true;
}

async function watch() {
  for (;;) {
    const position = await nextPosition();
    const began = performance.now();
    noteRefresh(await update(position).catch(() => false));
    // Back off if the page is slow to render, so that polling does not keep the node busy.
    await new Promise((resolve) => setTimeout(resolve, Math.min(4 * (performance.now() - began), 15000)));
  }
}

if (main.dataset.live) watch();
