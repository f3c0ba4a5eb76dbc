import type { Breakdown } from "../../aggregator/breakdown.js";
import { shareOf, sumBy } from "../../base/lists.js";
import type { Spend } from "../../model/report-schema.js";
import type { ColumnOf } from "../document.js";
import { type Document, notes, numeric, table } from "../document.js";
import { barCell, capitalised, count, decimalsFor, percent, sentences, usd } from "../units.js";

const MOST_PARTS = 5;
/** A smaller part is folded into the last line. */
const SMALL_SHARE = 0.05;

const PART_NAMES = new Map([
  ["first-prompt", "startup, and reading it again"],
  ["tool:Agent", "subagents' answers"],
  ["replies", "earlier replies"],
  ["prompts", "messages and notices"],
  ["summary", "what compactions left"],
  ["output", "output"],
  ["extras", "advisors and web searches"],
  ["unattributed", "unattributed"],
  ["miss:idle", "cache misses after breaks or long replies"],
  ["miss:model-change", "cache misses after a change of model"],
  ["miss:effort-change", "cache misses after a change of effort"],
  ["miss:tools-changed", "cache misses after the tools changed"],
  ["miss:system-changed", "cache misses after the system prompt changed"],
  ["miss:messages-changed", "cache misses after an earlier message changed"],
  ["miss:compaction", "cache misses after compactions"],
  ["miss:unknown", "cache misses with no logged cause"],
  ["miss:uncached", "prompts sent with no cache"],
]);

export function partName(part: string): string {
  const name = part.slice(part.indexOf(":") + 1);
  return PART_NAMES.get(part) ?? `what ${part.startsWith("mcp:") ? `the ${name} server` : name} returned`;
}

type PartLine = [name: string, usd: number];

/** Largest first, with the small parts in one line. */
function partLines(breakdown: Breakdown, totalUsd: number): PartLine[] {
  const parts = Object.entries(breakdown).map(([part, amount]): PartLine => [capitalised(partName(part)), amount]);
  const large = parts.filter(([, amount], index) => index < MOST_PARTS && amount >= totalUsd * SMALL_SHARE);
  const rest = parts.slice(large.length);
  return rest.length > 1
    ? [...large, [count(rest.length, "smaller part"), sumBy(rest, ([, amount]) => amount)]]
    : parts;
}

/** What bends the estimate, where it applies. */
export function breakdownCaveat(total: Spend, inheritsHistory: boolean): string {
  return sentences(
    total.placeholderOutputs > total.requests / 10 &&
      "Output counts that never reached the log make replies look smaller here, and tools larger.",
    inheritsHistory &&
      "A fork's or a continued session's startup is inherited history, which fewer tools will not shrink.",
  );
}

export function breakdownTable(breakdown: Breakdown, total: Spend, caveat?: string | false): Document {
  const totalUsd = sumBy(Object.values(breakdown), Number);
  const lines = partLines(breakdown, totalUsd);
  const columns: ColumnOf<PartLine>[] = [
    { title: "What it went on (estimated)", shrink: { to: 16, by: "wrap" }, cell: ([name]) => name },
    numeric("Cost", ([, amount]) => usd(amount, decimalsFor(total))),
    numeric("Share", ([, amount]) => percent(shareOf(amount, totalUsd))),
    { title: "", fromWidth: 80, cell: ([, amount]) => barCell(shareOf(amount, totalUsd)) },
  ];
  return lines.length > 0 ? [table(columns, lines), ...notes(caveat)] : [];
}
