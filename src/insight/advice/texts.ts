import { type AdviceSums, addSums, noAdviceSums, type Site, type Sums } from "./sums.js";

/** Fields that hold subcost's own words. Any other text comes from logs or config. */
const OWN_WORDS = ["suggested", "lifetime", "about", "reason", "key"];

type Change = (field: string, text: string) => string;

/** A copy for sharing, with its paths and names changed. Subjects are keys, where no walk over values would find them. */
export function withTextsChanged({ site, of }: AdviceSums, change: Change): AdviceSums {
  const copy = noAdviceSums();
  if (site) copy.site = changed("site", site, change) as Site;
  for (const [adviser, bySubject] of Object.entries(of)) {
    const known: Record<string, Sums> = {};
    for (const [subject, sums] of Object.entries(bySubject)) {
      // A subject that is one bare text is a part of the breakdown.
      const key = JSON.stringify(changed("part", JSON.parse(subject), change));
      known[key] ??= { runs: 0, usd: 0 };
      addSums(known[key], changed("sums", sums, change) as Sums);
    }
    copy.of[adviser] = known;
  }
  return copy;
}

function changed(field: string, value: unknown, change: Change): unknown {
  if (typeof value === "string") return OWN_WORDS.includes(field) ? value : change(field, value);
  if (Array.isArray(value)) return value.map((item) => changed(field, item, change));
  if (typeof value !== "object" || value === null) return value;
  const nameOf = (name: string): string => (field === "used" ? change(field, name) : name);
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [nameOf(name), changed(name, item, change)]));
}
