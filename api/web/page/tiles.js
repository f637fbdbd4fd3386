// The cameras' pictures.

/** @typedef {{name: string, state: string, why: string, period_s: number, patience_s: number}} Feed */

/** The longer side of a picture that is not asked for at full size. */
const SCALED_SIDE = 720;

/** One feed after one stage. It asks for pictures for as long as it is in the page. */
class Tile {
  /** @param {string} name @param {string} stage */
  constructor(name, stage) {
    this.name = name;
    this.stage = stage;
    /** @type {Feed | undefined} It is unknown while camlane does not answer. */
    this.feed = undefined;
    this.pictureAt = -Infinity;
    this.watchedSince = Infinity;
    this.image = Object.assign(make("img", ""), {alt: `The picture of ${name}`});
    this.why = make("span", "no-picture");
    this.state = make("span", "state");
    this.facts = make("small", "");
    const screen = make("button", "screen", this.image, this.why);
    screen.onclick = () => (this.isLarge() ? closeTile() : openTile(name));
    this.element = make("figure", "tile card dark", screen, make("figcaption", "", make("b", "", name), this.state, this.facts));
  }

  isLarge() {
    return this.element.classList.contains("large");
  }

  /** Asking only while it is on show is what keeps an unwatched pipeline from encoding. */
  isWatched() {
    const box = this.element.getBoundingClientRect();
    return !document.hidden && box.height > 0 && box.bottom > -innerHeight && box.top < 2 * innerHeight;
  }

  async keepAsking() {
    for (let id = ""; this.element.isConnected;) {
      const started = performance.now();
      if (this.feed && this.isWatched()) {
        this.watchedSince = Math.min(this.watchedSince, started);
        id = await this.load(id).catch(() => id);
      } else {
        this.watchedSince = Infinity;
      }
      this.showPictureOrWhyNot();
      const period = this.feed?.state === "live" ? 1000 * this.feed.period_s / 4 : Infinity;
      await sleep(Math.min(Math.max(period, 70), 400) - (performance.now() - started));
    }
    URL.revokeObjectURL(this.image.src);
  }

  /** @param {string} after @returns {Promise<string>} The id of the picture that it now has. */
  async load(after) {
    const side = Math.max(this.element.clientWidth, this.element.clientHeight) * devicePixelRatio;
    const picture = await fetchPicture(this.name, this.stage, this.isLarge() && side > SCALED_SIDE, after);
    if (!picture) return after;
    showPicture(this.image, picture);
    this.element.classList.toggle("wide", picture.decoded.width > picture.decoded.height);
    this.pictureAt = performance.now();
    return picture.id;
  }

  /** An old picture must not pass for a live one. */
  showPictureOrWhyNot() {
    const feed = this.feed;
    const isRecent = (/** @type {number} */ moment) => performance.now() - moment < 1000 * (feed?.patience_s ?? 0);
    const mayHaveFrames = feed?.state === "live" || feed?.state === "failing";
    this.element.classList.toggle("dark", !(mayHaveFrames && isRecent(this.pictureAt)));
    const whyIfLive = isRecent(this.watchedSince) ? "Waiting for a frame…" : `No picture comes after ${this.stage}`;
    setText(this.why, !feed ? "No picture: camlane does not answer" : feed.why ? `No picture: ${feed.why}` : whyIfLive);
  }

  /** @param {any} status Null while camlane does not answer. */
  update(status) {
    this.feed = status ? named(status.feeds, this.name) : undefined;
    const state = this.feed?.state ?? "unknown";
    setText(this.state, state);
    this.state.className = `state ${state}`;
    if (status) this.element.classList.toggle("joined", !named(status.report.cameras, this.name));
    this.showPictureOrWhyNot();
    const isDark = this.element.classList.contains("dark");
    setText(this.facts, state === "live" && status.measured ? this.factsIn(status.report) : isDark ? "" : this.feed?.why ?? "");
  }

  /** @param {any} report @returns {string} */
  factsIn(report) {
    /** @type {any} */
    const camera = named(report.cameras, this.name);
    /** @type {any} */
    const join = named(report.stages, this.name);
    if (!camera) return `${(join?.fps ?? 0).toFixed(1)} fps · skew p99 ${millis(join?.skew_ms?.p99 ?? 0)}`;
    return `${camera.width}×${camera.height} · ${camera.fps.toFixed(1)} fps · ` +
        `latency ${millis(camera.latency_ms.p50)} · ${countOf(camera.dropped)} dropped`;
  }
}

/** @type {Tile[]} */
let tiles = [];

/**
 * The chosen stage's feeds, then the cameras that do not come out of it, as they are decoded.
 * @type {(layout: {stage: string, feeds: string[]}[], stage: string) => void}
 */
function arrangeTiles(layout, stage) {
  const feeds = layout.find((entry) => entry.stage === stage)?.feeds ?? [];
  const places = [...feeds.map((name) => ({name, stage})),
    ...layout[0].feeds.filter((name) => !feeds.includes(name)).map((name) => ({name, stage: layout[0].stage}))];
  if (JSON.stringify(places) === JSON.stringify(tiles.map((tile) => ({name: tile.name, stage: tile.stage})))) return;
  tiles = places.map((place) => new Tile(place.name, place.stage));
  byId("tiles").replaceChildren(...tiles.map((tile) => tile.element));
  byId("tiles").className = tiles.length > 6 ? "many" : tiles.length > 2 ? "several" : "";
  for (const tile of tiles) tile.keepAsking();
}

/** @type {(name: string | null) => void} */
function enlargeTile(name) {
  for (const tile of tiles) tile.element.classList.toggle("large", tile.name === name);
  document.body.classList.toggle("one-tile", !byId("live").hidden && tiles.some((tile) => tile.isLarge()));
}
