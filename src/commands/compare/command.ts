import { isEstimate, isFloor, isUnpriced, noSpend, sumSpend } from "../../aggregator/spend.js";
import { SubcostError } from "../../base/errors.js";
import { distinct, sortBy, sumBy } from "../../base/lists.js";
import { DAY_MS } from "../../base/time.js";
import { CONFIG_FLAGS } from "../../guard/policy-flags.js";
import type { ColumnOf, Document, ViewOptions } from "../../table/document.js";
import { headline, note, numeric, paragraph, table } from "../../table/document.js";
import {
  cost,
  count,
  decimalsFor,
  duration,
  FLOOR,
  modelName,
  modelNames,
  moment,
  NO_TYPE,
  NOTHING,
  percent,
  ROUGH,
  sentences,
  tokens,
  usd,
  whole,
} from "../../table/units.js";
import { partName } from "../../table/words/breakdown.js";
import { closingNotes } from "../../table/words/notes.js";
import { type CommandSpec, FILTER_FLAGS, type FlagsOf, inFlag, optionsFrom, PERIOD_FLAGS } from "../flags.js";
import { emit } from "../output.js";
import type { Caveat, Change, CompareOptions, Comparison, Measure, Period, Shift, Side } from "./compare.js";
import { compare, compareAround } from "./compare.js";

export const compareCommand: CommandSpec = {
  name: "compare",
  summary: "whether a change made the same task cheaper",
  description: "Runs side by side: medians with their range, and each side's ratio to the first.",
  argument: [
    "[sides...]",
    "two or more of: a session, an agent id, a workflow, type:<name>, model:<name>. With --split: targets",
  ],
  flags: [
    {
      usage: "--split <when>",
      description:
        "the spend and the runs before a date or time against those after it; with no target, in every project",
    },
    inFlag("where type: and model: select runs, in place of the latest session"),
    ...[FILTER_FLAGS, PERIOD_FLAGS, CONFIG_FLAGS].flat(),
  ],
  formats: ["table", "json", "markdown", "csv"],
  examples: [
    "subcost compare --split 2026-12-01 --type reviewer   before and after a change",
    "subcost compare a551c08 a73029c                      one task on two models",
  ],
  async run(sides: string[], flags: FlagsOf<CompareOptions & { split?: string }>): Promise<void> {
    const { split, since, until, type, model, branch, source, in: within = [] } = flags;
    const options = optionsFrom(flags);
    if (split === undefined && sides.length < 2)
      throw new SubcostError("compare takes two sides or more, or --split <date>.");
    if (split === undefined && (since ?? until ?? type ?? model ?? branch ?? source))
      throw new SubcostError("A period and filters go with --split.");
    const value = split === undefined ? compare(sides, options) : compareAround(split, [...sides, ...within], options);
    await emit(await value, { document: compareView, csv: (formats) => formats.compareCsv }, flags);
  },
};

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
  const mark = measure.endsWith("Usd") && isEstimate(side.total) ? ROUGH : floor;
  return `${mark}${unit(spread.median)}${low === high ? "" : ` (${low} – ${high})`}`;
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
  const differing = parts.filter((part) => gapOf(part) >= 0.0005);
  return sortBy(differing, (part) => [-gapOf(part)]).slice(0, MOST_PARTS);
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

