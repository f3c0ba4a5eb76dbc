import { distinct, sortBy } from "../../base/lists.js";
import type { Caveat, Comparison, Measure, Side } from "../../results/compare.js";
import { noSpend, sumSpend } from "../../spend/spend.js";
import { type ColumnOf, type Document, headline, note, paragraph, table, type ViewOptions } from "../document.js";
import { partName } from "../words/breakdown.js";
import { closingNotes } from "../words/notes.js";
import { cost, count, duration, FLOOR, modelNames, moment, NOTHING, tokens, usd, whole } from "../words/units.js";
import { changeView } from "./change.js";

const MEASURE_WORDS: Record<Measure, { title: string; unit(value: number): string; holdsOutput?: boolean }> = {
  durationMs: { title: "Duration", unit: duration },
  requests: { title: "Requests", unit: (value) => (Number.isInteger(value) ? whole(value) : value.toFixed(1)) },
  startupTokens: { title: "Startup tokens", unit: tokens },
  workTokens: { title: "Work tokens", unit: tokens, holdsOutput: true },
  cacheWrite: { title: "Cache writes", unit: tokens },
  cacheRead: { title: "Cache reads", unit: tokens },
  output: { title: "Output", unit: tokens, holdsOutput: true },
  costUsd: { title: "Cost", unit: (value) => usd(value, value < 10 ? 3 : 2), holdsOutput: true },
  costWithoutOutputUsd: { title: "  without output", unit: (value) => usd(value, value < 10 ? 3 : 2) },
};

const CAVEAT_WORDS: Record<Caveat, string> = {
  "few-runs": "Too few runs to conclude: one run shows nothing of the spread. Run each side at least twice.",
  overlap: "A side's range of cost overlaps the first's: too few runs to conclude that they differ.",
  tokenizers:
    "The sides use different tokenizers: the newer one counts about 1.3 times as many tokens for the same text. Compare cost, not tokens.",
  "warm-and-cold":
    "Some runs started from a warm cache and others cold, and not evenly over the sides. That moves cost, but not startup tokens.",
  efforts: "The sides ran at different efforts, which moves output and cost by itself.",
  "mixed-types": "A side holds several agent types, whose tasks may be unlike. --type keeps to one.",
  floors: `${FLOOR} marks a floor: some output counts or transcripts are not in the logs, so those figures and their ratios are not exact.`,
};

function ratioText(ratio: number | null | undefined): string {
  if (ratio === null || ratio === undefined) return "";
  return `${ratio > 0 && ratio < 0.005 ? "<0.01" : ratio.toFixed(2)}×`;
}

function measureText(side: Side, measure: Measure): string {
  const spread = side.measures[measure];
  const { unit, holdsOutput } = MEASURE_WORDS[measure];
  if (!spread) return measure.endsWith("Usd") ? "unpriced" : NOTHING;
  const [low, high] = [unit(spread.min), unit(spread.max)];
  const floor = side.lacksLogs || (holdsOutput && side.placeholderOutputs > 0) ? FLOOR : "";
  return `${floor}${unit(spread.median)}${low === high ? "" : ` (${low} – ${high})`}`;
}

interface Line {
  title: string;
  text(side: Side): string;
  ratio?(side: Side): number | null | undefined;
}

const MOST_PARTS = 3;

/** The parts of the breakdown in which the sides differ most. */
function partsOf({ sides }: Comparison): string[] {
  const gapOf = (part: string): number => {
    const amounts = sides.map((side) => side.breakdownPerRun[part] ?? 0);
    return Math.max(...amounts) - Math.min(...amounts);
  };
  const parts = distinct(sides.flatMap((side) => Object.keys(side.breakdownPerRun)));
  return sortBy(
    parts.filter((part) => gapOf(part) >= 0.0005),
    (part) => [-gapOf(part)],
  ).slice(0, MOST_PARTS);
}

