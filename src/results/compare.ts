import { SubcostError } from "../base/errors.js";
import { statOf } from "../base/files.js";
import { distinct, isPresent, largest, median, smallest } from "../base/lists.js";
import { ambiguous, findTargets, hasSessionId } from "../logs/targets.js";
import { meets } from "../model/model-names.js";
import { allTokens, cacheWrites, promptSize } from "../model/tokens.js";
import { aggregate } from "../spend/aggregate.js";
import { type PriceList, priceList } from "../spend/price-list.js";
import { type Run, subagentRuns } from "../verdict/session-record.js";
import { type Audit, audit, basisOf, searchOf } from "./load.js";
import { findOrLatest } from "./report.js";
import type { AgentGroup, Basis } from "./schema.js";
import { auditAgent, type ShowOptions } from "./show.js";
import { durationOf, groupOf } from "./totals.js";

/** One run shows nothing of the spread. */
const ENOUGH_RUNS = 2;

interface Trial extends AgentGroup {
  durationMs: number | null;
  isWarm: boolean;
}

const MEASURES = {
  durationMs: (trial) => trial.durationMs,
  requests: ({ total }) => total.requests,
  startupTokens: ({ startup }) => promptSize(startup),
  workTokens: ({ work }) => allTokens(work),
  cacheWrite: ({ total }) => cacheWrites(total),
  cacheRead: ({ total }) => total.cacheRead,
  output: ({ total }) => total.output,
  costUsd: ({ total }) => (total.unpricedRequests > 0 ? null : total.costUsd),
} satisfies Record<string, (trial: Trial) => number | null>;

export type Measure = keyof typeof MEASURES;

export interface Spread {
  median: number;
  min: number;
  max: number;
  /** Of the median to the first side's. Null when that is 0 or not known. */
  ratio: number | null;
}

export interface Side {
  label: string;
  runs: number;
  models: string[];
  /** Null for a duration that is not logged, or a cost with unpriced requests. */
  measures: Record<Measure, Spread | null>;
  warmStarts: number;
  placeholderOutputs: number;
  /** Logs of its runs are missing or unreadable, so every figure may be low. */
  lacksLogs: boolean;
}

export type Caveat = "few-runs" | "overlap" | "tokenizers" | "warm-and-cold" | "floors";

export interface Comparison extends Basis {
  kind: "compare";
  sides: Side[];
  caveats: Caveat[];
}

/** The agents of each run of a side: a whole session's, or one subagent. */
interface Selection {
  audited: Audit;
  trials: Run[][];
}

export async function compare(labels: readonly string[], options: ShowOptions = {}): Promise<Comparison> {
  const prices = priceList(options.prices);
  let scope: Promise<Audit> | undefined;
  const inScope = (): Promise<Audit> => {
    scope ??= audit(findOrLatest(distinct([options.in]), options), "counts", options);
    return scope;
  };
  const selections: Selection[] = [];
  for (const label of labels) selections.push(await select(label, inScope, options));

  const sides = selections.map(({ trials }, index) => sideOf(labels[index] ?? "", trials, prices));
  for (const measure of Object.keys(MEASURES) as Measure[]) {
    const base = sides[0]?.measures[measure]?.median;
    for (const spread of sides.map((side) => side.measures[measure]))
      if (spread && base) spread.ratio = spread.median / base;
  }
  const warnings = distinct(selections.map(({ audited }) => audited)).flatMap((audited) => audited.warnings);
  const runs = selections.flatMap(({ trials }) => trials.flat());
  return {
    kind: "compare",
    ...basisOf({
      sessions: [],
      runs,
      prices,
      warnings: [...new Map(warnings.map((w) => [JSON.stringify(w), w])).values()],
    }),
    sides,
    caveats: caveatsOf(sides, prices),
  };
}

