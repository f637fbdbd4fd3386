// What all views use. Whatever comes from a config or a file goes into the page as text, never as markup.

/** @type {(id: string) => any} */
const byId = (id) => document.getElementById(id);
/** @type {(ms: number) => Promise<void>} */
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
/** @type {(ms: number) => string} */
const millis = (ms) => `${ms.toFixed(ms < 1 ? 3 : ms < 10 ? 2 : 1)} ms`;
/** @type {(drops: Object<string, number>) => number} */
const countOf = (drops) => Object.values(drops).reduce((sum, count) => sum + count, 0);
/** @type {<Row extends {name: string}>(rows: Row[], name: string) => Row | undefined} */
const named = (rows, name) => rows.find((row) => row.name === name);
/** @type {(error: unknown) => string} */
const messageOf = (error) => (error instanceof Error ? error.message : String(error)).trim();

/** @type {(tag: string, className: string, ...children: (Node | string)[]) => any} */
function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), {className});
  element.append(...children);
  return element;
}

/**
 * Leaves the same text alone, so that it stays selected and is not read aloud again.
 * @type {(element: HTMLElement, text: string) => void}
 */
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Leaves the same options alone, so that an open list stays open.
 * @type {(select: HTMLSelectElement, values: string[]) => void}
 */
function setOptions(select, values) {
  if (JSON.stringify([...select.options].map((option) => option.value)) === JSON.stringify(values)) return;
  select.replaceChildren(...values.map((value) => new Option(value, value)));
}

/**
 * A comma is a decimal comma. A number field would drop it, and read 4,995 as 4995.
 * @type {(text: string) => number | null}
 */
function parseNumber(text) {
  const plain = text.trim().replace(",", ".").replace("\u2212", "-");
  return /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?$/i.test(plain) ? Number(plain) : null;
}

/**
 * Gives the field's number, or null, and marks it if it holds anything else.
 * @type {(input: HTMLInputElement) => number | null}
 */
function readNumber(input) {
  const number = parseNumber(input.value);
  input.setAttribute("aria-invalid", String(number === null && input.value.trim() !== ""));
  return number;
}

/**
 * Null if there is none, or if the browser keeps nothing for pages.
 * @type {(storage: "localStorage" | "sessionStorage", key: string) => any}
 */
function recall(storage, key) {
  try {
    return JSON.parse(window[storage].getItem(`camlane.${key}`) ?? "null");
  } catch {
    return null;
  }
}

/**
 * Returns whether the browser has kept it.
 * @type {(storage: "localStorage" | "sessionStorage", key: string, value: any) => boolean}
 */
function remember(storage, key, value) {
  try {
    window[storage].setItem(`camlane.${key}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
