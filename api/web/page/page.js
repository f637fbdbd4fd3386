// The live view. Whatever comes from the config goes into the page as text, never as markup.

/** @type {(id: string) => any} */
const byId = (id) => document.getElementById(id);
/** @type {(ms: number) => Promise<void>} */
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
/** @type {(ms: number) => string} */
const millis = (ms) => `${ms.toFixed(ms < 1 ? 3 : ms < 10 ? 2 : 1)} ms`;
/** @type {(drops: Object<string, number>) => number} */
const countOf = (drops) => Object.values(drops).reduce((sum, count) => sum + count, 0);

/** @type {(tag: string, className: string, ...children: (Node | string)[]) => any} */
function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), {className});
  element.append(...children);
  return element;
}

let token = decodeURIComponent(location.hash.match(/^#token=(.*)/)?.[1] ?? "") || sessionStorage.getItem("token") || "";
if (location.hash) history.replaceState(null, "", location.pathname);
let layout = [];
let tiles = new Map();

/** @type {(path: string, options?: RequestInit) => Promise<Response>} */
async function request(path, options = {}) {
  const headers = {...options.headers, ...(token ? {Authorization: `Bearer ${token}`} : {})};
  const response = await fetch(path, {...options, headers, signal: AbortSignal.timeout(20000)});
  if (!response.ok) throw Object.assign(new Error(await response.text()), {status: response.status});
  return response;
}

/** @type {(image: HTMLImageElement, camera: string, stage?: string) => Promise<void>} */
async function loadPicture(image, camera, stage) {
  const query = stage ? `?stage=${encodeURIComponent(stage)}` : "";
  const picture = await (await request(`snapshot/${encodeURIComponent(camera)}.jpg${query}`)).blob();
  const before = image.src;
  image.src = URL.createObjectURL(picture);
  await image.decode().finally(() => URL.revokeObjectURL(before));
}

/** @type {(message: string) => void} */
function showBanner(message) {
  byId("banner").textContent = message;
  byId("banner").hidden = !message;
}

/** @type {(name: string, stage: string) => object} */
function makeTile(name, stage) {
  const image = Object.assign(make("img", ""), {alt: `The picture of ${name}`});
  const tile = {state: make("span", "state"), facts: make("small", ""), askedAt: 0};
  tile.element = make("figure", "tile card dark", make("div", "screen", image, make("span", "no-picture", "No picture")),
      make("figcaption", "", make("b", "", name), tile.state, tile.facts));
  (async () => {
    // Asking only while the tile is on show is what keeps an unwatched pipeline from encoding.
    for (await sleep(0); tile.element.isConnected; await sleep(70)) {
      const watched = !document.hidden && !byId("live").hidden;
      tile.askedAt = Date.now();
      const shown = watched && await loadPicture(image, name, stage).then(() => true, () => false);
      tile.element.classList.toggle("dark", !shown);
      if (!shown) await sleep(300);
    }
  })();
  return tile;
}

/** Shows the chosen stage's feeds, and the cameras that a join has taken in. */
function buildTiles() {
  const stage = byId("stage").value;
  const feeds = layout.find((entry) => entry.stage === stage).feeds;
  tiles = new Map(feeds.map((name) => [name, makeTile(name, stage)]));
  for (const name of layout[0].feeds) if (!tiles.has(name)) tiles.set(name, makeTile(name, "decode"));
  byId("tiles").replaceChildren(...[...tiles.values()].map((tile) => tile.element));
}

/** @type {(report: any) => void} */
function showCameras(report) {
  for (const [name, tile] of tiles) {
    const camera = report.cameras.find((row) => row.name === name);
    const join = report.stages.find((row) => row.name === name);
    tile.element.classList.toggle("joined", !camera);
    tile.state.textContent = camera?.state ?? "joined";
    tile.state.className = `state ${camera?.state ?? "live"}`;
    tile.facts.textContent = !camera ? `${(join?.fps ?? 0).toFixed(1)} fps · skew p99 ${millis(join?.skew_ms?.p99 ?? 0)}` :
        camera.error ?? `${camera.width}×${camera.height} · ${camera.fps.toFixed(1)} fps · ` +
        `latency ${millis(camera.latency_ms.p50)} · ${countOf(camera.dropped)} dropped`;
  }
}

/** @type {(report: any) => void} */
function showTotals(report) {
  const live = report.cameras.filter((camera) => camera.state === "live").length;
  const totals = {
    "Frames a second": report.fps.toFixed(1),
    "Cameras live": `${live} of ${report.cameras.length}`,
    "Latency p99": millis(Math.max(...report.cameras.map((camera) => camera.latency_ms.p99))),
    "CPU cores": (report.wall_s > 0 ? report.cpu_s / report.wall_s : 0).toFixed(2),
  };
  byId("totals").replaceChildren(...Object.entries(totals).map(([name, value]) =>
    make("div", "card", make("dt", "", name), make("dd", "", value))));
  byId("device").textContent = `${report.backend} · ${report.device}`;
}

/** @type {(stage: any, isBottleneck: boolean) => HTMLElement} */
function makeNode(stage, isBottleneck) {
  const fill = make("i", "");
  fill.style.width = `${Math.max(1, 100 * stage.busy)}%`;
  const dropped = countOf(stage.dropped) > 0 ? ` · ${countOf(stage.dropped)} dropped` : "";
  return make("div", `node card${isBottleneck ? " bottleneck" : ""}`, make("span", "flag", isBottleneck ? "bottleneck" : ""),
      make("b", "", stage.name), make("div", "bar", fill),
      make("small", "", `${stage.fps.toFixed(1)} fps · ${(100 * stage.busy).toFixed(0)}% busy${dropped}`),
      make("small", "", `${millis(stage.time_ms.p50)}, p99 ${millis(stage.time_ms.p99)}`),
      make("small", "", `waits ${millis(stage.wait_ms.p50)} · ${stage.stream === null ? "thread" : `stream ${stage.stream}`}`));
}

/** @type {(report: any) => void} */
function showPipeline(report) {
  const stages = report.stages.filter((stage) => stage.kind !== "preview");
  const nodes = new Map();
  const ranks = [];
  for (const stage of stages) {
    const rank = Math.max(-1, ...stage.from.map((name) => nodes.get(name)?.rank ?? -1)) + 1;
    nodes.set(stage.name, {rank, element: makeNode(stage, stage.name === report.bottleneck)});
    (ranks[rank] ??= make("div", "rank")).append(nodes.get(stage.name).element);
  }
  byId("nodes").replaceChildren(...ranks);
  const downwards = getComputedStyle(byId("nodes")).flexDirection === "column";
  const port = ({offsetLeft: x, offsetTop: y, offsetWidth: width, offsetHeight: height}, out) =>
    downwards ? [x + width / 2, y + out * height] : [x + out * width, y + height / 2];
  const path = document.createElementNS(byId("edges").namespaceURI, "path");
  path.setAttribute("d", stages.flatMap((stage) => stage.from.filter((name) => nodes.has(name)).map((name) => {
    const [x0, y0] = port(nodes.get(name).element, 1);
    const [x1, y1] = port(nodes.get(stage.name).element, 0);
    return downwards ? `M${x0} ${y0}C${x0} ${y1} ${x1} ${y0} ${x1} ${y1}` : `M${x0} ${y0}C${x1} ${y0} ${x0} ${y1} ${x1} ${y1}`;
  })).join(""));
  byId("edges").replaceChildren(path);
}

/** @type {(name: string) => void} */
function showView(name) {
  for (const view of ["live", "calibration"]) {
    byId(view).hidden = view !== name;
    byId(`show-${view}`).setAttribute("aria-pressed", view === name);
  }
  byId("login").hidden = name !== "login";
}

async function refresh() {
  try {
    // A reload may have changed it.
    const latest = await (await request("api/layout")).json();
    if (JSON.stringify(latest) !== JSON.stringify(layout)) {
      const chosen = layout.length > 0 ? byId("stage").value : "";
      layout = latest;
      byId("stage").replaceChildren(...layout.map((entry) => new Option(entry.stage, entry.stage, false, true)));
      if (layout.some((entry) => entry.stage === chosen)) byId("stage").value = chosen;
      buildTiles();
      if (!byId("login").hidden) showView("live");
    }
    const report = await (await request("api/report?window=recent")).json();
    showTotals(report);
    showCameras(report);
    showPipeline(report);
    showBanner(report.outputs.filter((output) => output.error).map((output) => `${output.name}: ${output.error}`).join("; "));
  } catch (error) {
    layout = [];
    byId("tiles").replaceChildren();
    if (error.status === 401) showView("login");
    showBanner(error.status !== 401 ? "camlane does not answer. Trying again." : token ? "That token is wrong." : "");
  }
}

byId("show-live").onclick = () => showView("live");
byId("stage").onchange = () => {
  buildTiles();
  refresh();
};
byId("login").onsubmit = (event) => {
  event.preventDefault();
  token = byId("token").value;
  sessionStorage.setItem("token", token);
  refresh();
};
setInterval(() => {
  // A request that hangs must not leave an old picture looking live.
  for (const tile of tiles.values()) if (Date.now() - tile.askedAt > 2500) tile.element.classList.add("dark");
}, 500);
(async () => {
  for (;; await sleep(1000)) if (!document.hidden) await refresh();
})();
