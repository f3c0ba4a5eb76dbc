import { SubcostError } from "../base/errors.js";
import { statOf } from "../base/files.js";
import { distinct, flatMap, isPresent, largest, lazily, median, smallest } from "../base/lists.js";
import type { Warning } from "../base/warning-schema.js";
import { isSameType } from "../config/policy.js";
import { ambiguous, findAll, findLatest, hasSessionId } from "../logs/find/targets.js";
import { isNamedBy } from "../model/model-names.js";
import { allTokens, cacheWrites, promptSize } from "../model/tokens.js";
import { aggregate } from "../spend/aggregate.js";
import type { Breakdown } from "../spend/breakdown.js";
import { addParts, breakdownOf, explain } from "../spend/breakdown.js";
import { type PriceList, priceList } from "../spend/price-list.js";
import type { Spend } from "../spend/schema.js";
import type { SessionRecord } from "../verdict/session-record.js";
import { type Run, subagentRuns } from "../verdict/session-record.js";
import type { AgentSearch } from "./find-agent.js";
import { findAgent } from "./find-agent.js";
import type { Loaded } from "./load.js";
import { indexOf } from "./load.js";
import type { AgentGroup, Basis } from "./schema.js";
import type { ScopeOptions } from "./scope.js";
import { loadTargets, momentOf, Scope, typeOfRun } from "./scope.js";
import { addUnpriced, basisOf, durationOf, groupOf, isoTime, lostLaunchesOf } from "./totals.js";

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
  total: Spend;
  /** The mean, which a few dear runs move more than they do the median. */
  costPerRunUsd: number | null;
  breakdownPerRun: Breakdown;
  placeholderOutputs: number;
  /** Logs of its runs are missing or unreadable, so every figure may be low. */
  lacksLogs: boolean;
}

export type Caveat = "few-runs" | "overlap" | "tokenizers" | "warm-and-cold" | "floors" | "mixed-types";

export interface Comparison extends Basis {
  kind: "compare";
  /** For before against after. */
  split?: string | null;
  sides: Side[];
  caveats: Caveat[];
}

export interface CompareOptions extends ScopeOptions, AgentSearch {}

/** The agents of each run of a side: a whole session's, or one subagent. */
interface Selection {
  label: string;
  prices: PriceList;
  warnings: readonly Warning[];
  trials: Run[][];
}

/** Sessions that were read whole. */
interface Pool extends Pick<Selection, "prices" | "warnings"> {
  sessions: SessionRecord[];
}

function poolOf(loaded: Loaded, sessions: SessionRecord[] = [...loaded.sessions]): Pool {
  return {
    prices: loaded.prices,
    sessions,
    warnings: [...flatMap(sessions, ({ log }) => log.warnings), ...loaded.warnings],
  };
}

export async function compare(labels: readonly string[], options: CompareOptions = {}): Promise<Comparison> {
  const inScope = lazily(async () => poolOf(await loadTargets(distinct([options.in]), options, findLatest)));
  const selections: Selection[] = [];
  for (const label of labels) selections.push({ label, ...(await select(label, inScope, options)) });
  return comparisonOf(selections);
}

/** The subagents that began before a moment against those that began after it. With no target: every project. */
export async function compareAround(
  split: string,
  targets: readonly string[],
  options: CompareOptions = {},
): Promise<Comparison> {
  const [moment, scope] = [momentOf(split, "split"), new Scope(options)];
  const loaded = await loadTargets(targets, options, findAll);
  const runs = flatMap(loaded.sessions, (session) => scope.runsOf(session))
    .filter(
      ({ log }) =>
        log.requests.length > 0 &&
        log.startedAt !== undefined &&
        (log.role === "subagent" || options.type !== undefined),
    )
    .map((run) => ({ ...run, log: run.whole }));
  const warnings = scope.warningsWith(loaded);
  const sides = ["before", "after"].map((label, index) => {
    const trials = runs.filter(({ log }) => Number((log.startedAt ?? 0) >= moment) === index).map((run) => [run]);
    return { label, prices: loaded.prices, warnings, trials };
  });
  const [before, after] = sides.map(({ trials }) => trials.length);
  if (!before || !after) {
    throw new SubcostError(
      `There is nothing to compare: of the runs that fit, ${before} began before ${split} and ${after} after.`,
    );
  }
  return { ...comparisonOf(sides), split: isoTime(moment) };
}

