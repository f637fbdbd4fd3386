// What `web.control` allows: a stage's numbers, and saving an incident.

/**
 * @typedef {{key: string, help: string, min: number, max: number, is_whole: boolean, values: number[],
 *     differs_for: string[]}} TunedNumber
 */

/**
 * Whether its range is narrow enough to be set by hand.
 * @type {(number: TunedNumber) => boolean}
 */
const suitsASlider = ({min, max, values}) => values.length <= 1 && max - min <= 400 && (min <= 0 || max / min <= 10000);

/** One parameter's fields: one for each of its values, and a slider where that helps. */
class NumberRow {
  /** @param {string} stage @param {TunedNumber} number */
  constructor(stage, number) {
    this.stage = stage;
    this.key = number.key;
    this.isTyping = false;
    this.requests = 0;
    /** @type {HTMLInputElement[]} */
    this.fields = Array.from({length: Math.max(number.values.length, 1)}, () => this.makeField());
    /** @type {HTMLInputElement | null} */
    this.slider = suitsASlider(number) ? this.makeSlider(number) : null;
    this.remark = make("small", "");
    this.element = make("div", "tuned", make("label", "", make("b", "", number.key), ...this.fields), this.slider ?? "", this.remark);
  }

  makeField() {
    const field = Object.assign(make("input", "number"), {name: this.key, placeholder: "not set"});
    field.oninput = () => (this.isTyping = true);
    field.onblur = () => (this.isTyping = false);
    field.onchange = () => this.send();
    return field;
  }

  /** @param {TunedNumber} number */
  makeSlider(number) {
    const step = number.is_whole ? 1 : 10 ** (Math.floor(Math.log10(number.max - number.min)) - 2);
    const slider = Object.assign(make("input", ""), {type: "range", min: Math.ceil(number.min / step) * step, max: number.max, step});
    slider.setAttribute("aria-label", this.key);
    slider.oninput = () => {
      this.isTyping = true;
      this.fields[0].value = String(Number(slider.valueAsNumber.toPrecision(6)));
    };
    slider.onblur = () => (this.isTyping = false);
    slider.onchange = () => this.send();
    return slider;
  }

  async send() {
    const values = this.fields.map(readNumber);
    this.isTyping = false;
    ++this.requests;
    try {
      // Null leaves the key out, so that it has its default again.
      const isEmpty = this.fields.every((field) => field.value.trim() === "");
      if (!isEmpty && values.includes(null)) throw new Error(`"${this.key}" must be a number`);
      const value = values.length > 1 && !isEmpty ? values : values[0];
      await sendJson("PATCH", `api/stages/${encodeURIComponent(this.stage)}`, {[this.key]: value});
      setText(byId("tuning-error"), "");
    } catch (error) {
      setText(byId("tuning-error"), `Not changed: ${messageOf(error)}`);
    }
    // The status that is on its way may be from before the change.
    await refresh();
    --this.requests;
  }

  /** @param {TunedNumber} number */
  update(number) {
    const others = number.differs_for.length > 0 ? ` It differs for ${number.differs_for.join(", ")}; a change here sets all.` : "";
    setText(this.remark, this.requests > 0 ? "Changing…" : number.help + others);
    if (this.isTyping || this.requests > 0) return;
    this.fields.forEach((field, index) => {
      const text = String(number.values[index] ?? "");
      if (field.value !== text) field.value = text;
      readNumber(field);
    });
    if (this.slider) this.slider.value = String(number.values[0] ?? number.min);
  }
}

/** @type {NumberRow[]} */
let numberRows = [];
let numberRowsAreFor = "";

/** @type {(tuning: {stage: string, numbers: TunedNumber[], yaml: string} | null) => void} */
function showTuning(tuning) {
  byId("tuning").hidden = !tuning?.numbers.length;
  if (!tuning) return;
  const shape = JSON.stringify([tuning.stage, tuning.numbers.map((number) => [number.key, Math.max(number.values.length, 1)])]);
  if (shape !== numberRowsAreFor) {
    numberRowsAreFor = shape;
    numberRows = tuning.numbers.map((number) => new NumberRow(tuning.stage, number));
    byId("numbers").replaceChildren(...numberRows.map((row) => row.element));
    setText(byId("tuning-error"), "");
  }
  setText(byId("tuning-title"), `Tune ${tuning.stage}`);
  numberRows.forEach((row, index) => row.update(tuning.numbers[index]));
  setText(byId("tuning-yaml"), tuning.yaml);
}

byId("incident").onclick = async () => {
  const result = byId("incident-result");
  byId("incident").disabled = true;
  try {
    const {dir} = await sendJson("POST", "api/incident", {});
    Object.assign(result, {className: "hint", textContent: `The incident of ${new Date().toLocaleTimeString()} has the folder ${dir}`});
  } catch (error) {
    Object.assign(result, {className: "bad", textContent: `No incident is saved: ${messageOf(error)}`});
  }
  byId("incident").disabled = false;
};
