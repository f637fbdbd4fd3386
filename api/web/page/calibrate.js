// The calibration view. The server solves the draft, so the result is the one that a run would give.

let draft = null;
let rigText = "";
let solving = false;
let changedSince = false;

const chosenCamera = () => draft.cameras[byId("rig-camera").selectedIndex];

async function solve() {
  changedSince = true;
  if (solving) return;
  solving = true;
  byId("download").disabled = true;
  while (changedSince) {
    changedSince = false;
    const cameras = draft.cameras.map((camera) =>
      ({...camera, points: camera.points.filter((point) => point.ground.every(Number.isFinite))}));
    try {
      const body = JSON.stringify({vehicle: draft.vehicle, cameras});
      const result = await (await request("api/rig", {method: "POST", headers: {"Content-Type": "application/json"}, body})).json();
      byId("view").src = `data:image/jpeg;base64,${result.view}`;
      byId("verdicts").replaceChildren(...result.cameras.map(({name, solved, doubtful, message}) =>
        make("li", !solved ? "unsolved" : doubtful ? "doubtful" : "solved", solved ? message : `${name}: ${message}; it is left out`)));
      rigText = result.rig;
    } catch (error) {
      byId("verdicts").replaceChildren(make("li", "unsolved", error.message));
      rigText = "";
    }
  }
  solving = false;
  byId("download").disabled = !rigText;
}

/** @type {(event: MouseEvent) => number[]} */
function placeOf(event) {
  const box = byId("still-picture").getBoundingClientRect();
  return [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height].map((share) => Math.min(1, Math.max(0, share)));
}

/** @type {(point: any, index: number) => HTMLElement} */
function makeMark(point, index) {
  const mark = make("div", "mark", make("b", "", `${index}`));
  const place = () => Object.assign(mark.style, {left: `${100 * point.at[0]}%`, top: `${100 * point.at[1]}%`});
  mark.onpointerdown = (event) => mark.setPointerCapture(event.pointerId);
  mark.onpointermove = (event) => {
    if (mark.hasPointerCapture(event.pointerId)) point.at = placeOf(event);
    place();
  };
  mark.onpointerup = solve;
  place();
  return mark;
}

/** @type {(point: any, index: number) => HTMLElement} */
function makePointRow(point, index) {
  const fields = ["x", "y"].map((name, axis) => {
    const input = Object.assign(make("input", ""), {type: "number", step: "any", value: point.ground[axis] ?? ""});
    input.onchange = () => {
      point.ground[axis] = input.valueAsNumber;
      solve();
    };
    return make("label", "", `${name} `, input);
  });
  const remove = Object.assign(make("button", "", "×"), {title: "Remove this point"});
  remove.onclick = () => {
    chosenCamera().points.splice(index, 1);
    showPoints();
    solve();
  };
  return make("li", "", ...fields, remove);
}

function showPoints() {
  const camera = chosenCamera();
  byId("marks").replaceChildren(...camera.points.map(makeMark));
  byId("points").replaceChildren(...camera.points.map(makePointRow));
  byId("lens-name").textContent = camera.lens ? `Using ${camera.lens}` : "No lens file yet";
  byId("lens-model").value = camera.model ?? "";
}

async function showCamera() {
  showPoints();
  byId("lens-file").value = "";
  await loadPicture(byId("still-picture"), chosenCamera().name).catch(() => byId("still-picture").removeAttribute("src"));
}

byId("show-calibration").onclick = async () => {
  showView("calibration");
  if (draft) return;
  try {
    draft = await (await request("api/rig")).json();
  } catch (error) {
    byId("verdicts").replaceChildren(make("li", "unsolved", error.message));
    return;
  }
  byId("rig-camera").replaceChildren(...draft.cameras.map((camera) => new Option(camera.name)));
  for (const side of ["length", "width"]) {
    byId(side).value = draft.vehicle[side];
    byId(side).onchange = () => {
      draft.vehicle[side] = byId(side).valueAsNumber;
      solve();
    };
  }
  await showCamera();
  solve();
};
byId("rig-camera").onchange = byId("new-still").onclick = showCamera;
byId("still-picture").onclick = (event) => {
  chosenCamera().points.push({at: placeOf(event), ground: [null, null]});
  showPoints();
  byId("points").lastChild.querySelector("input").focus({preventScroll: true});
};
byId("lens-file").onchange = async () => {
  const [file] = byId("lens-file").files;
  if (file) Object.assign(chosenCamera(), {lens: file.name, lens_text: await file.text()});
  showPoints();
  solve();
};
byId("lens-model").onchange = () => {
  chosenCamera().model = byId("lens-model").value;
  solve();
};
byId("download").onclick = () => {
  const href = URL.createObjectURL(new Blob([rigText], {type: "text/yaml"}));
  Object.assign(make("a", ""), {href, download: "rig.yaml"}).click();
};
