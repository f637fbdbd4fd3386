// Which view is shown, and asking camlane how it stands.

/** With these, what is shown is never more than 2.5 s old. */
const ASK_EVERY_MS = 500;
const ANSWER_WITHIN_S = 2;

/** @type {any} Null while camlane does not answer. */
let lastStatus = null;
let needsToken = false;
let statusesAsked = 0;
let statusShown = 0;

/** The view is in the address, so that Back and a reload do what they do elsewhere. */
const addressed = () => new URLSearchParams(location.hash.slice(1));

/** @type {(place: Record<string, string>) => void} */
function goTo(place) {
  const hash = new URLSearchParams(place).toString();
  if (hash !== location.hash.slice(1)) history.pushState({isOurs: true}, "", hash ? `#${hash}` : location.pathname);
  show();
}

function show() {
  const shown = needsToken ? "login" : addressed().get("view") === "calibration" ? "calibration" : "live";
  for (const view of ["login", "live", "calibration"]) byId(view).hidden = view !== shown;
  for (const view of ["live", "calibration"]) byId(`show-${view}`).setAttribute("aria-pressed", view === shown);
  if (statusShown === 0) return;
  showLive(lastStatus);
  if (shown === "calibration" || !lastStatus) showCalibration(lastStatus);
}

async function refresh() {
  const asked = ++statusesAsked;
  let status = null;
  let isRefused = false;
  try {
    status = await (await request(`api/status?stage=${encodeURIComponent(byId("stage").value)}`, ANSWER_WITHIN_S)).json();
  } catch (error) {
    isRefused = error instanceof Refused && error.status === 401;
  }
  if (asked < statusShown) return;
  statusShown = asked;
  lastStatus = status;
  needsToken = isRefused;
  const wrongToken = tokens[0] ? "That token is wrong." : "";
  setText(byId("banner"), status ? faultsIn(status.report) : isRefused ? wrongToken : "camlane does not answer. Trying again.");
  byId("banner").hidden = !byId("banner").textContent;
  show();
}

async function keepRefreshing() {
  for (;; await sleep(ASK_EVERY_MS)) if (!document.hidden) await refresh();
}

byId("show-live").onclick = () => goTo({});
byId("show-calibration").onclick = () => goTo({view: "calibration"});
byId("login").onsubmit = (/** @type {Event} */ event) => {
  event.preventDefault();
  setTokens([byId("token").value]);
  refresh();
};
addEventListener("popstate", () => {
  takeTokenFromAddress();
  show();
});
document.addEventListener("visibilitychange", () => {
  if (document.hidden) return;
  // What was true when the tab was hidden need not be so now.
  showVerdict({level: "unknown", text: "Measuring…"}, []);
  showTotals(null);
  refresh();
});
takeTokenFromAddress();
show();
keepRefreshing();
