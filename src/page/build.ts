import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { type Digest, select } from "../audit/digest/digest.js";
import { distinct, groupBy, memoize, sortBy, sumBy } from "../base/lists.js";
import type { ViewOptions } from "../table/document.js";
import { periodSentence, summaryAnswer } from "../table/grouping-table.js";
import { printable } from "../table/safe-text.js";
import { sentences, shortPath } from "../table/units.js";
import { detailsOf, type PageData, type PageSession } from "./details.js";
import type { Exploration } from "./explore.js";

/** The build fills these in from `page/`. */
declare const SUBCOST_PAGE_SCRIPT: string;
declare const SUBCOST_PAGE_STYLE: string;

/** As JSON. Each session that gets details has its logs read again. */
const MOST_DETAIL_CHARS = 6_000_000;
/** Up to here the data stays text, so that whoever shares a page can search its source first. */
const MOST_PLAIN_CHARS = 5_000_000;

async function detailsOfDearest(
  { digests, opensSame, open }: Exploration,
  options: ViewOptions,
): Promise<PageSession[]> {
  const kept: PageSession[] = [];
  let chars = 0;
  for (const digest of sortBy(digests, (each) => [
    -sumBy(select(each).slices, ({ spend }) => spend.costUsd),
    each.id,
  ])) {
    if (chars > MOST_DETAIL_CHARS && !options.listsAll) break;
    const session = await open(digest);
    const details = detailsOf(session, digest, opensSame, { ...options, workingFolder: session.project ?? undefined });
    kept.push(details);
    chars += jsonOf(details).length;
  }
  return kept;
}

export async function pageOf(
  exploration: Exploration,
  choices: Pick<PageData, "layout" | "isOneSession">,
  viewOptions: ViewOptions,
): Promise<string> {
  const { digests, circumstances, summary, pointWorth, isCut } = exploration;
  const options = { ...viewOptions, workingFolder: undefined, isPage: true };
  const data: PageData = {
    ...withShortPaths({ digests, circumstances }, options),
    ...choices,
    pointWorth,
    isCut,
    scope: isCut || summary.filters.source !== undefined ? periodSentence(summary) : undefined,
    since: summary.period.since,
    details: await detailsOfDearest(exploration, options),
  };
  return documentOf(data, sentences(...summaryAnswer(summary)));
}

/** Leaves out what only a terminal's layout needs, and makes log text one harmless line. */
function jsonOf(value: object): string {
  return JSON.stringify(value, (key, field) => {
    if (key === "shrink") return undefined;
    return typeof field === "string" ? printable(field) : field;
  });
}

function dataElement(data: PageData): string {
  const json = jsonOf(data);
  if (json.length <= MOST_PLAIN_CHARS)
    return `<script type="application/json" id="data">${json.replaceAll("<", "\\u003c")}</script>`;
  return `<!-- The data below is gzipped JSON in base64: a search of this file does not see into it. -->
<script type="application/gzip" id="data">${gzipSync(json).toString("base64")}</script>`;
}

function escaped(text: string): string {
  return printable(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** One file that needs nothing else. Its policy forbids every request, and every script but its own. */
function documentOf(data: PageData, answer: string): string {
  const scriptHash = createHash("sha256").update(SUBCOST_PAGE_SCRIPT).digest("base64");
  return `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-${scriptHash}'">
<link rel="icon" href="data:,"><title>subcost</title><style>${SUBCOST_PAGE_STYLE}</style></head>
<body><header><div><b>subcost</b><nav id="trail" aria-label="Trail"></nav><nav id="sections" aria-label="Sections"></nav></div></header>
<main><noscript><h1>${escaped(answer)}</h1><p>The rest of this page needs JavaScript.</p></noscript></main>
${dataElement(data)}
<script>${SUBCOST_PAGE_SCRIPT}</script></body></html>
`;
}

const PATH_FIELDS = new Set(["file", "cwd", "project", "userFolder"]);

/** Each folder's last part, and as many before it as tell it from the others. */
function shortestEnds(folders: readonly string[], length = 1): [folder: string, end: string][] {
  const endOf = (folder: string): string =>
    folder
      .split(/(?<=[\\/])/)
      .slice(-length)
      .join("");
  return [...groupBy(folders, endOf)].flatMap(([end, alike]) =>
    alike.length === 1 ? [[alike[0], end]] : shortestEnds(alike, length + 1),
  );
}

/** A page is for sharing, so its digests keep no more of a path than its views show. */
function withShortPaths<Value extends { digests: Digest[] }>(value: Value, options: ViewOptions): Value {
  const projects = distinct(value.digests.map(({ project }) => project)).filter(Boolean);
  const ends = new Map(shortestEnds(projects));
  const shortened = memoize((path: string): string => {
    const usual = shortPath(path, options);
    if (usual.startsWith("~")) return usual;
    for (let folder = path; folder; folder = folder.replace(/[\\/]?[^\\/]*$/, "")) {
      const end = ends.get(folder);
      if (end) return end + path.slice(folder.length);
    }
    return usual;
  });
  const change = (field: string, text: string): string => (PATH_FIELDS.has(field) ? shortened(text) : text);
  const copy = (field: string, each: unknown): unknown => {
    if (typeof each === "string") return change(field, each);
    if (typeof each !== "object" || each === null) return each;
    if (Array.isArray(each)) return each.map((item) => copy(field, item));
    return Object.fromEntries(Object.entries(each).map(([name, item]) => [name, copy(name, item)]));
  };
  return copy("", value) as Value;
}
