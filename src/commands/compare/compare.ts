import { addParts, type Breakdown, breakdownOf } from "../../aggregator/breakdown.js";
import { type PriceSources, tokenizerOf } from "../../aggregator/prices.js";
import { isBilled, openOutputs, sumSpend } from "../../aggregator/spend.js";
import type { AgentDigest, Digest, Selection } from "../../audit/digest/digest.js";
import { agentOf, cutsOf, isFiltered, isInWorkflow, select, typeOfAgent } from "../../audit/digest/digest.js";
import { type AgentSearch, findAgent } from "../../audit/find/agent.js";
import { digestsIn, momentOf, type ScopeOptions, selectionOf } from "../../audit/find/filters.js";
import { findScope, readHistory } from "../../audit/find/scope.js";
import { ambiguous, findAll, findLatest, hasSessionId, isPipe } from "../../audit/find/targets.js";
import type { History } from "../../audit/history.js";
import { indexOf } from "../../audit/options.js";
import { addCell, basisOf, fold, joinedSources, noTotals, type Totals, totalOf } from "../../audit/sums/fold.js";
import { groupOf, lostLaunchesOf } from "../../audit/sums/model-groups.js";
import { RowTable } from "../../audit/sums/summariser.js";
import { SubcostError } from "../../base/errors.js";
import { statOf } from "../../base/files.js";
import {
  distinct,
  flatMap,
  groupBy,
  isPresent,
  largest,
  lazily,
  median,
  partition,
  smallest,
  sortBy,
} from "../../base/lists.js";
import { durationOf, isoTime } from "../../base/time.js";
import { isNamedBy } from "../../model/model-names.js";
import { isSameType } from "../../model/policy.js";
import type { Agent, AgentGroup, Basis, Spend } from "../../model/report-schema.js";
import { allTokens, cacheWrites, promptSize } from "../../model/request.js";

/** One run shows nothing of the spread. */
const ENOUGH_RUNS = 2;

interface Trial extends AgentGroup {
  durationMs: number | null;
  isWarm: boolean;
}

/** A stream that lacks a first request, or holds none at all, cannot tell startup from work. */
const isSplit = ({ lacksStartup, startup }: Trial): boolean => !lacksStartup && startup.requests > 0;

