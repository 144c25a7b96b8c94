// Every page works without these. They add what a server cannot do.
import "./drawer.js";
import "./forms.js";
import "./keys.js";
import "./live.js";
import "./tip.js";
import { markFound } from "./found.js";
import { jumpWithinPage } from "./jump.js";

document.addEventListener("click", jumpWithinPage);
markFound(true);

// The queue scrolls by itself, and should show the item in hand.
const item = document.querySelector(".queue [aria-current]");
const queue = item?.closest("ol");
if (item instanceof HTMLElement && queue) queue.scrollTop = item.offsetTop - queue.clientHeight / 2;
