import type { PointWorth } from "../advice/advise.js";
import type { Digest } from "../audit/digest/digest.js";
import type { Circumstances } from "../audit/sums/fold.js";
import type { Layout } from "../audit/sums/summariser.js";
import { flatMap, sortBy } from "../base/lists.js";
import { guardSentences } from "../guard/words.js";
import { dearest } from "../model/ranking.js";
import type { Agent, AgentDetail, Session } from "../model/report-schema.js";
import {
  agentAnswer,
  handBackSection,
  launchSection,
  MISS_WORDS,
  requestsSection,
  startupSection,
  toolsSection,
} from "../table/agent-sections.js";
import { type Document, paragraph, paragraphs, section, type ViewOptions } from "../table/document.js";
import { cost, sentences, tokens, whole } from "../table/units.js";
import { answerOf } from "../table/words/answer.js";
import { findingItem } from "../table/words/findings.js";
import { sessionNotes } from "../table/words/notes.js";

/** What the page's script is given. It folds the digests itself; what takes the requests to say comes in words. */
export interface PageData {
  digests: Digest[];
  circumstances: Circumstances;
  pointWorth: PointWorth[];
  /** Whether a digest may be only a part of its session. */
  isCut: boolean;
  /** The period and the filters that the page was made with, if any. */
  scope?: string;
  since: string | null;
  /** The table that `--by` asked for. */
  layout?: Layout;
  /** It opens on its one session, and has no history above it. */
  isOneSession: boolean;
  details: PageSession[];
}

export interface PageSession {
  id: string;
  /** What `report` says of the session or the workflow. Absent when a period or a filter cut it further. */
  whole?: { headline: string; notes: Document; blocks: Document };
  agents: PageAgent[];
}

export interface PageAgent {
  id: string;
  headline: string;
  inheritsHistory: boolean;
  requests: number;
  /** Not every request of a long run has one. */
  points: Point[];
  blocks: Document;
}

/** A request on the chart of an agent's context. */
type Point = [
  number: number,
  time: number | null,
  tokens: number,
  cost: string,
  mark?: "miss" | "compaction",
  event?: string,
];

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

/** With no time, which would be that of the zone where the page was made. The chart has it. */
function compactionsOf({ requests }: AgentDetail): Document {
  return flatMap(requests.entries(), ([index, { afterCompaction, contextTokens }]) => {
    const sizes = `${tokens(requests[index - 1]?.contextTokens ?? contextTokens)} to ${tokens(contextTokens)} tokens`;
    return paragraphs(afterCompaction && `Before request ${whole(index + 1)}: from ${sizes}.`);
  });
}

function agentDetailsOf(agent: Agent, detail: AgentDetail, session: Session, options: ViewOptions): PageAgent {
  const parentType = session.agents.find(({ id }) => id === agent.parentId)?.type ?? null;
  const unjudged = session.unjudged
    .filter(({ agentIds }) => agentIds.includes(agent.id))
    .map((finding) => findingItem({ ...finding, agentIds: [agent.id], sources: undefined }, options));
  return {
    id: agent.id,
    headline: agentAnswer(agent),
    inheritsHistory: agent.inheritsHistory && agent.role !== "helper",
    requests: detail.requests.length,
    points: pointsOf(detail),
    blocks: [
      ...section("Not judged", unjudged),
      ...section("Compactions", compactionsOf(detail)),
      ...requestsSection(agent, detail, { ...options, listsAll: false }),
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
  const own = agents.filter(({ id }) => taken.has(id));
  const byCost = sortBy(own, (agent) => [-agent.total.costUsd]);
  if (listsAll) return byCost;
  const others = byCost.slice(MOST_AGENTS).filter(({ id }) => flagged.has(id));
  return [...byCost.slice(0, MOST_AGENTS), ...others.slice(0, MOST_AGENTS)];
}

function wholeOf(session: Session, options: ViewOptions): PageSession["whole"] {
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
export function detailsOf(session: Session, digest: Digest, isSame: boolean, options: ViewOptions): PageSession {
  return {
    id: session.id,
    whole: isSame ? wholeOf(session, options) : undefined,
    agents: notableAgents(session, digest, options).flatMap((agent) =>
      agent.detail ? [agentDetailsOf(agent, agent.detail, session, options)] : [],
    ),
  };
}
