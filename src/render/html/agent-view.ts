import { flatMap, largest, shareOf } from "../../base/lists.js";
import { dearest } from "../../results/ranking.js";
import type { Agent, AgentDetail, Session } from "../../results/schema.js";
import type { Breakdown } from "../../spend/breakdown.js";
import type { Spend } from "../../spend/schema.js";
import type { ViewOptions } from "../document.js";
import { handBackSection, MISS_WORDS, startupSection, toolsSection } from "../views/agent-detail.js";
import { typeName } from "../views/agent-tables.js";
import { agentAnswer, agentFacts, launchSection } from "../views/show.js";
import { breakdownCaveat, partLines } from "../words/breakdown.js";
import { findingItem } from "../words/findings.js";
import { cost, count, decimalsFor, moment, percent, sentences, tokens, usd, whole } from "../words/units.js";
import type { AgentView, Bar, ContextChart } from "./page-data.js";

/** A longer run is drawn from every so many requests, with all its misses and compactions. */
const MOST_POINTS = 150;
const MOST_PARTS = 8;

export function agentName(agent: Agent): string {
  return agent.description
    ? `${typeName(agent)}: ${agent.description}`
    : sentences(typeName(agent), agent.role !== "main" && agent.shortId);
}

export function breakdownBars(breakdown: Breakdown, total: Spend): Bar[] {
  const lines = partLines(breakdown, MOST_PARTS);
  const longest = largest(lines.map((line) => line.usd)) ?? 0;
  return lines.map((line) => ({
    label: line.name,
    text: `${usd(line.usd, decimalsFor(total))} · ${percent(line.share)}`,
    length: lengthOf(line.usd, longest),
  }));
}

export function lengthOf(value: number, longest: number): number {
  return Math.round(shareOf(value, longest) * 1000) / 10;
}

function contextChartOf({ requests }: AgentDetail): ContextChart {
  const top = largest(requests.map((request) => request.contextTokens)) ?? 0;
  const step = Math.ceil(requests.length / MOST_POINTS);
  const marked = dearest(
    requests.filter((request) => request.afterCompaction || request.cacheMiss),
    MOST_POINTS,
    (request) => request.costUsd,
  );
  const kept = new Set(marked.kept);
  const spansDays = moment(requests[0]?.time ?? null, "day") !== moment(requests.at(-1)?.time ?? null, "day");
  const points = flatMap(requests.entries(), ([index, request]): ContextChart["points"] => {
    const { cacheMiss, afterCompaction, contextTokens, time } = request;
    const isNeeded =
      kept.has(request) || requests[index + 1]?.afterCompaction || index % step === 0 || index === requests.length - 1;
    const event = afterCompaction
      ? "after a compaction"
      : cacheMiss && `cache miss, ${MISS_WORDS[cacheMiss.cause](cacheMiss)}`;
    if (!isNeeded) return [];
    const text = [
      moment(time, spansDays ? "dayAndClock" : "clock"),
      `${tokens(contextTokens)} tokens`,
      cost(request, 3),
      event,
    ]
      .filter(Boolean)
      .join(" · ");
    const height = lengthOf(contextTokens, top);
    return [event ? [index + 1, height, text, afterCompaction ? "compaction" : "miss"] : [index + 1, height, text]];
  });
  const note =
    step > 1
      ? `Drawn from ${whole(points.length)} of ${count(requests.length, "request")}, with the dearest misses and the compactions.`
      : undefined;
  return { top: `${tokens(top)} tokens`, points, note };
}

export function agentViewOf(agent: Agent, detail: AgentDetail, session: Session, options: ViewOptions): AgentView {
  const parentType = session.agents.find(({ id }) => id === agent.parentId)?.type ?? null;
  const findings = [...session.findings, ...session.unjudged]
    .filter(({ agentIds }) => agentIds.includes(agent.id))
    .map((finding) => ({
      ...finding,
      agentIds: [agent.id],
      extraCost: finding.agentIds.length === 1 ? finding.extraCost : null,
    }));
  return {
    name: agentName(agent),
    headline: agentAnswer(agent),
    facts: agentFacts(agent, agent.role === "main" ? [] : [agent.shortId]),
    breakdown: breakdownBars(agent.breakdown, agent.total),
    caveat: breakdownCaveat(agent.total, agent.inheritsHistory),
    context: contextChartOf(detail),
    details: [
      ...findings.map((finding) => findingItem(finding, options)),
      ...launchSection({ agent: { ...agent, detail }, parentType }, options),
      ...startupSection(agent, detail, options),
      ...toolsSection(detail),
      ...handBackSection(agent),
    ],
  };
}