async function select(label: string, inScope: () => Promise<Audit>, options: ShowOptions): Promise<Selection> {
  const [, selector, name = ""] = /^(type|model):(.*)$/s.exec(label) ?? [];
  if (selector) return selectRuns(selector === "type" ? "type" : "model", name, await inScope());
  const search = searchOf(options);
  if (/[\\/]/.test(label) || statOf(label) || hasSessionId(label, search.projectsFolder)) {
    const audited = await audit(findTargets([label], search), "counts", options);
    return { audited, trials: audited.sessions.map((session) => session.runs) };
  }
  const scope = options.in === undefined ? undefined : await inScope();
  const named = scope?.sessions.filter(({ log }) => log.id.startsWith(label)) ?? [];
  if (named.length > 1)
    throw ambiguous(
      label,
      "sessions",
      named.map(({ log }) => log.id),
    );
  if (scope && named[0]) return { audited: scope, trials: [named[0].runs] };
  const { audited, run } = await auditAgent(label, "counts", options);
  if (run.log.requests.length === 0) throw new SubcostError(`${run.log.file} holds no request to compare.`);
  return { audited, trials: [[run]] };
}

function selectRuns(selector: "type" | "model", name: string, audited: Audit): Selection {
  const runs = subagentRuns(audited.runs).filter(({ log }) => log.requests.length > 0);
  const chosen = runs.filter(({ log, session }) =>
    selector === "type"
      ? log.type === name
      : log.requests.every(({ model }) => meets(model, name, session.judge.onDisk.remaps)),
  );
  if (chosen.length > 0) return { audited, trials: chosen.map((run) => [run]) };
  const known = distinct(runs.map(({ log }) => (selector === "type" ? log.type : log.requests[0]?.model)));
  throw new SubcostError(
    `No subagent there ran with ${selector} "${name}". ${known.length > 0 ? `These did: ${known.join(", ")}.` : "None ran."}\n` +
      "--in <target> chooses other sessions than the latest.",
  );
}

function trialOf(runs: readonly Run[], prices: PriceList): Trial {
  const logs = runs.map((run) => run.log);
  const startedAt = smallest(logs.map((log) => log.startedAt)) ?? undefined;
  const endedAt = largest(logs.map((log) => log.endedAt)) ?? undefined;
  return {
    ...groupOf(logs.map((log) => aggregate(log.requests, prices))),
    durationMs: durationOf({ startedAt, endedAt }),
    isWarm: (logs[0]?.requests[0]?.tokens.cacheRead ?? 0) > 0,
  };
}

function isIncomplete(runs: readonly Run[]): boolean {
  return runs.some(({ log, session }) =>
    session.log.warnings.some(({ lowersTotal, file }) => lowersTotal && (runs === session.runs || file === log.file)),
  );
}

function sideOf(label: string, selected: readonly Run[][], prices: PriceList): Side {
  const trials = selected.map((runs) => trialOf(runs, prices));
  const spreadOf = (measure: (trial: Trial) => number | null): Spread | null => {
    const values = trials.map(measure);
    if (!values.every(isPresent)) return null;
    return { median: median(values) ?? 0, min: smallest(values) ?? 0, max: largest(values) ?? 0, ratio: null };
  };
  return {
    label,
    runs: trials.length,
    models: distinct(selected.flat().flatMap(({ log }) => log.requests.map((request) => request.model))),
    measures: Object.fromEntries(Object.entries(MEASURES).map(([key, of]) => [key, spreadOf(of)])) as Side["measures"],
    warmStarts: trials.filter((trial) => trial.isWarm).length,
    placeholderOutputs: groupOf(trials).total.placeholderOutputs,
    lacksLogs: selected.some(isIncomplete),
  };
}

function caveatsOf(sides: readonly Side[], prices: PriceList): Caveat[] {
  const differ = (of: (side: Side) => unknown): boolean => new Set(sides.map(of)).size > 1;
  const [first, ...others] = sides.map((side) => side.measures.costUsd);
  const tokenizers = sides.map(({ models }) =>
    distinct(models.map((model) => prices.priceOf(model)?.tokenizer))
      .sort()
      .join(),
  );
  const hasFewRuns = sides.some((side) => side.runs < ENOUGH_RUNS);
  const applies: Record<Caveat, boolean> = {
    "few-runs": hasFewRuns,
    overlap: !hasFewRuns && others.some((cost) => !!cost && !!first && cost.min <= first.max && first.min <= cost.max),
    tokenizers: distinct(tokenizers.filter(Boolean)).length > 1,
    "warm-and-cold": differ((side) => side.warmStarts / side.runs),
    floors: sides.some((side) => side.placeholderOutputs > 0 || side.lacksLogs),
  };
  return (Object.keys(applies) as Caveat[]).filter((caveat) => applies[caveat]);
}
