// The rig that is being calibrated. Once edited, it is kept in the browser until the user discards it.

/**
 * A point has an `at`, in shares of the picture. One from an opened file has only its `pixel` until it is moved,
 * so that trying a wrong lens does not spoil it.
 * @typedef {{at?: number[], pixel?: number[], ground: (number | null)[]}} Point
 * @typedef {{name: string, lens: string, lens_text: string, model: string, lens_camera: string, keys: object,
 *     points: Point[]}} DraftCamera
 * @typedef {{vehicle: any, cameras: DraftCamera[], editedAt?: number}} Draft
 */

/** @type {Draft | null} */
let draft = null;
/** False while the browser refuses to keep the edits. */
let isDraftKept = true;

/**
 * With every key, since the server takes one that is left out from the config's rig.
 * @type {(camera: any) => DraftCamera}
 */
const wholeCamera = (camera) => ({lens: "", lens_text: "", model: "", lens_camera: "", keys: {}, points: [], ...camera});
/** @type {(camera: DraftCamera) => boolean} */
const isUntouched = (camera) => !camera.lens && camera.points.length === 0;
/** @type {(point: Point) => boolean} */
const isComplete = (point) => !point.ground.includes(null);

/**
 * The running cameras, then the others that have work in them. `fallbacks` has those that `base` lacks.
 * @type {(base: Draft, running: string[], fallbacks: any[]) => Draft}
 */
function draftFor(base, running, fallbacks) {
  const known = base.cameras.map(wholeCamera);
  const cameras = running.map((name) => named(known, name) ?? wholeCamera(named(fallbacks, name) ?? {name}));
  return {...base, cameras: [...cameras, ...known.filter((camera) => !running.includes(camera.name) && !isUntouched(camera))]};
}

/** @type {() => Draft | null} */
const editedDraft = () => (isDraftKept ? recall("localStorage", "draft") : draft);

function keepDraft() {
  if (!draft) return;
  draft.editedAt = Date.now();
  isDraftKept = remember("localStorage", "draft", draft);
}

function discardDraft() {
  remember("localStorage", "draft", null);
  isDraftKept = true;
  delete draft?.editedAt;
}

/** @type {() => string} */
function describeDraft() {
  if (!draft?.editedAt && draft?.cameras.every(isUntouched)) return "The config has no rig yet.";
  if (!draft?.editedAt) return "This is the rig as the config has it.";
  if (!isDraftKept) return "This browser will not keep your draft, so download it before you leave.";
  return `Your draft of ${new Date(draft.editedAt).toLocaleString()} is kept in this browser.`;
}

addEventListener("beforeunload", (event) => {
  if (!isDraftKept) event.preventDefault();
});
