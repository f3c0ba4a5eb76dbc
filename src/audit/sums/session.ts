import { sumSpend } from "../../aggregator/spend.js";
import { flatMap, groupBy, isPresent, shareOf, sortBy, sumBy } from "../../base/lists.js";
import { durationOf, isoTime } from "../../base/time.js";
import type { Advice, WhatIf } from "../../model/advice-schema.js";
import type { Agent, Session, Spend } from "../../model/report-schema.js";
import { allTokens } from "../../model/request.js";
import { UNATTRIBUTED } from "../../model/session.js";
import { FindingList } from "../../model/verdicts.js";
import { agentOf, isFiltered, type Selected, type SessionDetails } from "../digest/digest.js";
import { figuresOf, fold, noTotals, unattributedOf } from "./fold.js";
import { groupOf, lostLaunchesOf, mergedGroups, modelGroupOf } from "./model-groups.js";

/** Below this, the cost of a one-hour cache is not worth a word. */
const NOTABLE_USD = 0.01;

/** A session as a report has it. The selection takes whole runs. */
export function sessionOf(selected: Selected): Session {
  const { session, selection } = selected;
  const runs = selected.slices.map(({ run }) => run);
  const { details } = session;
  const agents = runs.map(agentOf);
  const isWhole = !isFiltered(selection);
  const { whatIf, clientCostUsd, clientDifference }: Partial<SessionDetails> = (isWhole && details) || {};
  const totals = fold(noTotals(), selected);
  const figures = figuresOf(totals, [], session.pointWorth);
  const { total, advice } = figures;
  const withRole = (role: Agent["role"]): Agent[] => agents.filter((agent) => agent.role === role);
  const unjudged = runs
    .map(({ entry }) => entry)
    .filter(isPresent)
    .filter(({ verdict }) => verdict === "unknown");
  return {
    id: session.id,
    title: session.title,
    source: session.source,
    onlyWorkflows: selection.workflows && [...selection.workflows],
    project: session.cwd ?? null,
    version: details?.version ?? null,
    startedAt: isoTime(session.startedAt),
    durationMs: durationOf(session),
    ...figures,
    lacksLogs: total.missingLogs > 0,
    main: groupOf(withRole("main")),
    subagents: groupOf(withRole("subagent"), isWhole ? lostLaunchesOf(session) : 0),
    helpers: groupOf(withRole("helper")),
    unattributed: unattributedOf(totals),
    models: modelsOf(agents, total),
    groups: mergedGroups(selected.slices.map((slice) => ({ ...modelGroupOf(slice), workflow: slice.run.workflow }))),
    agents: agents.filter(({ role }) => role !== UNATTRIBUTED),
    workflows: workflowsOf(agents),
    findings: totals.findings.merged(),
    unjudged: new FindingList().add(unjudged, session.source).merged(),
    guardActions: (details?.guardActions ?? []).filter(
      ({ subjectId }) => isWhole || runs.some(({ id }) => id === subjectId),
    ),
    whatIf: whatIf && { ...whatIf, hourExtraUsd: hourExtraOf(whatIf, advice) },
    windowShare: isWhole ? session.windowShare : shareOfSome(session.windowShare, agents),
    clientCostUsd,
    clientDifference,
  };
}

/** Of some subagents alone, such as a workflow's. */
function shareOfSome(whole: Session["windowShare"], agents: readonly Agent[]): Session["windowShare"] {
  const known = agents.map(({ windowPoints }) => windowPoints).filter(isPresent);
  const points = sumBy(known, Number);
  const isFloor = agents.some(
    (agent) => agent.windowPointsAreFloor ?? (agent.windowPoints === undefined && agent.total.requests > 0),
  );
  return whole && known.length > 0 ? { ...whole, points, isFloor, subagentPoints: points } : undefined;
}

/** What one hour would have added, when the answer is surely to keep five minutes. */
function hourExtraOf(
  { cache1hUsd, cache5mUsd, isReliable, inUse }: WhatIf,
  advice: readonly Advice[],
): number | undefined {
  const usd = cache1hUsd - cache5mUsd;
  const isSure = isReliable && inUse === "5m" && !advice.some(({ kind }) => kind === "cache-lifetime");
  return isSure && usd >= NOTABLE_USD ? usd : undefined;
}

function workflowsOf(agents: readonly Agent[]): Session["workflows"] {
  const workflows = [...groupBy(agents, (agent) => agent.workflow?.id)].flatMap(([id, members]) => {
    const name = members[0].workflow?.name ?? null;
    return id ? [{ id, name, agents: members.length, total: sumSpend(members, (agent) => agent.total) }] : [];
  });
  return workflows.length > 0 ? workflows : undefined;
}

function modelsOf(agents: readonly Agent[], total: Spend): Session["models"] {
  const allUses = flatMap(agents, (agent) => agent.models);
  const uses = groupBy(allUses, (model) => model.id);
  const models = [...uses].map(([id, group]) => {
    const spend = sumSpend(group, (use) => use);
    return { id, ...spend, tokens: allTokens(spend), tokenShare: shareOf(allTokens(spend), allTokens(total)) };
  });
  return sortBy(models, (model) => [-model.tokens, model.id]);
}
