import { entryOf, largest, smallest, sumBy } from "../base/lists.js";
import { adviceRowsOf } from "../insight/advice/advise.js";
import { siteOf } from "../insight/advice/fixes.js";
import { startupTokens } from "../insight/anatomy.js";
import { activityOf } from "../insight/limits/activity.js";
import type { PricedRun } from "../insight/priced-run.js";
import { newestBuild } from "../model/builds.js";
import { firstAndHighest } from "../model/limits.js";
import type { AgentLog } from "../model/session.js";
import { UNATTRIBUTED } from "../model/session.js";
import { promptSize } from "../model/tokens.js";
import { aggregate } from "../spend/aggregate.js";
import { explain } from "../spend/breakdown.js";
import { costWithin } from "../spend/charge.js";
import type { PriceList } from "../spend/price-list.js";
import { unloggedOf } from "../spend/unlogged.js";
import type { PricedFinding } from "../verdict/findings.js";
import { entryOfRun, findingsOfRun, fitOf, suspicionsOfRun } from "../verdict/findings.js";
import type { Run, SessionRecord } from "../verdict/session-record.js";
import { agentDetailsOf } from "./agents.js";
import type { Grid } from "./cells.js";
import { cellsOf, slotOf, stretchesOf } from "./cells.js";
import { detailsOf } from "./details.js";
import type { Cell, Depth, Digest, RunDigest } from "./digest.js";

export interface DigestOptions {
  depth: Depth;
  grid: Grid;
}

/** A judged session, with what only the place where it was found can say. */
export type DigestInput = SessionRecord & { prices: PriceList } & Pick<
    Digest,
    "project" | "unsavedKeptDays" | "setUpWarnings"
  >;

const unlessEmpty = <Item>(items: Item[]): Item[] | undefined => (items.length > 0 ? items : undefined);

const saysAgents = (depth: Depth): boolean => depth === "agents" || depth === "requests";

/** The status line's readings can be all that is left of a session. */
function hasOnlyReadings({ log: { limitReadings, agents } }: DigestInput): boolean {
  return limitReadings.length > 0 && agents.every((agent) => agent.startedAt === undefined && !agent.requests[0]);
}

export function digestSession(session: DigestInput, options: DigestOptions): Digest {
  const { depth, grid } = options;
  const { log, prices } = session;
  const explains = depth !== "spend" && depth !== "activity";
  // Each run with the own cell of each of its stretches.
  const explained = new Map<PricedRun, Cell[]>();

  const digestOf = (run: Run): RunDigest => {
    const stretches = stretchesOf(run.log.requests, grid);
    const findings = findingsOfRun(run, prices);
    const explanation = explains ? explain(stretches, prices) : undefined;
    const cells = stretches.map((stretch, index) => {
      const all = cellsOf(stretch, explanation?.stretches[index]?.parts, prices);
      if (index === 0) all[0].startup = aggregate({ requests: [stretch[0]], missingLogs: 0 }, prices).startup;
      if (findings.length > 0) all[0].extraUsd = findings.map(({ extraUsdOf }) => sumBy(stretch, extraUsdOf));
      return all;
    });
    const fixed = findings.find((finding) => finding.fixed)?.fixed;
    if (explanation)
      explained.set(
        { ...run, spend: explanation.spend, stretches, explanation, fixed },
        cells.map(([own]) => own),
      );
    return digestRun(run, findings, cells.flat(), depth, prices);
  };
  const runs = (hasOnlyReadings(session) ? [] : session.runs).map(digestOf);
  const lostRuns = session.lostRuns.map((run) => digestRun(run, findingsOfRun(run, prices), [], depth, prices));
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
    hasOwnPrices: prices.isCustom || undefined,
    activity: depth === "activity" ? { ...activityOf(log, prices), folder: log.folder } : undefined,
    limitReadings: unlessEmpty(firstAndHighest(log.limitReadings)),
    warnings: log.warnings,
    setUpWarnings: session.setUpWarnings,
    details: saysAgents(depth) ? detailsOf(session, priced, prices) : undefined,
  };
}

/** Cells that no filter tells apart keep their advice together, on the first of them. That keeps a digest small. */
function addAdvice(explained: ReadonlyMap<PricedRun, Cell[]>, grid: Grid, prices: PriceList): void {
  const groups = new Map<string, Cell[]>();
  const groupOfCell = new Map<Cell | undefined, Cell[]>();
  for (const [{ log }, cells] of explained) {
    for (const cell of cells) {
      const key = [log.role, log.type, log.workflow?.id, cell.model, cell.branch, slotOf(cell.from, grid)].join("\n");
      const group = entryOf(groups, key, () => []);
      group.push(cell);
      groupOfCell.set(cell, group);
    }
  }
  const homeOf = (run: PricedRun, stretch: number): Cell[] => groupOfCell.get(explained.get(run)?.[stretch]) ?? [];
  for (const [cells, rows] of adviceRowsOf([...explained.keys()], prices, homeOf)) {
    const from = smallest(cells.map((cell) => cell.from)) ?? undefined;
    const to = largest(cells.map((cell) => cell.to)) ?? undefined;
    if (cells[0]) cells[0].advice = { from, to, rows };
  }
}

function digestRun(
  run: Run,
  findings: readonly PricedFinding[],
  cells: Cell[],
  depth: Depth,
  prices: PriceList,
): RunDigest {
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
    suspicions: unlessEmpty(suspicionsOfRun(run, prices)),
    findings: unlessEmpty(findings.map(({ finding }) => finding)),
    entry: saysAgents(depth) ? entryOfRun(run) : undefined,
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

function unloggedIn({ unlogged }: AgentLog, prices: PriceList): NonNullable<RunDigest["unlogged"]> {
  return unlogged.flatMap((entry) => {
    const spend = unloggedOf([entry], prices);
    const { model = "unknown", gitBranch, time } = entry.request ?? {};
    return spend ? [{ model, branch: gitBranch, from: entry.time ?? time, ...spend }] : [];
  });
}
