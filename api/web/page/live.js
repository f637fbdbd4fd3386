// The live view.

/** The user's choice, which is kept while the config lacks that stage. Empty for the last one. */
let wantedStage = String(recall("localStorage", "stage") ?? "");

/** @type {(status: any) => void} */
function showLive(status) {
  if (status) {
    /** @type {string[]} */
    const stages = status.layout.map((/** @type {any} */ entry) => entry.stage);
    const stage = stages.includes(wantedStage) ? wantedStage : stages[stages.length - 1];
    setOptions(byId("stage"), stages);
    if (byId("stage").value !== stage) byId("stage").value = stage;
    arrangeTiles(status.layout, stage);
  }
  enlargeTile(addressed().get("camera"));
  for (const tile of tiles) tile.update(status);
  showVerdict(status?.verdict ?? {level: "unknown", text: "Nothing is known while camlane does not answer."}, troublesIn(status));
  showTotals(status);
  showGraph(status);
  showErrors(status?.report.errors ?? []);
  showTuning(status?.tuning?.stage === byId("stage").value ? status.tuning : null);
  byId("incident").hidden = !status?.saves_incidents;
}

/** @type {(name: string) => void} */
function openTile(name) {
  goTo({camera: name});
}

function closeTile() {
  if (history.state?.isOurs) {
    history.back();
  } else {
    goTo({});
  }
}

byId("close-tile").onclick = closeTile;
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && document.body.classList.contains("one-tile")) closeTile();
});
byId("stage").onchange = () => {
  wantedStage = byId("stage").value;
  remember("localStorage", "stage", wantedStage);
  refresh();
};
