import { distinct, groupBy, memoize } from "../../base/lists.js";
import type { Digest } from "../../digest/digest.js";
import type { ViewOptions } from "../document.js";
import { shortPath } from "../words/units.js";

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
export function withShortPaths<Value extends { digests: Digest[] }>(value: Value, options: ViewOptions): Value {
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
