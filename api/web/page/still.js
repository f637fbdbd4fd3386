// The picture that the ground points are clicked on.

const MOST_ZOOM = 16;
let zoom = 1;
/** Counts the stills that were asked for, so that a late answer for an earlier one is thrown away. */
let stillsAsked = 0;

/** @type {(camera: string) => Promise<void>} */
async function showStill(camera) {
  const asked = ++stillsAsked;
  // Hidden, so that no point is clicked on the picture of the camera before.
  byId("still").hidden = true;
  for (; asked === stillsAsked; await sleep(200)) {
    const feed = named(/** @type {Feed[]} */ (lastStatus?.feeds ?? []), camera);
    const why = !lastStatus ? "camlane does not answer" : !feed ? "this camera is not in the running config" : feed.why;
    setText(byId("still-missing"), why ? `No picture: ${why}` : "Waiting for a frame…");
    if (!feed || document.hidden || byId("calibration").hidden) continue;
    const picture = await fetchPicture(camera, "", true, "").catch(() => null);
    if (!picture) continue;
    if (asked !== stillsAsked) return URL.revokeObjectURL(picture.decoded.src);
    showPicture(byId("still-picture"), picture);
    byId("still").style.setProperty("--shape", picture.decoded.width / picture.decoded.height);
    byId("still").hidden = false;
    return setText(byId("still-missing"), "");
  }
}

/**
 * What is at the window's centre stays there.
 * @type {(factor: number) => void}
 */
function zoomBy(factor) {
  const frame = byId("still-window");
  const before = zoom;
  const centre = [frame.scrollLeft + frame.clientWidth / 2, frame.scrollTop + frame.clientHeight / 2];
  zoom = Math.min(Math.max(zoom * factor, 1), MOST_ZOOM);
  byId("still").style.setProperty("--zoom", zoom);
  frame.scrollTo(centre[0] * zoom / before - frame.clientWidth / 2, centre[1] * zoom / before - frame.clientHeight / 2);
  setText(byId("zoom"), `${zoom}×`);
  byId("zoom-out").disabled = zoom === 1;
  byId("zoom-in").disabled = zoom === MOST_ZOOM;
}

/**
 * In shares of the picture's width and height.
 * @type {(event: MouseEvent) => number[]}
 */
function placeOf(event) {
  const box = byId("still-picture").getBoundingClientRect();
  return [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height].map((share) => Math.min(1, Math.max(0, share)));
}

byId("zoom-in").onclick = () => zoomBy(2);
byId("zoom-out").onclick = () => zoomBy(1 / 2);
zoomBy(1);