function answerOf({ sides: [first, ...others], split, subagents }: Comparison): string {
  const clauseOf = ({ measures: { costUsd, startupTokens } }: Side): string => {
    const spent = costUsd?.ratio ? `cost ${ratioText(costUsd.ratio)} as much` : "had no comparable cost";
    return `${spent}${startupTokens?.ratio ? `, with ${ratioText(startupTokens.ratio)} the startup` : ""}`;
  };
  const [after] = others;
  if (split && first && after) {
    const runs = `${count(after.runs, "run")} after ${moment(split, "minute")} against ${whole(first.runs)} before`;
    return `${runs}: the median run ${clauseOf(after)}.`;
  }
  const clauses = others.map((side) => `${subagents ? "the subagents of " : ""}${side.label} ${clauseOf(side)}`);
  return `Against ${subagents ? "those of " : ""}${first?.label}, ${clauses.join("; ")}.`;
}

export function compareView(comparison: Comparison, options: ViewOptions): Document {
  const { change, sides } = comparison;
  const [before = 0, after = 0] = sides.map(({ runs }) => runs);
  const lacksRuns = `No cost per run to compare: ${count(before, "subagent")} began before, and ${whole(after)} after.`;
  return [
    ...(change ? changeView(change, options) : []),
    ...(sides.every(({ runs }) => runs > 0)
      ? runsView({ ...comparison, ...comparison.subagents })
      : [paragraph(lacksRuns)]),
    ...closingNotes({ ...comparison, total: change && sumSpend(change.periods, (period) => period.total) }, options),
  ];
}

function runsView(comparison: Comparison): Document {
  const base = comparison.sides[0]?.costPerRunUsd;
  const meanText = ({ total, runs }: Side): string => cost({ ...total, costUsd: total.costUsd / runs }, 3);
  const meanRatio = ({ costPerRunUsd }: Side): number | null =>
    base && costPerRunUsd !== null ? costPerRunUsd / base : null;
  const parts = partsOf(comparison);
  const mains = comparison.subagents?.mains;
  const lines: Line[] = [
    { title: "Runs", text: (side) => whole(side.runs) },
    { title: "Agents", text: (side) => whole(side.agents) },
    { title: "Started warm", text: (side) => whole(side.warmStarts) },
    { title: "Model", text: (side) => modelNames(side.models) },
    { title: "Effort", text: (side) => side.efforts.join(", ") || NOTHING },
    ...(Object.keys(MEASURE_WORDS) as Measure[]).map(
      (measure): Line => ({
        title: MEASURE_WORDS[measure].title,
        text: (side) => measureText(side, measure),
        ratio: (side) => side.measures[measure]?.ratio,
      }),
    ),
    ...(comparison.sides.some(({ runs }) => runs > 1)
      ? [{ title: "Mean cost", text: meanText, ratio: meanRatio }]
      : []),
    ...parts.map(
      (part): Line => ({
        title: `Cost of ${partName(part)}`,
        text: (side) => `~${usd(side.breakdownPerRun[part] ?? 0, 3)}`,
      }),
    ),
    ...(mains
      ? [{ title: "Main, apart", text: (side: Side) => cost(mains[comparison.sides.indexOf(side)] ?? noSpend(), 3) }]
      : []),
  ];
  const sides = comparison.sides.flatMap((side, index): (ColumnOf<Line> | false)[] => [
    { title: side.label, shrink: { to: 8, by: "wrap" }, cell: (line) => line.text(side) },
    index > 0 && { title: "Ratio", isNumeric: true, cell: (line) => ratioText(line.ratio?.(side)) },
  ]);
  return [
    headline(answerOf(comparison)),
    table<Line>(
      [{ title: "Median (range)", shrink: { to: 14, by: "wrap" }, cell: (line) => line.title }, ...sides],
      lines,
    ),
    ...(parts.length > 0 ? [note("~ marks an estimate: the parts of the mean cost that differ most.")] : []),
    ...comparison.caveats.map((caveat) => paragraph(CAVEAT_WORDS[caveat])),
  ];
}
