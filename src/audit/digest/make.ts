import { adviceRowsOf } from "../../advice/advise.js";
import { siteOf } from "../../advice/fixes.js";
import type { PricedAgent } from "../../advice/plan.js";
import { aggregate } from "../../aggregator/aggregate.js";
import { startupTokens } from "../../aggregator/anatomy.js";
import { type Breakdown, explain } from "../../aggregator/breakdown.js";
import { charge, costWithin } from "../../aggregator/charge.js";
import type { PriceList } from "../../aggregator/prices.js";
import { unloggedOf } from "../../aggregator/prompt-cache.js";
import { noSpend } from "../../aggregator/spend.js";
import { entryOf, largest, smallest, sumBy } from "../../base/lists.js";
import { newestBuild } from "../../model/builds.js";
import { firstAndHighest } from "../../model/limits.js";
import { promptSize, type Request } from "../../model/request.js";
import { type AgentLog, UNATTRIBUTED } from "../../model/session.js";
import { entryOfAgent, findingsOfAgent, fitOf, type PricedFinding, suspicionsOfAgent } from "../../verdict/findings.js";
import type { JudgedAgent, SessionVerdicts } from "../../verdict/session.js";
import { activityOf } from "./activity.js";
import { agentDetailsOf, detailsOf } from "./details.js";
import type { AgentDigest, Cell, Depth, Digest } from "./digest.js";
import { pauseAfter, workOf } from "./work.js";

export interface DigestOptions {
  depth: Depth;
  grid: Grid;
}

/** A judged session, with what only the place where it was found can say. */
export type PricedSession = SessionVerdicts & { prices: PriceList } & Pick<
    Digest,
    "project" | "unsavedKeptDays" | "setUpWarnings"
  >;

const unlessEmpty = <Item>(items: Item[]): Item[] | undefined => (items.length > 0 ? items : undefined);

const saysAgents = (depth: Depth): boolean => depth === "agents" || depth === "requests";

/** The status line's readings can be all that is left of a session. */
function hasOnlyReadings({ log: { limitReadings, agents } }: PricedSession): boolean {
  return limitReadings.length > 0 && agents.every((agent) => agent.startedAt === undefined && !agent.requests[0]);
}

export function digestSession(session: PricedSession, options: DigestOptions): Digest {
  const { depth, grid } = options;
  const { log, prices } = session;
  const explains = depth !== "spend" && depth !== "activity";
  // Each run with the own cell of each of its stretches.
  const explained = new Map<PricedAgent, Cell[]>();

  const digestOf = (run: JudgedAgent): AgentDigest => {
    const stretches = stretchesOf(run.log.requests, grid);
    const findings = findingsOfAgent(run, prices);
    const explanation = explains ? explain(stretches, prices) : undefined;
    let done = 0;
    const cells = stretches.map((stretch, index) => {
      const all = cellsOf(stretch, explanation?.stretches[index]?.parts, prices);
      all[0].work = workOf(run.log, done, done + stretch.length);
      done += stretch.length;
      if (index === 0) all[0].startup = aggregate({ requests: [stretch[0]], missingLogs: 0 }, prices).startup;
      if (findings.length > 0) all[0].extraUsd = findings.map(({ extraUsdOf }) => sumBy(stretch, extraUsdOf));
      return all;
    });
    const fixed = findings.find((finding) => finding.fixed)?.fixed;
    const ownCells = cells.map(([own]) => own);
    if (explanation) explained.set({ ...run, spend: explanation.spend, stretches, explanation, fixed }, ownCells);
    return digestAgent(run, findings, cells.flat(), depth, prices);
  };
  const runs = (hasOnlyReadings(session) ? [] : session.runs).map(digestOf);
  const lostRuns = session.lostRuns.map((run) => digestAgent(run, findingsOfAgent(run, prices), [], depth, prices));
  addAdvice(explained, grid, prices);
  const priced = [...explained.keys()];
  const details = saysAgents(depth) ? agentDetailsOf(priced, prices, depth === "requests") : undefined;

  return {
    id: log.id,
    title: log.title,
    source: log.saved?.source,
    cwd: log.cwd,
    project: session.project,
    isForeign: log.saved?.isForeign || undefined,
    startedAt: smallest(runs.map((run) => run.startedAt)) ?? undefined,
    endedAt: largest(runs.map((run) => run.endedAt)) ?? undefined,
    unsavedKeptDays: session.unsavedKeptDays,
    build: newestBuild(log.agents.map(({ requests }) => requests.at(-1)?.version)),
    remaps: unlessEmpty([...session.settings.remaps]),
    runs: details ? runs.map((run) => ({ ...run, details: details.get(run.id) })) : runs,
    lostRuns: unlessEmpty(lostRuns.filter(({ findings, suspicions }) => findings ?? suspicions)),
    site: explains ? siteOf(session) : undefined,
    prices:
      prices.isCustom || prices.isManaged ? { isCustom: prices.isCustom, isManaged: prices.isManaged } : undefined,
    lacksSkills: !log.logsSkills || undefined,
    activity: depth === "activity" ? { ...activityOf(log, prices), folder: log.folder } : undefined,
    limitReadings: unlessEmpty(firstAndHighest(log.limitReadings)),
    warnings: log.warnings,
    setUpWarnings: session.setUpWarnings,
    details: saysAgents(depth) ? detailsOf(session, priced, prices) : undefined,
  };
}

