// The totals, the verdict and the pipeline's graph.

/** @type {(status: any) => void} */
function showTotals(status) {
  const report = status?.report;
  /** @type {any[]} */
  const cameras = report?.cameras ?? [];
  const live = cameras.filter((camera) => named(/** @type {Feed[]} */ (status.feeds), camera.name)?.state === "live");
  const isMeasured = status?.measured && report.wall_s > 0;
  const totals = {
    "Frames a second": isMeasured && live.reduce((sum, camera) => sum + camera.fps, 0).toFixed(1),
    "Cameras live": status && `${live.length} of ${cameras.length}`,
    "Latency p99": isMeasured && live.length > 0 && millis(Math.max(...live.map((camera) => camera.latency_ms.p99))),
    "CPU cores": isMeasured && (report.cpu_s / report.wall_s).toFixed(2),
  };
  byId("totals").replaceChildren(...Object.entries(totals).map(([name, value]) =>
    make("div", "card", make("dt", "", name), make("dd", "", value || "–"))));
  setText(byId("device"), status ? `${report.backend} · ${report.device}` : "");
}

/**
 * A pipeline may keep up only because a part of it is broken, and must not look well then.
 * @type {(status: any) => string[]}
 */
function troublesIn(status) {
  /** @type {Feed[]} */
  const feeds = status?.feeds ?? [];
  const dark = feeds.filter((feed) => !["live", "ended"].includes(feed.state)).map((feed) => feed.name);
  const names = dark.length > 3 ? `${dark.length} cameras` : dark.join(", ");
  return [...(dark.length > 0 ? [`No picture from ${names}.`] : []), ...(status && faultsIn(status.report) ? ["Something is failing; see above."] : [])];
}

/** @type {(verdict: {level: string, text: string}, troubles: string[]) => void} */
function showVerdict(verdict, troubles) {
  setText(byId("verdict"), [...troubles, verdict.text].join(" "));
  byId("verdict").className = `card ${troubles.length > 0 ? "behind" : verdict.level}`;
}

/** @type {(report: {outputs: {name: string, error?: string}[], failing: string[], errors: string[]}) => string} */
function faultsIn({outputs, failing, errors}) {
  return [...outputs.filter((output) => output.error).map((output) => `Output "${output.name}": ${output.error}`),
    ...failing.map((part) => `Failing: ${errors.filter((error) => error.startsWith(`${part}: `)).pop() ?? part}`)].join("\n");
}

/** @type {(errors: string[]) => void} */
function showErrors(errors) {
  byId("errors").hidden = errors.length === 0;
  setText(byId("error-count"), `Errors since the start: ${errors.length}`);
  if (byId("error-list").textContent === errors.join("")) return;
  byId("error-list").replaceChildren(...errors.map((error) => make("li", "", error)));
}

/** @type {(stage: any, status: any) => HTMLElement} */
function makeNode(stage, status) {
  if (!status?.measured) return make("div", "node card", make("b", "", stage.name));
  const level = stage.name === status.verdict.stage ? status.verdict.level : "";
  const flag = {good: "sets the pace", tight: "near its limit", behind: "too slow"}[/** @type {string} */ (level)];
  const fill = make("i", "");
  fill.style.width = `${Math.max(1, 100 * stage.busy)}%`;
  const dropped = countOf(stage.dropped) > 0 ? ` · ${countOf(stage.dropped)} dropped` : "";
  return make("div", `node card ${flag ? `marked ${level}` : ""}`, make("span", "flag", flag ?? ""),
      make("b", "", stage.name), make("div", "bar", fill),
      make("small", "", `${stage.fps.toFixed(1)} fps · ${(100 * stage.busy).toFixed(0)}% busy${dropped}`),
      make("small", "", `${millis(stage.time_ms.p50)}, p99 ${millis(stage.time_ms.p99)}`),
      make("small", "", `waits ${millis(stage.wait_ms.p50)} · ${stage.stream === null ? "thread" : `stream ${stage.stream}`}`));
}

/** @type {(from: HTMLElement, to: HTMLElement) => string} */
function edgeBetween(from, to) {
  if (getComputedStyle(byId("nodes")).flexDirection === "column") {
    const [x0, y0] = [from.offsetLeft + from.offsetWidth / 2, from.offsetTop + from.offsetHeight];
    const [x1, y1] = [to.offsetLeft + to.offsetWidth / 2, to.offsetTop];
    return `M${x0} ${y0}C${x0} ${y1} ${x1} ${y0} ${x1} ${y1}`;
  }
  const [x0, y0] = [from.offsetLeft + from.offsetWidth, from.offsetTop + from.offsetHeight / 2];
  const [x1, y1] = [to.offsetLeft, to.offsetTop + to.offsetHeight / 2];
  return `M${x0} ${y0}C${x1} ${y0} ${x0} ${y1} ${x1} ${y1}`;
}

/** @type {(status: any) => void} */
function showGraph(status) {
  /** @type {{name: string, kind: string, from: string[]}[]} */
  const rows = status?.report.stages ?? [];
  const stages = rows.filter((stage) => stage.kind !== "preview");
  const nodes = new Map();
  /** @type {HTMLElement[]} */
  const ranks = [];
  for (const stage of stages) {
    const rank = Math.max(-1, ...stage.from.map((name) => nodes.get(name)?.rank ?? -1)) + 1;
    nodes.set(stage.name, {rank, element: makeNode(stage, status)});
    (ranks[rank] ??= make("div", "rank")).append(nodes.get(stage.name).element);
  }
  byId("nodes").replaceChildren(...ranks);
  const edges = stages.flatMap((stage) => stage.from.filter((name) => nodes.has(name))
      .map((name) => edgeBetween(nodes.get(name).element, nodes.get(stage.name).element)));
  byId("edges").setAttribute("d", edges.join(""));
}
