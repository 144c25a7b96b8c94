// Shows a native record beside the page, so that the reader keeps their place.
import { load, clickedLink } from "./load.js";

const drawer = /** @type {HTMLDialogElement} */ (document.getElementById("drawer"));

document.addEventListener("click", async (click) => {
  if (click.target === drawer) drawer.close();
  const href = clickedLink(click, "a[data-drawer]")?.getAttribute("href");
  if (!href) return;
  click.preventDefault();
  const record = (await load(href))?.getElementById("record");
  if (!record) return location.assign(href); // that page says what is wrong
  drawer.lastElementChild?.replaceChildren(record);
  drawer.showModal();
  drawer.scrollTop = 0;
});
