// Lets this browser in without a cookie, which would go to every port of the host. See browsers.go.

/** @typedef {{ id: string, key: CryptoKey }} BrowserKey */

const encoder = new TextEncoder();

/**
 * @param {Record<string, string>} [headers]
 * @returns {Promise<{ atlas: string, challenge: string, admitted: boolean }>}
 */
async function ask(headers = {}) {
  return (await fetch("/sign-in", { headers })).json();
}

/**
 * Makes one request of the keys that this origin has stored, and waits until that is committed.
 * @param {(keys: IDBObjectStore) => IDBRequest} use
 * @returns {Promise<any>}
 */
function withKeys(use) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open("ebo-atlas");
    opening.onupgradeneeded = () => opening.result.createObjectStore("keys");
    opening.onerror = () => reject(opening.error);
    opening.onsuccess = () => {
      const transaction = opening.result.transaction("keys", "readwrite");
      const request = use(transaction.objectStore("keys"));
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error);
      opening.result.close();
    };
  });
}

/**
 * Stores a new key in a form that no script can read again.
 * @param {string} atlas
 * @param {{ id: string, key: string }} issued
 * @returns {Promise<BrowserKey>}
 */
async function keep(atlas, issued) {
  const key = await crypto.subtle.importKey("raw", encoder.encode(issued.key), { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  const kept = { id: issued.id, key };
  // A browser that stores nothing is let in until the Atlas ends.
  await withKeys((keys) => keys.put(kept, atlas)).catch(() => {});
  return kept;
}

/**
 * Has the browser send this start's password from now on.
 * @param {{ id: string, key: string }} [issued] the key that a link has brought
 * @returns {Promise<boolean>} whether the browser is let in
 */
export async function signIn(issued) {
  const { atlas, challenge } = await ask();
  const kept = issued ? await keep(atlas, issued) : await withKeys((keys) => keys.get(atlas));
  if (!kept) return false;
  const signature = new Uint8Array(await crypto.subtle.sign("HMAC", kept.key, encoder.encode(challenge)));
  const user = `${challenge}-${kept.id}`;
  const password = Array.from(signature, (byte) => byte.toString(16).padStart(2, "0")).join("");
  const tried = await ask({ Authorization: `Basic ${btoa(`${user}:${password}`)}` });
  if (!tried.admitted) return false;
  // A browser remembers a password only if it is given in this way.
  await new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("GET", "/sign-in", true, user, password);
    request.setRequestHeader("Ebo-Sign-In", "true");
    request.onloadend = resolve;
    request.send();
  });
  return (await ask()).admitted;
}
