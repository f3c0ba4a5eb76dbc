import { flatMap, sortBy } from "../../base/lists.js";
import type { Digest } from "../../digest/digest.js";
import { dearest } from "../../results/ranking.js";
import type { Agent, AgentDetail, Session } from "../../results/schema.js";
import type { ViewOptions } from "../document.js";
import { paragraph, section } from "../document.js";
import { handBackSection, MISS_WORDS, startupSection, toolsSection } from "../views/agent-detail.js";
import { agentAnswer, launchSection } from "../views/show.js";
import { answerOf } from "../words/answer.js";
import { findingItem } from "../words/findings.js";
import { guardSentences } from "../words/guard.js";
import { sessionNotes } from "../words/notes.js";
import { cost, sentences } from "../words/units.js";
import type { AgentDetails, Point, SessionDetails } from "./page-data.js";

/** A longer run is drawn from every so many requests, with its dearest misses and compactions. */
const MOST_POINTS = 150;
const MOST_AGENTS = 500;

function pointsOf({ requests }: AgentDetail): Point[] {
  const step = Math.ceil(requests.length / MOST_POINTS);
  const events = requests.filter((request) => request.afterCompaction || request.cacheMiss);
  const marked = new Set(dearest(events, MOST_POINTS, (request) => request.costUsd).kept);
  return flatMap(requests.entries(), ([index, request]): Point[] => {
    const next = requests[index + 1];
    const isPeak = next === undefined || (next.afterCompaction && marked.has(next));
    if (index % step !== 0 && !isPeak && !marked.has(request)) return [];
    const { time, contextTokens, afterCompaction, cacheMiss } = request;
    const plain = [index + 1, time === null ? null : Date.parse(time), contextTokens, cost(request, 3)] as const;
    if (afterCompaction) return [[...plain, "compaction", "after a compaction"]];
    return [cacheMiss ? [...plain, "miss", `cache miss, ${MISS_WORDS[cacheMiss.cause](cacheMiss)}`] : [...plain]];
  });
}

function agentDetailsOf(agent: Agent, detail: AgentDetail, session: Session, options: ViewOptions): AgentDetails {
  const parentType = session.agents.find(({ id }) => id === agent.parentId)?.type ?? null;
  const unjudged = session.unjudged
    .filter(({ agentIds }) => agentIds.includes(agent.id))
    .map((finding) => findingItem({ ...finding, agentIds: [agent.id], sources: undefined }, options));
  return {
    id: agent.id,
    headline: agentAnswer(agent),
    inheritsHistory: agent.inheritsHistory && agent.role !== "helper",
    windowPoints: agent.windowPoints,
    windowPointsAreFloor: agent.windowPointsAreFloor,
    requests: detail.requests.length,
    points: pointsOf(detail),
    blocks: [
      ...section("Not judged", unjudged),
      ...launchSection({ agent: { ...agent, detail }, parentType }, options),
      ...startupSection(agent, detail, options),
      ...toolsSection(detail),
      ...handBackSection(agent),
    ],
  };
}

/** Of the agents in the digest: the dearest, and the dearest of those that failed or have a finding. */
function notableAgents({ agents }: Session, { runs }: Digest, { listsAll }: ViewOptions): Agent[] {
  const taken = new Set(runs.map(({ id }) => id));
  const flagged = new Set(runs.filter((run) => run.findings || run.outcome === "failed").map(({ id }) => id));
  const byCost = sortBy(
    agents.filter(({ id }) => taken.has(id)),
    (agent) => [-agent.total.costUsd],
  );
  if (listsAll) return byCost;
  const others = byCost.slice(MOST_AGENTS).filter(({ id }) => flagged.has(id));
  return [...byCost.slice(0, MOST_AGENTS), ...others.slice(0, MOST_AGENTS)];
}

function wholeOf(session: Session, options: ViewOptions): SessionDetails["whole"] {
  const unjudged = session.unjudged.map((finding) => findingItem(finding, options));
  return {
    headline: sentences(...answerOf(session)),
    notes: sessionNotes(session),
    blocks: [
      ...section("The guard", guardSentences(session.guardActions).map(paragraph)),
      ...section("Not judged", unjudged),
    ],
  };
}

/** What the page says of a session beyond its digest. */
export function detailsOf(session: Session, digest: Digest, isSame: boolean, options: ViewOptions): SessionDetails {
  return {
    id: session.id,
    whole: isSame ? wholeOf(session, options) : undefined,
    agents: notableAgents(session, digest, options).flatMap((agent) =>
      agent.detail ? [agentDetailsOf(agent, agent.detail, session, options)] : [],
    ),
  };
}