/** Cells that no filter tells apart keep their advice together, on the first of them. That keeps a digest small. */
function addAdvice(explained: ReadonlyMap<PricedAgent, Cell[]>, grid: Grid, prices: PriceList): void {
  const groups = new Map<string, Cell[]>();
  const groupOfCell = new Map<Cell | undefined, Cell[]>();
  for (const [{ log }, cells] of explained) {
    for (const cell of cells) {
      const key = [
        log.role,
        log.type,
        log.workflow?.id,
        cell.model,
        cell.branch,
        cell.skill,
        slotOf(cell.from, grid),
      ].join("\n");
      const group = entryOf(groups, key, () => []);
      group.push(cell);
      groupOfCell.set(cell, group);
    }
  }
  const homeOf = (run: PricedAgent, stretch: number): Cell[] => groupOfCell.get(explained.get(run)?.[stretch]) ?? [];
  for (const [cells, rows] of adviceRowsOf([...explained.keys()], prices, homeOf)) {
    const from = smallest(cells.map((cell) => cell.from)) ?? undefined;
    const to = largest(cells.map((cell) => cell.to)) ?? undefined;
    if (cells[0]) cells[0].advice = { from, to, rows };
  }
}

function digestAgent(
  run: JudgedAgent,
  findings: readonly PricedFinding[],
  cells: Cell[],
  depth: Depth,
  prices: PriceList,
): AgentDigest {
  const { log, judged, policy } = run;
  return {
    id: log.id,
    laterIds: unlessEmpty(log.laterIds),
    role: log.role,
    type: log.type,
    typeIsName: log.typeIsName || undefined,
    description: log.description,
    parentId: log.parentId,
    callId: depth === "requests" ? log.launch.callId : undefined,
    workflow: log.workflow,
    outcome: log.outcome,
    runningUntil: log.runningUntil,
    failure: log.failure,
    startedAt: log.startedAt,
    endedAt: log.endedAt,
    startupTokens: showsStartup(log) ? startupTokens(log) : undefined,
    missingLogs: log.missingLogs || undefined,
    mainUsd: log.role === UNATTRIBUTED ? mainUsdIn(log, prices) : undefined,
    check: judged?.model.check,
    fit: fitOf(run),
    meetsPolicy: policy?.isSure ? policy.check.met : undefined,
    suspicions: unlessEmpty(suspicionsOfAgent(run, prices)),
    findings: unlessEmpty(findings.map(({ finding }) => finding)),
    entry: saysAgents(depth) ? entryOfAgent(run) : undefined,
    limitHits: unlessEmpty(log.limitHits),
    unlogged: unlessEmpty(unloggedIn(log, prices)),
    cells,
  };
}

