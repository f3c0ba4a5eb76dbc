import type { Caveat, Comparison, Measure, Side } from "../../results/compare.js";
import { type ColumnOf, type Document, headline, paragraph, table, type ViewOptions } from "../document.js";
import { basisNotes } from "../words/notes.js";
import { duration, FLOOR, modelNames, NOTHING, tokens, usd, whole } from "../words/units.js";

const MEASURE_WORDS: Record<Measure, { title: string; unit(value: number): string; holdsOutput?: boolean }> = {
  durationMs: { title: "Duration", unit: duration },
  requests: { title: "Requests", unit: (value) => (Number.isInteger(value) ? whole(value) : value.toFixed(1)) },
  startupTokens: { title: "Startup tokens", unit: tokens },
  workTokens: { title: "Work tokens", unit: tokens, holdsOutput: true },
  cacheWrite: { title: "Cache writes", unit: tokens },
  cacheRead: { title: "Cache reads", unit: tokens },
  output: { title: "Output", unit: tokens, holdsOutput: true },
  costUsd: { title: "Cost", unit: (value) => usd(value, value < 10 ? 3 : 2), holdsOutput: true },
};

const CAVEAT_WORDS: Record<Caveat, string> = {
  "few-runs": "Too few runs to conclude: one run shows nothing of the spread. Run each side at least twice.",
  overlap: "A side's range of cost overlaps the first's: too few runs to conclude that they differ.",
  tokenizers:
    "The sides use different tokenizers: the newer one counts about 1.3 times as many tokens for the same text. Compare cost, not tokens.",
  "warm-and-cold":
    "Some runs started from a warm cache and others cold, and not evenly over the sides. That moves cost, but not startup tokens.",
  floors: `${FLOOR} marks a floor: some output counts or transcripts are not in the logs, so those figures and their ratios are not exact.`,
};

function ratioText(ratio: number | null | undefined): string {
  if (ratio === null || ratio === undefined) return "";
  return `${ratio > 0 && ratio < 0.005 ? "<0.01" : ratio.toFixed(2)}×`;
}

function measureText(side: Side, measure: Measure): string {
  const spread = side.measures[measure];
  const { unit, holdsOutput } = MEASURE_WORDS[measure];
  if (!spread) return measure === "costUsd" ? "unpriced" : NOTHING;
  const [low, high] = [unit(spread.min), unit(spread.max)];
  const floor = side.lacksLogs || (holdsOutput && side.placeholderOutputs > 0) ? FLOOR : "";
  return `${floor}${unit(spread.median)}${low === high ? "" : ` (${low} – ${high})`}`;
}

interface Line {
  title: string;
  text(side: Side): string;
  ratio?(side: Side): number | null | undefined;
}

function answerOf({ sides: [first, ...others] }: Comparison): string {
  const clauses = others.map(({ label, measures: { costUsd, startupTokens } }) => {
    const spent = costUsd?.ratio ? `cost ${ratioText(costUsd.ratio)} as much` : "has no comparable cost";
    return `${label} ${spent}${startupTokens?.ratio ? `, with ${ratioText(startupTokens.ratio)} the startup` : ""}`;
  });
  return `Against ${first?.label}: ${clauses.join("; ")}.`;
}

export function compareView(comparison: Comparison, options: ViewOptions): Document {
  const lines: Line[] = [
    { title: "Runs", text: (side) => whole(side.runs) },
    { title: "Started warm", text: (side) => whole(side.warmStarts) },
    { title: "Model", text: (side) => modelNames(side.models) },
    ...(Object.keys(MEASURE_WORDS) as Measure[]).map(
      (measure): Line => ({
        title: MEASURE_WORDS[measure].title,
        text: (side) => measureText(side, measure),
        ratio: (side) => side.measures[measure]?.ratio,
      }),
    ),
  ];
  const sides = comparison.sides.flatMap((side, index): (ColumnOf<Line> | false)[] => [
    { title: side.label, shrink: { to: 8, by: "wrap" }, cell: (line) => line.text(side) },
    index > 0 && { title: "Ratio", isNumeric: true, cell: (line) => ratioText(line.ratio?.(side)) },
  ]);
  return [
    headline(answerOf(comparison)),
    table<Line>([{ title: "Median (range)", cell: (line) => line.title }, ...sides], lines),
    ...comparison.caveats.map((caveat) => paragraph(CAVEAT_WORDS[caveat])),
    ...basisNotes(comparison, options),
  ];
}
