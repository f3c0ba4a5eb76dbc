import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { sessionAt, sessionIdOf } from "../logs/folders.js";
import type { HookEvent } from "../logs/hook-event.js";
import { endedIn, readLastTurn } from "../logs/last-turn.js";
import { aggregate } from "../spend/aggregate.js";
import { findingsOf } from "../verdict/findings.js";
import type { Finding } from "../verdict/schema.js";
import type { Run } from "../verdict/session-record.js";
import { type BudgetResult, type Budgets, measureBudgets } from "./budgets.js";
import { type Audit, audit, type LoadOptions } from "./load.js";
import type { AgentGroup } from "./schema.js";
import { groupOf } from "./totals.js";

/** Claude Code can fire the event before it has written the agent's last lines. */
const PATIENCE = { tries: 5, pauseMs: 100 };

export interface HookNotice {
  /** The subagents that ended in the turn. Only when the main conversation stops. */
  spend?: AgentGroup;
  findings: Finding[];
  budgets: BudgetResult[];
}

/** What there is to say about an event; null for nothing. */
export async function hookNotice(event: HookEvent, options: LoadOptions & Budgets): Promise<HookNotice | null> {
  const isStop = event.name === "Stop";
  // Claude Code's internal agents have no type.
  if (!isStop && (event.name !== "SubagentStop" || !event.agentId || event.agentType === "")) return null;
  const { audited, runs } = isStop ? await endedInTurn(event, options) : await stoppedAgent(event, options);
  const [first] = runs;
  if (!audited || !first) return null;

  const ids = runs.map((run) => run.log.id);
  const budgets = measureBudgets(first.session, options, audited.prices)
    .map((result) => ({ ...result, agentIds: result.agentIds.filter((id) => ids.includes(id)) }))
    .filter(
      ({ status, budget, agentIds }) => status === "over" && (budget !== "maxStartupTokens" || agentIds.length > 0),
    );
  const findings = findingsOf(runs, audited.prices);
  if (!isStop) return findings.length + budgets.length > 0 ? { findings, budgets } : null;
  return { spend: groupOf(runs.map((run) => aggregate(run.log.requests, audited.prices))), findings, budgets };
}

interface Ended {
  audited?: Audit;
  runs: Run[];
}

async function auditIfAgentsRan({ transcriptPath }: HookEvent, options: LoadOptions): Promise<Audit | undefined> {
  const found = sessionAt(dirname(transcriptPath), sessionIdOf(transcriptPath));
  const hasAgents = found.some(({ files }) => files.some((file) => file.agentId !== "main"));
  return hasAgents ? audit(found, "counts", options) : undefined;
}

async function endedInTurn(event: HookEvent, options: LoadOptions): Promise<Ended> {
  const audited = await auditIfAgentsRan(event, options);
  if (!audited) return { runs: [] };
  const logs = audited.runs.map((run) => run.log);
  const ended = new Set(endedIn(readLastTurn(event.transcriptPath), logs, event.runningIds));
  return { audited, runs: audited.runs.filter((run) => ended.has(run.log)) };
}

async function stoppedAgent(event: HookEvent, options: LoadOptions): Promise<Ended> {
  for (let tried = 1; ; tried++) {
    const audited = await auditIfAgentsRan(event, options);
    const run = audited?.runs.find(({ log }) => log.id === event.agentId);
    const isWritten = run !== undefined && (run.log.role !== "subagent" || run.log.requests.length > 0);
    if (isWritten || tried === PATIENCE.tries) return { audited, runs: run?.judged ? [run] : [] };
    await sleep(PATIENCE.pauseMs);
  }
}