function compareView(comparison: Comparison, options: ViewOptions): Document {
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

function partLine(part: string): Line {
  return { title: `Cost of ${partName(part)}`, text: (side) => `~${usd(side.breakdownPerRun[part] ?? 0, 3)}` };
}

function runsView(comparison: Comparison): Document {
  const base = comparison.sides[0]?.costPerRunUsd;
  const meanText = ({ total, runs }: Side): string => cost({ ...total, costUsd: total.costUsd / runs }, 3);
  const meanRatio = ({ costPerRunUsd }: Side): number | null =>
    base && costPerRunUsd !== null ? costPerRunUsd / base : null;
  const parts = partsOf(comparison);
  const mains = comparison.subagents?.mains;
  const measureLine = (measure: Measure): Line => ({
    title: MEASURE_WORDS[measure].title,
    text: (side) => measureText(side, measure),
    ratio: (side) => side.measures[measure]?.ratio,
  });
  const hasSeveralRuns = comparison.sides.some(({ runs }) => runs > 1);
  const lines: Line[] = [
    { title: "Runs", text: (side) => whole(side.runs) },
    { title: "Agents", text: (side) => whole(side.agents) },
    { title: "Started warm", text: (side) => whole(side.warmStarts) },
    { title: "Model", text: (side) => modelNames(side.models) },
    { title: "Effort", text: (side) => side.efforts.join(", ") || NOTHING },
    ...(Object.keys(MEASURE_WORDS) as Measure[]).map(measureLine),
    ...(hasSeveralRuns ? [{ title: "Mean cost", text: meanText, ratio: meanRatio }] : []),
    ...parts.map(partLine),
    ...(mains
      ? [{ title: "Main, apart", text: (side: Side) => cost(mains[comparison.sides.indexOf(side)] ?? noSpend(), 3) }]
      : []),
  ];
  const sides = comparison.sides.flatMap((side, index): (ColumnOf<Line> | false)[] => [
    { title: side.label, shrink: { to: 8, by: "wrap" }, cell: (line) => line.text(side) },
    index > 0 && { title: "Ratio", isNumeric: true, cell: (line) => ratioText(line.ratio?.(side)) },
  ]);
  const titles: ColumnOf<Line> = {
    title: "Median (range)",
    shrink: { to: 14, by: "wrap" },
    cell: (line) => line.title,
  };
  return [
    headline(answerOf(comparison)),
    table([titles, ...sides], lines),
    ...(parts.length > 0 ? [note("~ marks an estimate: the parts of the mean cost that differ most.")] : []),
    ...comparison.caveats.map((caveat) => paragraph(CAVEAT_WORDS[caveat])),
  ];
}

const MOST_SHIFTS = 3;
/** Periods whose lengths differ by more than this share are also compared by the day. */
const UNEVEN = 0.15;

const changeOf = ({ beforeUsd, afterUsd }: Shift): number => afterUsd - beforeUsd;

function daysOf({ from, to }: Period): number {
  return from && to ? (Date.parse(to) - Date.parse(from)) / DAY_MS : 0;
}

function totalSentence({ periods: [before, after] }: Change): string {
  const both = `from ${cost(before.total)} to ${cost(after.total)}`;
  if (isUnpriced(before.total) || isUnpriced(after.total)) return `In all, spend went ${both}.`;
  const difference = after.total.costUsd - before.total.costUsd;
  if (Math.abs(difference) < 1e-9) return `In all, spend stayed at ${cost(after.total)}.`;
  const share = before.total.costUsd > 0 ? ` (${percent(Math.abs(difference) / before.total.costUsd)})` : "";
  const about = isFloor(before.total) || isFloor(after.total) ? "about " : "";
  return `In all, spend ${difference > 0 ? "rose" : "fell"} ${both}, by ${about}${usd(Math.abs(difference))}${share}.`;
}

function lengthSentence({ periods }: Change): string | false {
  const [before, after] = [daysOf(periods[0]), daysOf(periods[1])];
  if (Math.min(before, after) <= 0 || Math.abs(before - after) <= UNEVEN * Math.max(before, after)) return false;
  if (Math.min(before, after) < 1 || periods.some(({ total }) => isUnpriced(total)))
    return "The periods differ in length; --since and --until set them.";
  const [was, is] = periods.map((period) => usd(period.total.costUsd / daysOf(period)));
  return `The periods differ in length: that is ${was} a day before, and ${is} after.`;
}

function periodText({ from, to, sessions }: Period): string {
  const span = sessions > 0 && `from ${moment(from, "minute")} to ${moment(to, "minute")}`;
  return sentences(count(sessions, "session"), span);
}

function changeView(change: Change, { listsAll }: ViewOptions): Document {
  const [before, after] = change.periods;
  const total = sumSpend(change.periods, (period) => period.total);
  const decimals = decimalsFor(total);
  const linesOf = (by: string, shifts: readonly Shift[], nameOf: (key: string) => string) => {
    const kept = listsAll || shifts.length <= MOST_SHIFTS + 1 ? shifts : shifts.slice(0, MOST_SHIFTS);
    const rest = shifts.slice(kept.length);
    const others = {
      key: count(rest.length, "other"),
      beforeUsd: sumBy(rest, (shift) => shift.beforeUsd),
      afterUsd: sumBy(rest, (shift) => shift.afterUsd),
    };
    const named = kept.map((shift) => ({ ...shift, key: shift.key === null ? NO_TYPE : nameOf(shift.key) }));
    const lines = rest.length > 0 ? [...named, others] : named;
    return lines.map((line, index) => ({ ...line, by: index === 0 ? by : "" }));
  };
  const signed = (amount: number): string =>
    Math.abs(amount) < 1e-9 ? "" : `${amount > 0 ? "+" : "-"}${usd(Math.abs(amount), decimals)}`;
  const columns: ColumnOf<Shift & { by: string }>[] = [
    { title: "By", cell: (line) => line.by },
    { title: "What changed it most", shrink: { to: 16, by: "wrap" }, cell: (line) => line.key ?? "" },
    numeric("Before", (line) => usd(line.beforeUsd, decimals)),
    numeric("After", (line) => usd(line.afterUsd, decimals)),
    numeric("Change", (line) => signed(changeOf(line))),
  ];
  const lines = [
    ...linesOf("Type", change.types, (type) => type),
    ...linesOf("Model", change.models, modelName),
    ...linesOf("Part (est.)", change.parts, partName),
  ];
  return [
    headline(sentences(totalSentence(change), lengthSentence(change))),
    note(`Before: ${periodText(before)}.`),
    note(`After: ${periodText(after)}.`),
    table(columns, lines),
  ];
}
