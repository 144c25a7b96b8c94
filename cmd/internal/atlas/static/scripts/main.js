// Every page works without these scripts. They add only what the server cannot do.
import "./connection.js";
import "./copy.js";
import "./drawer.js";
import "./forms.js";
import "./keys.js";
import "./live.js";
import "./review.js";
import "./tip.js";
import { openConversation } from "./conversation.js";
import { markFound } from "./found.js";
import { jumpWithinPage } from "./jump.js";

document.addEventListener("click", jumpWithinPage);
markFound(document);
openConversation();
