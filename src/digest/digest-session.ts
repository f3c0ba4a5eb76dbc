import { flatMap, largest, smallest, sumBy } from "../base/lists.js";
import { adviceSumsOf } from "../insight/advice/advise.js";
import { startupTokens } from "../insight/anatomy.js";
import type { PricedRun } from "../insight/priced-run.js";
import { newestBuild } from "../model/builds.js";
import { firstAndHighest } from "../model/limits.js";
import type { AgentLog } from "../model/session.js";
import { UNATTRIBUTED } from "../model/session.js";
import { promptSize } from "../model/tokens.js";
import type { Breakdown } from "../spend/breakdown.js";
import { explainStretches } from "../spend/breakdown.js";
import { costWithin } from "../spend/charge.js";
import type { PriceList } from "../spend/price-list.js";
import { unloggedOf } from "../spend/unlogged.js";
import { entryOfRun, findingsOfRun } from "../verdict/findings.js";
import type { Run, SessionRecord } from "../verdict/session-record.js";
import type { Grid, Stretch } from "./cells.js";
import { cellsOf, stretchesOf } from "./cells.js";
import { detailsOf } from "./details.js";
import type { Depth, Digest, RunDigest } from "./digest.js";

export interface DigestOptions {
  prices: PriceList;
  depth: Depth;
  grid: Grid;
}

/** A judged session, with what only the place where it was found can say. */
export type DigestInput = SessionRecord & Pick<Digest, "project" | "unsavedKeptDays" | "setUpWarnings">;

const unlessEmpty = <Item>(items: Item[]): Item[] | undefined => (items.length > 0 ? items : undefined);

const saysAgents = (depth: Depth): boolean => depth === "agents" || depth === "requests";

/** The status line's readings can be all that is left of a session. */
function hasOnlyReadings({ log: { limitReadings, agents } }: DigestInput): boolean {
  return limitReadings.length > 0 && agents.every((agent) => agent.startedAt === undefined && !agent.requests[0]);
}

export function digestSession(session: DigestInput, options: DigestOptions): Digest {
  const { prices, depth, grid } = options;
  const { log } = session;
  const priced: PricedRun[] = [];
  const runs = (hasOnlyReadings(session) ? [] : session.runs).map((run) => {
    const stretches = stretchesOf(run.log.requests, grid);
    const explanation = depth === "spend" ? undefined : explainStretches(stretches, prices);
    if (explanation) priced.push({ ...run, spend: explanation.spend, explanation });
    return digestRun(run, stretches, explanation?.partsByStretch, options);
  });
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
    runs,
    cohorts: depth === "spend" ? undefined : adviceSumsOf(priced, prices),
    limitReadings: unlessEmpty(firstAndHighest(log.limitReadings)),
    warnings: log.warnings,
    setUpWarnings: session.setUpWarnings,
    details: saysAgents(depth) ? detailsOf(session, priced, prices, depth === "requests") : undefined,
  };
}

function digestRun(
  run: Run,
  stretches: readonly Stretch[],
  parts: readonly Breakdown[] | undefined,
  { prices, depth }: DigestOptions,
): RunDigest {
  const { log, judged, policy } = run;
  const findings = findingsOfRun(run, prices);
  const cells = flatMap(stretches.entries(), ([index, stretch]) => {
    const cells = cellsOf(stretch, parts?.[index], prices);
    if (findings.length > 0) cells[0].extraUsd = findings.map(({ extraUsdOf }) => sumBy(stretch, extraUsdOf));
    return cells;
  });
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
    meetsPolicy: policy?.check.met,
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
