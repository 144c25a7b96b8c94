/**
 * Asks for one of the Atlas's pages. It uses XMLHttpRequest, because the content security policy forbids scripts to parse text as markup.
 * @param {string} url
 * @param {URLSearchParams} [fields] a form to post
 * @returns {Promise<XMLHttpRequest>} once it has ended
 */
export function send(url, fields) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open(fields ? "POST" : "GET", url);
    request.responseType = "document";
    request.onloadend = () => resolve(request);
    request.send(fields);
  });
}

/**
 * @param {string} url
 * @returns {Promise<Document | null>} the page, or null if the request failed
 */
export async function load(url) {
  const { status, responseXML } = await send(url);
  return status === 200 ? responseXML : null;
}

/**
 * Returns the clicked link that matches a selector, or null if a modifier key or another button was used, as for a new tab.
 * @param {MouseEvent} click
 * @param {string} selector
 */
export function clickedLink(click, selector) {
  const modified = click.button !== 0 || click.ctrlKey || click.metaKey || click.shiftKey || click.altKey;
  return !modified && click.target instanceof Element ? click.target.closest(selector) : null;
}
