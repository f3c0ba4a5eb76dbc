import type { Breakdown } from "../../aggregator/breakdown.js";
import { shareOf, sumBy } from "../../base/lists.js";
import type { Spend } from "../../model/report-schema.js";
import { type Document, note, table } from "../document.js";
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

interface PartLine {
  name: string;
  usd: number;
  share: number;
}

/** Largest first, with the small parts in one line. */
function partLines(breakdown: Breakdown): PartLine[] {
  const parts = Object.entries(breakdown);
  const total = sumBy(parts, ([, amount]) => amount);
  const large = parts.filter(([, amount], index) => index < MOST_PARTS && amount >= total * SMALL_SHARE).length;
  const [kept, rest] = large >= parts.length - 1 ? [parts, []] : [parts.slice(0, large), parts.slice(large)];
  const line = (name: string, amount: number): PartLine => ({
    name: capitalised(name),
    usd: amount,
    share: shareOf(amount, total),
  });
  return [
    ...kept.map(([part, amount]) => line(partName(part), amount)),
    ...(rest.length > 0
      ? [
          line(
            count(rest.length, "smaller part"),
            sumBy(rest, ([, amount]) => amount),
          ),
        ]
      : []),
  ];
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
  const lines = partLines(breakdown);
  const rows = table<PartLine>(
    [
      { title: "What it went on (estimated)", shrink: { to: 16, by: "wrap" }, cell: ({ name }) => name },
      { title: "Cost", isNumeric: true, cell: (line) => usd(line.usd, decimalsFor(total)) },
      { title: "Share", isNumeric: true, cell: ({ share }) => percent(share) },
      { title: "", fromWidth: 80, cell: ({ share }) => barCell(share) },
    ],
    lines,
  );
  return lines.length > 0 ? [rows, ...(caveat ? [note(caveat)] : [])] : [];
}
