// The calibration view. The server solves the draft, so the result is the one that a run would give.

/** Typing is not solved at every key. */
const SOLVE_AFTER_MS = 300;
const RETRY_AFTER_MS = 2000;

/** The running cameras that the draft was loaded for, as JSON. Empty if it is to be loaded again. */
let draftIsFor = "";
let isLoadingDraft = false;
/** Counts the changes to the draft. */
let edits = 0;
/** @type {{edits: number, rig: string, cameras: any[]}} */
let solved = {edits: -1, rig: "", cameras: []};
/** @type {Promise<void> | null} */
let solving = null;
let solveTimer = 0;

/** @type {() => DraftCamera | undefined} */
const chosenCamera = () => named(draft?.cameras ?? [], byId("rig-camera").value);
/** @type {(camera: DraftCamera | undefined) => number[] | undefined} */
const lensSizeOf = (camera) => named(solved.cameras, camera?.name ?? "")?.size;

/** @type {(ms: number) => void} */
function solveAfter(ms) {
  clearTimeout(solveTimer);
  solveTimer = setTimeout(() => (document.hidden || byId("calibration").hidden ? solveAfter(ms) : solve()), ms);
}

function noteEdit() {
  ++edits;
  keepDraft();
  showDraftState();
  solveAfter(SOLVE_AFTER_MS);
}

function showDraftState() {
  setText(byId("draft-state"), describeDraft());
  byId("discard").hidden = !draft?.editedAt;
  byId("verdicts").classList.toggle("stale", solved.edits !== edits);
}

/**
 * The server counts only the points that it was sent, and from 0.
 * @type {(verdict: any, camera: DraftCamera) => HTMLElement}
 */
function makeVerdict(verdict, camera) {
  const numbers = camera.points.flatMap((point, index) => (isComplete(point) ? [index + 1] : []));
  const blank = camera.points.flatMap((point, index) => (isComplete(point) ? [] : [index + 1]));
  let text = String(verdict.message).replace(/ground_points\[(\d+)\]/g, (_, index) => `point ${numbers[index]}`);
  if (!verdict.solved) text = `${verdict.name} is left out of the rig: ${text}`;
  if (blank.length > 0) text += `; not counted, for want of an x and a y: point ${blank.join(", point ")}`;
  return make("li", !verdict.solved ? "unsolved" : verdict.doubtful ? "doubtful" : "solved", text);
}

/** @type {(shown: Draft) => Promise<void>} */
async function solveOnce(shown) {
  const asked = edits;
  const cameras = shown.cameras.map((camera) => ({...camera, points: camera.points.filter(isComplete)}));
  const result = await sendJson("POST", "api/rig", {vehicle: shown.vehicle, cameras});
  if (asked !== edits) return;
  const sizeBefore = String(lensSizeOf(chosenCamera()));
  solved = {edits, rig: result.rig, cameras: result.cameras};
  byId("view").src = `data:image/jpeg;base64,${result.view}`;
  byId("verdicts").replaceChildren(...solved.cameras.map((verdict, index) => makeVerdict(verdict, shown.cameras[index])));
  setText(byId("solve-error"), "");
  const chosen = chosenCamera();
  if (chosen && String(lensSizeOf(chosen)) !== sizeBefore) showMarks(chosen);
  showLens();
  showDraftState();
  if (solved.cameras.some((verdict) => verdict.awaits_picture)) solveAfter(RETRY_AFTER_MS);
}

/**
 * It ends once the draft as it then stands is solved, or that has failed.
 * @type {() => Promise<void>}
 */
function solve() {
  clearTimeout(solveTimer);
  const untilCurrent = async () => {
    try {
      do {
        if (draft) await solveOnce(draft);
      } while (draft && solved.edits !== edits);
    } catch (error) {
      const isFinal = error instanceof Refused && [400, 413].includes(error.status);
      setText(byId("solve-error"), `Not solved: ${messageOf(error)}.${isFinal ? "" : " Trying again."}`);
      if (!isFinal) solveAfter(RETRY_AFTER_MS);
    }
  };
  solving ??= untilCurrent().finally(() => (solving = null));
  return solving;
}

function showLens() {
  const camera = chosenCamera();
  if (!camera) return;
  const source = camera.lens_text ? `Using the lens from ${camera.lens}` : `The rig names ${camera.lens}`;
  setText(byId("lens-name"), camera.lens ? source : "No lens file yet");
  byId("lens-model").value = camera.model;
  /** @type {string[]} */
  const entries = named(solved.cameras, camera.name)?.lens_cameras ?? [];
  byId("lens-camera-field").hidden = entries.length < 2 && !camera.lens_camera;
  setOptions(byId("lens-camera"), ["", ...entries]);
  byId("lens-camera").value = camera.lens_camera;
}