const MEASURES = {
  durationMs: (trial) => trial.durationMs,
  requests: ({ total }) => total.requests,
  startupTokens: (trial) => (isSplit(trial) ? promptSize(trial.startup) : null),
  workTokens: (trial) => (isSplit(trial) ? allTokens(trial.work) : null),
  cacheWrite: ({ total }) => cacheWrites(total),
  cacheRead: ({ total }) => total.cacheRead,
  output: ({ total }) => total.output,
  costUsd: ({ total }) => (total.unpricedRequests > 0 ? null : total.costUsd),
  /** Exact, where the output counts are not. */
  costWithoutOutputUsd: ({ total }) => (total.unpricedRequests > 0 ? null : total.costUsd - total.costByKind.output),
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
  /** In all its runs, without the main conversation. */
  agents: number;
  models: string[];
  efforts: string[];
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

export type Caveat = "few-runs" | "overlap" | "tokenizers" | "warm-and-cold" | "floors" | "mixed-types" | "efforts";

export interface Comparison extends Basis {
  kind: "compare";
  /** For before against after. */
  split?: string | null;
  change?: Change;
  sides: Side[];
  caveats: Caveat[];
  /** Where sides hold main conversations, and each has subagents: those alone, and each side's main conversation. */
  subagents?: Pick<Comparison, "sides" | "caveats"> & { mains: Spend[] };
}

export interface CompareOptions extends ScopeOptions, AgentSearch {}

interface ComparedAgent {
  session: Digest;
  run: AgentDigest;
  agent: Agent;
}

/** Sessions that were read, and what their history says about them. */
interface Pool {
  sessions: Digest[];
  /** If a workflow was the target, only its agents count. */
  workflows?: readonly string[];
  basis: Basis;
}

/** The agents of each run of a side: a whole session's, or one subagent. */
interface Choice extends Omit<Pool, "sessions"> {
  label: string;
  trials: ComparedAgent[][];
}

function runsOf(session: Digest): ComparedAgent[] {
  return session.runs.map((run) => ({ session, run, agent: agentOf(run) }));
}

function runsIn({ sessions, workflows }: Pool): ComparedAgent[] {
  const runs = flatMap(sessions, runsOf);
  return workflows ? runs.filter(({ run }) => workflows.some((name) => isInWorkflow(run, name))) : runs;
}

function poolOf(history: History, sessions: Digest[]): Pool {
  const totals = sessions.map((session) => select(session)).reduce(fold, noTotals());
  return { sessions, basis: basisOf(totals, history) };
}

async function readPool(targets: readonly string[], options: CompareOptions): Promise<Pool> {
  const { found, workflows } = await findScope(targets, options, findLatest);
  const history = await readHistory(found, options, { depth: "agents" });
  const sessions: Digest[] = [];
  for await (const session of history.digests()) sessions.push(session);
  return { ...poolOf(history, sessions), workflows };
}

export async function compare(labels: readonly string[], options: CompareOptions = {}): Promise<Comparison> {
  const inScope = lazily(() => readPool(options.in ?? [], options));
  const choices: Choice[] = [];
  for (const label of labels) choices.push({ label, ...(await choose(label, inScope, options)) });
  const ofRole = (role: Agent["role"]): Choice[] =>
    choices.map((choice) => ({
      ...choice,
      trials: choice.trials.map((trial) => trial.filter(({ run }) => run.role === role)).filter(({ length }) => length),
    }));
  const [subagents, mains] = [ofRole("subagent"), ofRole("main")];
  const hasRuns = ({ trials }: Choice): boolean => trials.length > 0;
  if (!mains.some(hasRuns) || !subagents.every(hasRuns)) return comparisonOf(choices);
  const { sides, caveats } = comparisonOf(subagents);
  const spends = mains.map(({ trials }) => sumSpend(trials.flat(), ({ agent }) => agent.total));
  return { ...comparisonOf(choices), subagents: { sides, caveats, mains: spends } };
}

/** The spend and the subagents before a moment against those after it. With no target: every project. */
export async function compareAround(
  split: string,
  targets: readonly string[],
  options: CompareOptions = {},
): Promise<Comparison> {
  const moment = momentOf(split, "split");
  const { found, workflows } = await findScope(targets, options, findAll);
  const selection = selectionOf({ ...options, workflows });
  const history = await readHistory(found, options, {
    depth: "agents",
    cuts: [...cutsOf(selection), moment].sort((a, b) => a - b),
  });
  const totals = noTotals();
  const runs: ComparedAgent[] = [];
  const halves = halvesOf(selection, moment);
  for await (const session of digestsIn(history, selection)) {
    const selected = select(session, selection);
    for (const half of halves) addTo(half, session);
    fold(totals, selected);
    const chosen = new Set(selected.slices.map(({ run }) => run));
    for (const each of runsOf(session)) {
      const { role, cells, startedAt } = each.run;
      const isComparable =
        cells.length > 0 && startedAt !== undefined && (role === "subagent" || options.type !== undefined);
      if (isComparable && chosen.has(each.run)) runs.push(each);
    }
  }
  const change = changeOf(halves, selection, moment);
  const [before, after] = change.periods.map(({ total }) => isBilled(total));
  // A type or a model that was given up is an answer. A split that lies outside the logs is a mistake.
  if (isFiltered(selection) ? !before && !after : !before || !after) {
    const when = before ? `after ${split}` : after ? `before ${split}` : `before or after ${split}`;
    const known = history.warnings.filter(({ kind }) => kind.startsWith("no-such-")).map(({ detail }) => detail);
    const hint = known.length > 0 ? ` The logs have ${known.join(", ")}.` : "";
    throw new SubcostError(`There is nothing to compare: no request that fits was made ${when}.${hint}`);
  }
  // They lie on neither side.
  totals.undatedRequests = halves[0].totals.undatedRequests;
  const { true: earlier, false: later } = partition(runs, ({ run }) => (run.startedAt ?? 0) < moment);
  const sides = Object.entries({ before: earlier, after: later }).map(([label, own]): Choice => {
    return { label, basis: basisOf(totals, history), trials: own.map((run) => [run]) };
  });
  return { ...comparisonOf(sides), ...basisOf(totals, history), split: isoTime(moment), change };
}

function comparisonOf(choices: readonly Choice[]): Comparison {
  const sides = choices.map(({ label, trials }) => sideOf(label, trials));
  for (const measure of Object.keys(MEASURES) as Measure[]) {
    const base = sides[0]?.measures[measure]?.median;
    for (const spread of sides.map((side) => side.measures[measure]))
      if (spread && base) spread.ratio = spread.median / base;
  }
  // Sides can share a session, whose warnings count once. Equal ones within a side are about different agents.
  const warnings = new Map(
    flatMap(choices, ({ basis }) => [...groupBy(basis.warnings, (each) => JSON.stringify(each))]),
  );
  const totals = noTotals();
  totals.prices = choices.map(({ basis }): PriceSources => basis.prices).reduce(joinedSources);
  for (const { run } of flatMap(choices, ({ trials }) => trials.flat()))
    for (const cell of run.cells) addCell(totals, cell);
  const areSingleRuns = choices.every(({ trials }) => trials.every((trial) => trial.length === 1));
  const mixesTypes = choices.some(
    ({ trials }) => distinct(trials.flat().map(({ run }) => typeOfAgent(run))).length > 1,
  );
  return {
    kind: "compare",
    ...basisOf(totals, { warnings: [...warnings.values()].flat() }),
    sides,
    caveats: sides.every(({ runs }) => runs > 0) ? caveatsOf(sides, areSingleRuns && mixesTypes) : [],
  };
}

async function choose(
  label: string,
  inScope: () => Promise<Pool>,
  options: CompareOptions,
): Promise<Omit<Choice, "label">> {
  const [, selector, name = label] = /^(type|model|workflow):(.*)$/s.exec(label) ?? [];
  if (selector === "workflow" || label.startsWith("wf_")) return chooseWorkflow(name, options);
  if (selector) return chooseRuns(selector === "type" ? "type" : "model", name, await inScope());
  if (isPipe(label) || /[\\/]/.test(label) || statOf(label) || hasSessionId(label, indexOf(options))) {
    const pool = await readPool([label], options);
    return { ...pool, trials: pool.sessions.map(runsOf) };
  }
  const pool = options.in === undefined ? undefined : await inScope();
  const named = pool?.sessions.filter(({ id }) => id.startsWith(label)) ?? [];
  const ids = named.map(({ id }) => id);
  if (ids.length > 1) throw ambiguous(label, "sessions", ids);
  if (pool && named[0]) return { ...pool, trials: [runsOf(named[0])] };
  const mayBeWorkflow = !/^(main|[\da-f]+)$/.test(label);
  if (mayBeWorkflow && (await isWorkflow(label, options))) return chooseWorkflow(label, options);
  const { history, session, run } = await findAgent(label, options);
  if (run.cells.length === 0) throw new SubcostError(`Agent ${run.id} holds no request to compare.`);
  const runs = runsOf(await history.deepen(session, "agents"));
  return { ...poolOf(history, [session]), trials: [runs.filter((each) => each.run.id === run.id)] };
}

async function isWorkflow(name: string, options: CompareOptions): Promise<boolean> {
  const scope = await findScope([name, ...(options.in ?? [])], options, findLatest).catch(() => undefined);
  return scope?.workflows?.includes(name) ?? false;
}

async function chooseWorkflow(name: string, options: CompareOptions): Promise<Omit<Choice, "label">> {
  const pool = await readPool([name, ...(options.in ?? [])], options);
  const runs = runsIn(pool).filter(({ run }) => isInWorkflow(run, name));
  if (runs.length === 0) throw new SubcostError(`No workflow is named "${name}".`);
  return { ...pool, trials: [...groupBy(runs, ({ run }) => run.workflow?.id).values()] };
}

function chooseRuns(selector: "type" | "model", name: string, pool: Pool): Omit<Choice, "label"> {
  const runs = runsIn(pool).filter(({ run }) => run.role === "subagent" && run.cells.length > 0);
  const chosen = runs.filter((each) =>
    selector === "type"
      ? isSameType(each.run.type, name)
      : modelsOf(each).every((model) => isNamedBy(model, name, new Map(each.session.remaps))),
  );
  if (chosen.length > 0) return { ...pool, trials: chosen.map((run) => [run]) };
  const known = distinct(runs.map(({ run }) => (selector === "type" ? run.type : run.cells[0]?.model)));
  throw new SubcostError(
    `No subagent there ran with ${selector} "${name}". ${known.length > 0 ? `These did: ${known.join(", ")}.` : "None ran."}\n` +
      "--in <target> chooses other sessions than the latest.",
  );
}

/** Those that answered, without an advisor's. */
function modelsOf({ agent }: ComparedAgent): string[] {
  return agent.models.filter(({ requests }) => requests > 0).map(({ id }) => id);
}

function trialOf(runs: readonly ComparedAgent[]): Trial {
  const [first] = runs;
  const lost = first && runs.length === first.session.runs.length ? lostLaunchesOf(first.session) : 0;
  const startedAt = smallest(runs.map(({ run }) => run.startedAt)) ?? undefined;
  const endedAt = largest(runs.map(({ run }) => run.endedAt)) ?? undefined;
  const agents = runs.map(({ agent }) => agent);
  return {
    ...groupOf(agents, lost),
    durationMs: durationOf({ startedAt, endedAt }),
    isWarm: (first?.agent.startup.cacheRead ?? 0) > 0,
  };
}

function sideOf(label: string, selected: readonly ComparedAgent[][]): Side {
  const trials = selected.map(trialOf);
  const { total } = groupOf(trials);
  const parts = flatMap(selected.flat(), ({ agent }) => Object.entries(agent.breakdown));
  const partsPerRun = parts.map(([part, usd]) => [part, usd / trials.length] as const);
  const spreadOf = (measure: (trial: Trial) => number | null): Spread | null => {
    const values = trials.map(measure);
    if (values.length === 0 || !values.every(isPresent)) return null;
    return { median: median(values) ?? 0, min: smallest(values) ?? 0, max: largest(values) ?? 0, ratio: null };
  };
  return {
    label,
    runs: trials.length,
    agents: selected.flat().filter(({ run }) => run.role === "subagent").length,
    models: distinct(flatMap(selected.flat(), modelsOf)),
    efforts: distinct(flatMap(selected.flat(), ({ agent }) => agent.efforts)),
    measures: Object.fromEntries(Object.entries(MEASURES).map(([key, of]) => [key, spreadOf(of)])) as Side["measures"],
    warmStarts: trials.filter((trial) => trial.isWarm).length,
    total,
    costPerRunUsd: total.unpricedRequests > 0 || trials.length === 0 ? null : total.costUsd / trials.length,
    breakdownPerRun: breakdownOf(addParts(new Map(), partsPerRun)),
    placeholderOutputs: openOutputs(total),
    lacksLogs: total.missingLogs > 0,
  };
}

function caveatsOf(sides: readonly Side[], mixesTypes: boolean): Caveat[] {
  const differ = (of: (side: Side) => unknown): boolean => new Set(sides.map(of)).size > 1;
  const [first, ...others] = sides.map((side) => side.measures.costUsd);
  const tokenizers = sides.map(({ models }) => distinct(models.map(tokenizerOf)).sort().join());
  const hasFewRuns = sides.some((side) => side.runs < ENOUGH_RUNS);
  const applies: Record<Caveat, boolean> = {
    "few-runs": hasFewRuns,
    overlap: !hasFewRuns && others.some((cost) => !!cost && !!first && cost.min <= first.max && first.min <= cost.max),
    tokenizers: distinct(tokenizers.filter(Boolean)).length > 1,
    "warm-and-cold": differ((side) => side.warmStarts / side.runs),
    floors: sides.some((side) => side.placeholderOutputs > 0 || side.lacksLogs),
    "mixed-types": mixesTypes,
    efforts: distinct(sides.map(({ efforts }) => efforts.toSorted().join() || undefined)).length > 1,
  };
  return (Object.keys(applies) as Caveat[]).filter((caveat) => applies[caveat]);
}

export interface Period {
  /** Its outer end is `--since` or `--until`, or else the first or the last request. */
  from: string | null;
  to: string | null;
  sessions: number;
  total: Spend;
}

/** What one type, model or part cost on each side. */
export interface Shift {
  key: string | null;
  beforeUsd: number;
  afterUsd: number;
}

/** How all spend changed at a moment. Each list adds up to the two totals, with the largest change first. */
export interface Change {
  periods: [before: Period, after: Period];
  types: Shift[];
  models: Shift[];
  /** Estimated. */
  parts: Shift[];
}

type Costs = Map<string | null, number>;

interface Half {
  selection: Selection;
  totals: Totals;
  type: RowTable;
  model: RowTable;
}

/** The two sides of a moment. A request goes by its own time. */
function halvesOf(selection: Selection, moment: number): [before: Half, after: Half] {
  const { since = moment, until = moment } = selection;
  const halfOf = (period: Selection): Half => {
    const tables = { type: new RowTable(["type"]), model: new RowTable(["model"]) };
    return { selection: { ...selection, ...period }, totals: noTotals(), ...tables };
  };
  return [halfOf({ until: Math.min(until, moment - 1) }), halfOf({ since: Math.max(since, moment) })];
}

function addTo({ selection, totals, type, model }: Half, session: Digest): void {
  const selected = select(session, selection);
  fold(totals, selected);
  type.add(selected);
  model.add(selected);
}

function changeOf([before, after]: [Half, Half], selection: Selection, moment: number): Change {
  const { since = before.totals.firstAt, until = after.totals.lastAt } = selection;
  const costsBy = (grouping: "type" | "model", half: Half): Costs =>
    new Map(half[grouping].rows(0).rows.map(({ key, costUsd }) => [key[grouping] ?? null, costUsd]));
  return {
    periods: [periodOf(before, since, moment), periodOf(after, moment, until && Math.min(until, Date.now()))],
    types: shiftsOf(costsBy("type", before), costsBy("type", after)),
    models: shiftsOf(costsBy("model", before), costsBy("model", after)),
    parts: shiftsOf(before.totals.parts, after.totals.parts),
  };
}

function periodOf({ totals }: Half, from: number | undefined, to: number | undefined): Period {
  return { from: isoTime(from), to: isoTime(to), sessions: totals.sessions, total: totalOf(totals) };
}

function shiftsOf(before: Costs, after: Costs): Shift[] {
  const shifts = [...new Set([...before.keys(), ...after.keys()])].map((key) => ({
    key,
    beforeUsd: before.get(key) ?? 0,
    afterUsd: after.get(key) ?? 0,
  }));
  return sortBy(shifts, ({ key, beforeUsd, afterUsd }) => [-Math.abs(afterUsd - beforeUsd), key ?? ""]);
}
