// Every page works without these scripts. They add only what the server cannot do.
import "./connection.js";
import "./copy.js";
import "./drawer.js";
import "./forms.js";
import "./keys.js";
import "./live.js";
import "./tip.js";
import { openConversation } from "./conversation.js";
import { markFound } from "./found.js";
import { jumpWithinPage } from "./jump.js";

document.addEventListener("click", jumpWithinPage);
markFound(document);
openConversation();

// The review queue has its own scroll bar. Centre the current item in it.
const item = document.querySelector(".queue [aria-current]");
const queue = item?.closest("ol");
if (item instanceof HTMLElement && queue) queue.scrollTop = item.offsetTop - queue.clientHeight / 2;