function comparisonOf(selections: readonly Selection[]): Comparison {
  // One list of prices holds for every side.
  const prices = selections[0]?.prices ?? priceList();
  const sides = selections.map(({ label, trials }) => sideOf(label, trials, prices));
  for (const measure of Object.keys(MEASURES) as Measure[]) {
    const base = sides[0]?.measures[measure]?.median;
    for (const spread of sides.map((side) => side.measures[measure]))
      if (spread && base) spread.ratio = spread.median / base;
  }
  const warnings = new Map(flatMap(selections, (each) => each.warnings).map((each) => [JSON.stringify(each), each]));
  const runs = flatMap(selections, ({ trials }) => trials.flat());
  const types = selections.map(({ trials }) => distinct(trials.flat().map(typeOfRun)));
  return {
    kind: "compare",
    ...basisOf(prices, addUnpriced(new Set(), runs, prices), [...warnings.values()]),
    sides,
    caveats: caveatsOf(
      sides,
      prices,
      selections.every(({ trials }) => trials.every((trial) => trial.length === 1)) &&
        types.some((each) => each.length > 1),
    ),
  };
}

async function select(
  label: string,
  inScope: () => Promise<Pool>,
  options: CompareOptions,
): Promise<Omit<Selection, "label">> {
  const [, selector, name = ""] = /^(type|model):(.*)$/s.exec(label) ?? [];
  if (selector) return selectRuns(selector === "type" ? "type" : "model", name, await inScope());
  if (/[\\/]/.test(label) || statOf(label) || hasSessionId(label, indexOf(options))) {
    const pool = poolOf(await loadTargets([label], options, findLatest));
    return { ...pool, trials: pool.sessions.map((session) => session.runs) };
  }
  const pool = options.in === undefined ? undefined : await inScope();
  const named = pool?.sessions.filter(({ log }) => log.id.startsWith(label)) ?? [];
  if (named.length > 1)
    throw ambiguous(
      label,
      "sessions",
      named.map(({ log }) => log.id),
    );
  if (pool && named[0]) return { ...pool, trials: [named[0].runs] };
  const { loaded, session, run } = await findAgent(label, options);
  if (run.log.requests.length === 0) throw new SubcostError(`${run.log.file} holds no request to compare.`);
  return { ...poolOf(loaded, [session]), trials: [[run]] };
}

function selectRuns(selector: "type" | "model", name: string, pool: Pool): Omit<Selection, "label"> {
  const runs = subagentRuns(flatMap(pool.sessions, (session) => session.runs)).filter(
    ({ log }) => log.requests.length > 0,
  );
  const chosen = runs.filter(({ log, judged }) =>
    selector === "type"
      ? isSameType(log.type, name)
      : log.requests.every(({ model }) => isNamedBy(model, name, judged?.remaps)),
  );
  if (chosen.length > 0) return { ...pool, trials: chosen.map((run) => [run]) };
  const known = distinct(runs.map(({ log }) => (selector === "type" ? log.type : log.requests[0]?.model)));
  throw new SubcostError(
    `No subagent there ran with ${selector} "${name}". ${known.length > 0 ? `These did: ${known.join(", ")}.` : "None ran."}\n` +
      "--in <target> chooses other sessions than the latest.",
  );
}

function trialOf(runs: readonly Run[], prices: PriceList): Trial {
  const logs = runs.map((run) => run.log);
  const session = runs[0]?.session.log;
  const lost = session && runs.length === session.agents.length ? lostLaunchesOf(session) : 0;
  const startedAt = smallest(logs.map((log) => log.startedAt)) ?? undefined;
  const endedAt = largest(logs.map((log) => log.endedAt)) ?? undefined;
  return {
    ...groupOf(
      logs.map((log) => aggregate(log, prices)),
      lost,
    ),
    durationMs: durationOf({ startedAt, endedAt }),
    isWarm: (logs[0]?.requests[0]?.tokens.cacheRead ?? 0) > 0,
  };
}

function sideOf(label: string, selected: readonly Run[][], prices: PriceList): Side {
  const trials = selected.map((runs) => trialOf(runs, prices));
  const { total } = groupOf(trials);
  const parts = flatMap(selected.flat(), ({ log }) => [...explain(log.requests, prices).parts]);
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
    total,
    costPerRunUsd: total.unpricedRequests > 0 ? null : total.costUsd / trials.length,
    breakdownPerRun: breakdownOf(
      addParts(
        new Map(),
        parts.map(([part, usd]) => [part, usd / trials.length]),
      ),
    ),
    placeholderOutputs: total.placeholderOutputs,
    lacksLogs: total.missingLogs > 0,
  };
}

function caveatsOf(sides: readonly Side[], prices: PriceList, mixesTypes: boolean): Caveat[] {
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
    "mixed-types": mixesTypes,
  };
  return (Object.keys(applies) as Caveat[]).filter((caveat) => applies[caveat]);
}