function showCamera() {
  const camera = chosenCamera();
  if (!camera) return;
  remember("sessionStorage", "camera", camera.name);
  setText(byId("lens-error"), "");
  showLens();
  showPoints(camera);
  showStill(camera.name);
}

/** For a draft that has taken the place of another. */
function showDraft() {
  if (!draft) return;
  const names = draft.cameras.map((camera) => camera.name);
  const chosen = recall("sessionStorage", "camera");
  setOptions(byId("rig-camera"), names);
  byId("rig-camera").value = names.includes(chosen) ? chosen : names[0];
  for (const side of ["length", "width"]) {
    byId(side).value = draft.vehicle[side] ?? "";
    readNumber(byId(side));
  }
  setText(byId("rig-file-error"), "");
  ++edits;
  showCamera();
  showDraftState();
  solve();
}

/**
 * Loads the draft again whenever other cameras are running, or camlane has been away.
 * @type {(status: any) => Promise<void>}
 */
async function showCalibration(status) {
  if (!status) draftIsFor = "";
  if (!status || isLoadingDraft || JSON.stringify(status.layout[0].feeds) === draftIsFor) return;
  isLoadingDraft = true;
  try {
    const configs = await (await request("api/rig", 30)).json();
    setText(byId("config-rig-error"), configs.warning ? `The config's rig cannot be read: ${configs.warning}` : "");
    draftIsFor = JSON.stringify(status.layout[0].feeds);
    const next = draftFor(editedDraft() ?? {vehicle: configs.vehicle, cameras: configs.cameras}, status.layout[0].feeds, configs.cameras);
    if (JSON.stringify(next) === JSON.stringify(draft)) {
      // The rows stay, since the user may be typing in them.
      solve();
    } else {
      draft = next;
      showDraft();
    }
  } catch (error) {
    setText(byId("solve-error"), `Not loaded: ${messageOf(error)}. Trying again.`);
  }
  isLoadingDraft = false;
}

/**
 * A file that is refused changes nothing.
 * @type {(id: string, errorId: string, take: (file: File) => Promise<void>) => void}
 */
function onFileChosen(id, errorId, take) {
  byId(id).onchange = async () => {
    const [file] = byId(id).files;
    if (!file) return;
    setText(byId(errorId), "");
    await take(file).catch((error) => setText(byId(errorId), `Nothing is changed: ${messageOf(error)}`));
    // Or the same file could not be chosen again.
    byId(id).value = "";
  };
}

onFileChosen("lens-file", "lens-error", async (file) => {
  const name = byId("rig-camera").value;
  const {lens_text} = await sendFile("api/rig/lens", file);
  const camera = named(draft?.cameras ?? [], name);
  if (camera) Object.assign(camera, {lens: file.name, lens_text});
  showLens();
  noteEdit();
});
onFileChosen("rig-file", "rig-file-error", async (file) => {
  const opened = await sendFile("api/rig/open", file);
  if (draft?.editedAt && !confirm(`Open ${file.name} in place of your draft?`)) return;
  draft = draftFor(opened, lastStatus?.layout[0].feeds ?? [], []);
  keepDraft();
  showDraft();
});
byId("discard").onclick = () => {
  if (!confirm("Discard your draft, and start again from the config's rig?")) return;
  discardDraft();
  showDraftState();
  draftIsFor = "";
  refresh();
};
// Another tab has changed the draft.
addEventListener("storage", (event) => {
  if (event.key === "camlane.draft") draftIsFor = "";
});

for (const side of ["length", "width"]) {
  byId(side).oninput = () => {
    if (draft) draft.vehicle[side] = readNumber(byId(side));
    noteEdit();
  };
  byId(side).onchange = () => (byId(side).value = draft?.vehicle[side] ?? byId(side).value);
}
for (const [id, key] of [["lens-model", "model"], ["lens-camera", "lens_camera"]]) {
  byId(id).onchange = () => {
    Object.assign(chosenCamera() ?? {}, {[key]: byId(id).value});
    noteEdit();
  };
}
byId("rig-camera").onchange = showCamera;
byId("new-still").onclick = () => showStill(byId("rig-camera").value);
byId("still-picture").onclick = (/** @type {MouseEvent} */ event) => {
  const camera = chosenCamera();
  if (camera) addPoint(camera, placeOf(event));
};
byId("download").onclick = async () => {
  if (solved.edits !== edits) await solve();
  if (solved.edits !== edits) return;
  if (!solved.rig) return setText(byId("solve-error"), "There is nothing to download until a camera is solved.");
  const href = URL.createObjectURL(new Blob([solved.rig], {type: "text/yaml"}));
  Object.assign(make("a", ""), {href, download: "rig.yaml"}).click();
  const missing = solved.cameras.filter((verdict) => !verdict.solved).map((verdict) => verdict.name);
  if (missing.length > 0) setText(byId("solve-error"), `The download lacks what is not solved: ${missing.join(", ")}.`);
};
