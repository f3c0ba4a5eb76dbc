import { createHash } from "node:crypto";
import { html, type Markup, trusted } from "./markup.js";

export const COLOUR_COUNT = 8;

const STYLE = `
:root { color-scheme: light dark; --page: #fff; --card: #f5f6f8; --ink: #1c2128; --dim: #59636e; --line: #d8dde3;
  --bad: #c62828; --warn: #9a5b00; --good: #1a7338; --focus: #0969da;
  --c0: #3b6fd4; --c1: #e08a1e; --c2: #2a9d7c; --c3: #a35cc4; --c4: #58b3d9; --c5: #8a6d4b; --c6: #d46a9b; --c7: #8b949e;
  --k0: #c2571a; --k1: #f2b880; --k2: #2f5fb8; --k3: #9dbcf0; --k4: #8b949e; --k5: #2a9d7c; --k6: #a35cc4; }
@media (prefers-color-scheme: dark) { :root { --page: #11151b; --card: #1b212a; --ink: #e4e9ef; --dim: #9aa5b1;
  --line: #323a45; --bad: #ff8a80; --warn: #f0b849; --good: #63cf85; --focus: #6cb0ff; --c0: #6394f0; --k0: #e0702f; --k2: #4a7fe0; } }
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 28px 16px 56px; max-width: 1032px; background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
header { color: var(--dim); font-weight: 600; letter-spacing: .04em; }
h1 { font-size: clamp(19px, 3vw, 26px); line-height: 1.3; margin: 8px 0; }
article + article { margin-top: 56px; }
h2 { font-size: 18px; margin: 32px 0 10px; }
h3 { font-size: 15px; margin: 18px 0 4px; }
p { margin: 4px 0; }
:focus-visible { outline: 2px solid var(--focus); outline-offset: 1px; }
.dim { color: var(--dim); } td.bad, span.bad { color: var(--bad); font-weight: 600; }
td.warn, span.warn { color: var(--warn); font-weight: 600; } td.good, span.good { color: var(--good); }
.item { margin: 10px 0; padding: 10px 14px; background: var(--card); border-radius: 6px; border-left: 4px solid var(--line); }
.item.bad { border-color: var(--bad); } .item.warn { border-color: var(--warn); }
pre { margin: 6px 0 2px; padding: 8px 10px; background: var(--page); border-radius: 4px; overflow-x: auto; font-size: 13px; }
.scroll { overflow: auto; max-height: 640px; margin: 8px 0 20px; }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { padding: 4px 16px 4px 0; text-align: left; white-space: pre; border-bottom: 1px solid var(--line); }
td.prose { white-space: normal; min-width: 14em; }
thead > tr > * { position: sticky; top: 0; background: var(--page); vertical-align: bottom; }
th button { all: unset; cursor: pointer; font-weight: 600; } th button:focus-visible { outline: 2px solid var(--focus); }
th small { display: block; color: var(--dim); font-weight: 400; }
th[aria-sort=ascending] button::after { content: " ↑"; } th[aria-sort=descending] button::after { content: " ↓"; }
.num, .num button { text-align: right; } tfoot { font-weight: 600; }
figure { margin: 0; } figure svg { display: block; width: 100%; height: auto; font-size: 12px; }
figure .narrow { display: none; }
@media (max-width: 680px) { figure .narrow { display: block; } figure .wide { display: none; } }
figcaption { display: flex; flex-wrap: wrap; gap: 2px 16px; font-size: 13px; }
figcaption i { display: inline-block; width: 11px; height: 11px; margin-right: 5px; border-radius: 2px; }
figcaption i.flag { border: 1.5px dashed var(--ink); }
details { border-bottom: 1px solid var(--line); } details[open] { padding-bottom: 12px; }
summary { padding: 7px 0; cursor: pointer; } summary span { margin-left: 10px; } summary .cost { float: right; font-variant-numeric: tabular-nums; }
`;

/** A header sorts its table one way, then the other, then back. A bar opens its agent. */
const SCRIPT = `
const firstOrder = new WeakMap();
function sortBy(header) {
  const body = header.closest("table").tBodies[0];
  if (!firstOrder.has(body)) firstOrder.set(body, [...body.rows]);
  const isNumeric = header.classList.contains("num");
  const steps = isNumeric ? ["descending", "ascending"] : ["ascending", "descending"];
  const order = steps[steps.indexOf(header.getAttribute("aria-sort")) + 1];
  for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
  const rows = [...firstOrder.get(body)];
  const cell = (row) => row.cells[header.cellIndex];
  const name = (row) => cell(row).textContent.replace(/^[│├└ ]+/, "");
  const compare = isNumeric
    ? (a, b) => (cell(a).dataset.value ?? -1) - (cell(b).dataset.value ?? -1)
    : (a, b) => name(a).localeCompare(name(b));
  if (order) {
    header.setAttribute("aria-sort", order);
    rows.sort(order === "ascending" ? compare : (a, b) => compare(b, a));
  }
  for (const row of rows) body.append(row);
}
addEventListener("click", ({ target }) => {
  const header = target.closest("th");
  if (header) sortBy(header);
  const link = target.closest("svg a");
  if (link) document.querySelector(link.href.baseVal).open = true;
});
`;

/** One file that needs nothing else. Its policy forbids every request, and every script but its own. */
export function page(title: string, body: Markup): string {
  const scriptHash = createHash("sha256").update(SCRIPT).digest("base64");
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-${scriptHash}'">
<link rel="icon" href="data:,"><title>${title}</title><style>${trusted(STYLE)}</style></head>
<body><header>subcost</header><main>
${body}</main><script>${trusted(SCRIPT)}</script></body></html>
`.html;
}
