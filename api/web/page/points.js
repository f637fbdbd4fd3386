// The chosen camera's ground points: their marks on the still, and their rows. Both count from 1.

/** @type {(point: Point, index: number, lensSize: number[] | undefined) => HTMLElement} */
function makeMark(point, index, lensSize) {
  const mark = make("div", "mark", make("b", "", `${index + 1}`));
  const place = () => {
    const at = point.at ?? (lensSize && point.pixel?.map((pixel, axis) => (pixel + 0.5) / lensSize[axis]));
    mark.hidden = !at;
    if (at) Object.assign(mark.style, {left: `${100 * at[0]}%`, top: `${100 * at[1]}%`});
  };
  mark.onpointerdown = (/** @type {PointerEvent} */ event) => mark.setPointerCapture(event.pointerId);
  mark.onpointermove = (/** @type {PointerEvent} */ event) => {
    if (!mark.hasPointerCapture(event.pointerId)) return;
    point.at = placeOf(event);
    place();
    noteEdit();
  };
  place();
  return mark;
}

/** @type {(camera: DraftCamera, point: Point) => HTMLElement} */
function makePointRow(camera, point) {
  const fields = ["x", "y"].map((name, axis) => {
    const input = Object.assign(make("input", "number"), {value: point.ground[axis] ?? ""});
    input.oninput = () => {
      point.ground[axis] = readNumber(input);
      noteEdit();
    };
    // It shows how a comma was read.
    input.onchange = () => (input.value = point.ground[axis] ?? input.value);
    return make("label", "", `${name} `, input);
  });
  const remove = Object.assign(make("button", "", "×"), {title: "Remove this point"});
  remove.onclick = () => {
    camera.points.splice(camera.points.indexOf(point), 1);
    showPoints(camera);
    noteEdit();
  };
  return make("li", "", ...fields, remove);
}

/** @type {(camera: DraftCamera) => void} */
function showMarks(camera) {
  byId("marks").replaceChildren(...camera.points.map((point, index) => makeMark(point, index, lensSizeOf(camera))));
}

/** @type {(camera: DraftCamera) => void} */
function showPoints(camera) {
  showMarks(camera);
  byId("points").replaceChildren(...camera.points.map((point) => makePointRow(camera, point)));
}

/** @type {(camera: DraftCamera, at: number[]) => void} */
function addPoint(camera, at) {
  camera.points.push({at, ground: [null, null]});
  showPoints(camera);
  noteEdit();
  const row = byId("points").lastChild;
  row.querySelector("input").focus({preventScroll: true});
  row.scrollIntoView({block: "nearest"});
}
