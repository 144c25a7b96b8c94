// Signs this browser in without a cookie, which would be sent to every port of the host. See browsers.go.

/** @typedef {{ id: string, key: CryptoKey }} BrowserKey */

const encoder = new TextEncoder();

/**
 * @param {Record<string, string>} [headers]
 * @returns {Promise<{ atlas: string, challenge: string, admitted: boolean }>}
 */
async function fetchStatus(headers = {}) {
  return (await fetch("/sign-in", { headers })).json();
}

/**
 * Runs one IndexedDB request on this origin's stored keys, and waits until its transaction is committed.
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
async function storeKey(atlas, issued) {
  const key = await crypto.subtle.importKey("raw", encoder.encode(issued.key), { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  const stored = { id: issued.id, key };
  // If the key cannot be stored, the browser stays signed in until the Atlas stops.
  await withKeys((keys) => keys.put(stored, atlas)).catch(() => {});
  return stored;
}

/**
 * Makes the browser send the password for the current challenge from now on.
 * @param {{ id: string, key: string }} [issued] the new key, if the page was opened with the Atlas's link
 * @returns {Promise<boolean>} whether the browser is signed in
 */
export async function signIn(issued) {
  const { atlas, challenge } = await fetchStatus();
  const stored = issued ? await storeKey(atlas, issued) : await withKeys((keys) => keys.get(atlas));
  if (!stored) return false;
  const signature = new Uint8Array(await crypto.subtle.sign("HMAC", stored.key, encoder.encode(challenge)));
  const user = `${challenge}-${stored.id}`;
  const password = Array.from(signature, (byte) => byte.toString(16).padStart(2, "0")).join("");
  const tried = await fetchStatus({ Authorization: `Basic ${btoa(`${user}:${password}`)}` });
  if (!tried.admitted) return false;
  // A browser remembers a password only if it is given in this way.
  await new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("GET", "/sign-in", true, user, password);
    request.setRequestHeader("Ebo-Sign-In", "true");
    request.onloadend = resolve;
    request.send();
  });
  return (await fetchStatus()).admitted;
}
