// Requests to camlane, and its token.

/** @typedef {{id: string, decoded: HTMLImageElement}} Picture */

/** camlane's own answer, as against none. */
class Refused extends Error {
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * The one to send, then any other that the address may have meant.
 * @type {string[]}
 */
let tokens = recall("sessionStorage", "tokens") ?? [];

/** @type {(candidates: string[]) => void} */
function setTokens(candidates) {
  tokens = [...new Set(candidates.map((token) => token.trim()))];
  remember("sessionStorage", "tokens", tokens);
}

/** @type {(text: string, escapes: RegExp) => string} */
function decodeEscapes(text, escapes) {
  return text.replace(escapes, (escape) => {
    try {
      return decodeURIComponent(escape);
    } catch {
      return escape;
    }
  });
}

/** A token after #token= may be escaped by whoever made the link, or typed as it is and escaped by the browser. */
function takeTokenFromAddress() {
  const given = location.hash.match(/^#token=(.*)/)?.[1];
  if (given === undefined) return;
  const anyEscape = /%[0-7][\dA-F]|%[C-F][\dA-F](%[89AB][\dA-F])+/gi;
  const browsersEscape = /%(20|22|3C|3E|60)|%[C-F][\dA-F](%[89AB][\dA-F])+/g;
  setTokens([decodeEscapes(given, anyEscape), decodeEscapes(given, browsersEscape), given]);
  history.replaceState(null, "", location.pathname);
}

/** A header is bytes, and the config's token is UTF-8. */
function authorization() {
  const bytes = new TextEncoder().encode(tokens[0] ?? "").filter((byte) => byte >= 32 || byte === 9);
  return `Bearer ${String.fromCharCode(...bytes)}`;
}

/**
 * Throws a Refused for an answer that is no success, and another error for none in time.
 * @param {string} path
 * @param {number} seconds
 * @param {{method: string, type: string, body: BodyInit}} [options]
 * @returns {Promise<Response>}
 */
async function request(path, seconds, options) {
  const token = tokens[0];
  const headers = {...(token && {Authorization: authorization()}), ...(options && {"Content-Type": options.type})};
  const abort = new AbortController();
  setTimeout(() => abort.abort(), 1000 * seconds);
  const response = await fetch(path, {method: options?.method, body: options?.body, headers, signal: abort.signal})
      .catch(() => Promise.reject(new Error("camlane does not answer")));
  if (response.ok) return response;
  if (response.status === 401 && token === tokens[0] && tokens.length > 1) setTokens(tokens.slice(1));
  if (response.status === 401 && token !== tokens[0]) return request(path, seconds, options);
  throw new Refused(await response.text(), response.status);
}

/** @type {(method: string, path: string, body: any) => Promise<any>} */
async function sendJson(method, path, body) {
  return (await request(path, 30, {method, type: "application/json", body: JSON.stringify(body)})).json();
}

/**
 * As bytes, so that it is read as a file on camlane's own disk would be.
 * @type {(path: string, file: File) => Promise<any>}
 */
async function sendFile(path, file) {
  if (file.size > 256 * 1024) throw new Error(`${file.name} is not a lens or rig file that the page takes: it is over 256 KiB`);
  const options = {method: "POST", type: "application/octet-stream", body: file};
  return (await request(`${path}?name=${encodeURIComponent(file.name)}`, 30, options)).json();
}

/**
 * The latest picture, decoded, or null if there is none since the one with that id. It never waits for a frame,
 * since a browser has only six connections for all cameras and the figures.
 * @type {(feed: string, stage: string, isFull: boolean, after: string) => Promise<Picture | null>}
 */
async function fetchPicture(feed, stage, isFull, after) {
  const query = new URLSearchParams({stage, after, ...(isFull && {size: "full"})});
  const response = await request(`snapshot/${encodeURIComponent(feed)}.jpg?${query}`, 10);
  if (response.status === 204) return null;
  const decoded = Object.assign(new Image(), {src: URL.createObjectURL(await response.blob())});
  await decoded.decode();
  return {id: response.headers.get("X-Picture-Id") ?? "", decoded};
}

/** @type {(image: HTMLImageElement, picture: Picture) => void} */
function showPicture(image, picture) {
  URL.revokeObjectURL(image.src);
  image.src = picture.decoded.src;
}