function showsStartup({ requests: [first] }: AgentLog): boolean {
  return first !== undefined && !first.remainder && !(first.isStandIn && promptSize(first.tokens) === 0);
}

function mainUsdIn({ requests }: AgentLog, prices: PriceList): number {
  return sumBy(requests, (request) => costWithin(request, { output: request.remainder?.mainOutput }, prices));
}

function unloggedIn({ unlogged }: AgentLog, prices: PriceList): NonNullable<AgentDigest["unlogged"]> {
  return unlogged.flatMap((entry) => {
    const spend = unloggedOf([entry], prices);
    const { model = "unknown", gitBranch, skill, time } = entry.request ?? {};
    return spend ? [{ model, branch: gitBranch, skill, from: entry.time ?? time, ...spend }] : [];
  });
}

/** Where time is divided: every so many milliseconds, and at some moments besides. */
export interface Grid {
  lengthMs: number;
  cuts: readonly number[];
}

const USD_STEPS = 1e12;

export type Stretch = [Request, ...Request[]];

/** Two times with the same slot lie on the same side of every period's ends. */
function slotOf(time: number | undefined, { lengthMs, cuts }: Grid): number | undefined {
  return time === undefined ? undefined : Math.floor(time / lengthMs) + sumBy(cuts, (cut) => Number(time >= cut));
}

/** An agent's requests in order, divided wherever a period, a filter or a grouping could divide them. */
function stretchesOf(requests: readonly Request[], grid: Grid): Stretch[] {
  const goesOnFrom = (last: Request | undefined, request: Request): boolean =>
    last?.model === request.model &&
    last.gitBranch === request.gitBranch &&
    last.skill === request.skill &&
    last.effort === request.effort &&
    slotOf(last.time, grid) === slotOf(request.time, grid) &&
    !pauseAfter(last, request);
  const stretches: Stretch[] = [];
  for (const [index, request] of requests.entries()) {
    if (goesOnFrom(requests[index - 1], request)) stretches.at(-1)?.push(request);
    else stretches.push([request]);
  }
  return stretches;
}

/** A stretch's own cell, then one for each other model that did further work in it. */
function cellsOf(stretch: Stretch, parts: Breakdown | undefined, prices: PriceList): [Cell, ...Cell[]] {
  const [first] = stretch;
  let [from, to] = [first.time, first.time];
  for (const { time = 0 } of from === undefined ? [] : stretch) {
    from = Math.min(from ?? time, time);
    to = Math.max(to ?? time, time);
  }
  const cellOn = (model: string): Cell => ({
    model,
    branch: first.gitBranch || undefined,
    skill: first.skill,
    effort: first.effort?.toLowerCase(),
    from,
    to,
    spend: noSpend(),
    parts: undefined,
    startup: undefined,
    extraUsd: undefined,
    advice: undefined,
  });
  const own = cellOn(first.model);
  const others = new Map<string, Cell>();
  const ledger = (model: string): Cell["spend"] =>
    (model === own.model ? own : entryOf(others, model, () => cellOn(model))).spend;
  for (const request of stretch) charge(request, prices, ledger);

  own.parts = parts;
  if (parts?.extras) {
    for (const cell of others.values()) cell.parts = { extras: cell.spend.costUsd };
    own.parts = { ...parts, extras: Math.max(0, parts.extras - sumBy(others.values(), ({ spend }) => spend.costUsd)) };
  }
  for (const cell of [own, ...others.values()]) shorten(cell);
  return [own, ...others.values()];
}

const roundedUsd = (usd: number): number => Math.round(usd * USD_STEPS) / USD_STEPS;

/** The last digits of a sum are noise, and parsing them would take a third of a digest's time. */
function shorten({ spend, parts }: Cell): void {
  spend.costUsd = roundedUsd(spend.costUsd);
  for (const amounts of [spend.costByKind, parts ?? {}] as Record<string, number>[]) {
    for (const name in amounts) amounts[name] = roundedUsd(amounts[name] ?? 0);
  }
}
