import { isUnpriced, NOTABLE_SHARE } from "../aggregator/spend.js";
import { groupBy, shareOf, sumBy } from "../base/lists.js";
import type { Anatomy } from "../model/advice-schema.js";
import { dearest } from "../model/ranking.js";
import type { Agent, AgentDetail, CacheMiss } from "../model/report-schema.js";
import { cacheWrites, promptSize } from "../model/request.js";
import type { Check, LadderView } from "../model/verdict-schema.js";
import { isWrongCheck } from "../model/verdicts.js";
import type { ColumnOf } from "./document.js";
import { type Document, note, notes, numeric, paragraph, section, table, type ViewOptions } from "./document.js";
import {
  barCell,
  cost,
  costCell,
  count,
  countCell,
  duration,
  modelName,
  modelNames,
  moment,
  NOTHING,
  outputCell,
  percent,
  sentences,
  shortAgentId,
  shortList,
  shortPath,
  tokenCell,
  tokens,
  typeName,
  usd,
  whole,
} from "./units.js";
import { placeOf } from "./words/findings.js";
import { agentShareSentence } from "./words/limits.js";
import { failureName } from "./words/notes.js";

const LISTED_TOOLS = 30;
/** Up to this many requests are all listed. Of more, the dearest are, and the dearest misses. */
const FEW_REQUESTS = 8;
const DEAREST = { requests: 5, misses: 10 };

type Part = Anatomy["parts"][number];

const PART_WORDS: Record<Part["kind"], (name: string, options: ViewOptions) => string> = {
  system: () => "System prompt",
  tools: () => "Built-in tools",
  mcpTools: (server) => `MCP tools: ${server}`,
  instructions: shortPath,
  listing: (type) => `Listing: ${type.replace(/_(listing|delta)/g, "").replaceAll("_", " ")}`,
  task: () => "The task",
  unattributed: () => "Unattributed: not in the log",
};

export const MISS_WORDS: Record<CacheMiss["cause"], (miss: CacheMiss) => string> = {
  compaction: () => "compaction",
  "model-change": () => "model changed",
  "effort-change": () => "effort changed",
  "tools-changed": () => "tools changed",
  "system-changed": () => "system prompt changed",
  "messages-changed": () => "earlier message changed",
  idle: ({ gapMs, afterLongReply }) => (afterLongReply ? "long reply" : `idle ${duration(gapMs)}`),
  unknown: () => "cause not logged",
};

function startSentence({ startup }: Agent, { warmedBy }: AgentDetail): string {
  if (startup.cacheRead === 0) return "None of that was in the cache.";
  const source = warmedBy
    ? `likely left by its sibling ${shortAgentId(warmedBy)}`
    : "left by another agent or an earlier session";
  return `${whole(startup.cacheRead)} of them came from a cache ${source}.`;
}

export function startupSection(agent: Agent, detail: AgentDetail, options: ViewOptions): Document {
  if (agent.startup.requests === 0) return [];
  const size = promptSize(agent.startup);
  if (size === 0) return section("Startup", [paragraph("The size of its first prompt is not known.")]);
  const share = (part: Part): number => shareOf(part.tokens, size);
  const nameOf = ({ kind, name }: Part): string => PART_WORDS[kind](name ?? "", options);
  const columns: (ColumnOf<Part> | false)[] = [
    { title: "Part (estimated)", shrink: { to: 20, by: "wrap" }, cell: nameOf },
    numeric("Tokens", (part) => countCell(part.tokens)),
    numeric("Share", (part) => ({ text: percent(share(part)), value: part.tokens })),
    !options.isPage && { title: "", fromWidth: 80, cell: (part) => barCell(share(part)) },
  ];
  const parts = (agent.anatomy?.parts ?? []).filter((part) => options.listsAll || share(part) >= NOTABLE_SHARE);
  return section("Startup", [
    paragraph(`It started with ${count(size, "token")}. ${startSentence(agent, detail)}`),
    agent.anatomy ? table(columns, parts) : note("The log does not show what it was made of."),
  ]);
}

/** A server's tools take one entry. */
function toolList(names: readonly string[]): string {
  const groups = [...groupBy(names, (name) => /^mcp__.+?__/.exec(name)?.[0] ?? name)];
  const entries = groups.map(([start, group]) => (group.length > 1 ? `${start}* (${group.length})` : group[0]));
  return shortList(entries, LISTED_TOOLS);
}

export function toolsSection({ tools: { given, used, unusedTokens }, requests }: AgentDetail): Document {
  if (requests.length === 0) return [];
  const usedLine = paragraph(`Used: ${shortList(used, LISTED_TOOLS) || "none"}.`);
  if (!given) return section("Tools", [usedLine, note("The log does not show which tools it was given.")]);
  const unused = given.filter((name) => !used.includes(name));
  const neverUsed = `Given ${whole(given.length)}. Never used, an estimated ${tokens(unusedTokens ?? 0)} tokens in every request: ${toolList(unused)}.`;
  return section("Tools", [
    usedLine,
    paragraph(unused.length > 0 ? neverUsed : "It used every tool that it was given."),
  ]);
}

export function requestsSection(agent: Agent, { requests }: AgentDetail, { listsAll, isPage }: ViewOptions): Document {
  const misses = requests.filter((request) => request.cacheMiss);
  const routine = requests.filter((request) => !request.cacheMiss);
  const chosen = new Set([
    ...dearest(misses, DEAREST.misses, (request) => request.cacheMiss?.costUsd ?? 0).kept,
    ...dearest(routine, DEAREST.requests, (request) => request.costUsd).kept,
  ]);
  const listsEvery = listsAll || requests.length <= FEW_REQUESTS;
  const listed = requests.flatMap((request, index) =>
    listsEvery || chosen.has(request) ? [{ ...request, number: index + 1 }] : [],
  );
  const spansDays = moment(requests[0]?.time ?? null, "day") !== moment(requests.at(-1)?.time ?? null, "day");
  const timeOf = ({ time }: (typeof listed)[number]): string => moment(time, spansDays ? "dayAndClock" : "clock");
  const columns: (ColumnOf<(typeof listed)[number]> | false)[] = [
    { title: "#", isNumeric: true, cell: ({ number }) => countCell(number) },
    // A page may be read in another time zone.
    !isPage && { title: "Time", fromWidth: 60, cell: timeOf },
    { title: "Model", shrink: { to: 11, by: "wrap" }, cell: ({ model }) => modelName(model) },
    { title: "Context", isNumeric: true, cell: (request) => tokenCell(request.contextTokens) },
    { title: "Write", isNumeric: true, fromWidth: 60, cell: (request) => tokenCell(cacheWrites(request)) },
    { title: "Read", isNumeric: true, fromWidth: 60, cell: (request) => tokenCell(request.cacheRead) },
    { title: "Output", isNumeric: true, cell: (request) => outputCell(request, agent.total) },
    { title: "Cost", isNumeric: true, cell: (request) => costCell(request, agent.total) },
    misses.length > 0 && {
      title: "Cache miss (est.)",
      shrink: { to: 12, by: "wrap" },
      cell: ({ cacheMiss: miss, unpricedRequests }) => ({
        text: miss ? `${MISS_WORDS[miss.cause](miss)}${unpricedRequests > 0 ? "" : `, ${usd(miss.costUsd)}`}` : "",
        tone: "warn",
      }),
    },
  ];
  const rows = table(columns, listed);
  const omitted = requests.length - listed.length;
  const omittedMisses = misses.length - listed.filter((request) => request.cacheMiss).length;
  const what = misses.length > 0 ? "Cache misses and the dearest requests" : "The dearest requests";
  const title = isPage ? "Requests (the dearest, and cache misses)" : what;
  const kinds = omittedMisses > 0 ? `${whole(omittedMisses)} of them smaller misses` : "none a cache miss";
  const restUsd = agent.total.costUsd - sumBy(listed, (request) => request.costUsd);
  const flag = isPage ? `\`subcost show ${agent.shortId} --all\`` : "--all";
  const rest = `${count(omitted, "other request")}, ${kinds}, cost ${usd(restUsd)} together. ${flag} lists them.`;
  if (requests.length === 0) return [];
  return omitted > 0 ? section(title, [rows, note(rest)]) : section("Requests", [rows]);
}

export function handBackSection({ handBack }: Agent): Document {
  if (!handBack) return [];
  const { tokens: size, costUsd, carriedBy, isUnpriced } = handBack;
  const paid = isUnpriced ? "an unpriced amount" : `an estimated ${usd(costUsd)}`;
  const carrying = carriedBy > 1 ? ` and re-read it on ${count(carriedBy - 1, "later request")}` : "";
  const parent =
    carriedBy > 0 ? `The parent paid ${paid} to write that once${carrying}.` : "The parent has made no request since.";
  return section("Hand-back", [paragraph(`It returned about ${count(size, "token")}. ${parent}`)]);
}

type Rung = LadderView[number];

const VIA_WORDS: Record<Exclude<AgentDetail["launchedVia"], "unknown">, string> = {
  call: "with an Agent call",
  skill: "through a forked skill",
  workflow: "through a workflow",
};

function ladderTable(
  subject: "Model" | "Effort",
  ladder: LadderView,
  check: Check | undefined,
  options: ViewOptions,
): Document {
  if (!check || check.cause === "no-call") return [];
  const name = ({ source, key }: Rung): string =>
    (source === "call" ? key : source === "env" || source === "parent" ? key : null) ??
    (source === "parent" && subject === "Effort" ? "Claude Code's default" : source);
  const outcome = check.verdict === "unknown" ? "wins, as far as is known" : `wins: ${check.verdict}`;
  const says = ({ value, won }: Rung): string => modelName(value ?? (won ? check.expected : null) ?? NOTHING);
  const columns: (ColumnOf<Rung> | false)[] = [
    { title: `${subject}, strongest first`, shrink: { to: 26, by: "wrap" }, cell: name },
    { title: "Says", shrink: { to: 11, by: "wrap" }, cell: says },
    { title: "", cell: ({ won }) => ({ text: won ? outcome : "", tone: isWrongCheck(check) ? "bad" : "strong" }) },
    ladder.some((rung) => rung.location && rung.source !== "call") && {
      title: "Written in",
      shrink: { to: 20, by: "wrap" },
      cell: (rung) => (rung.location && rung.source !== "call" ? placeOf(rung, options) : ""),
    },
  ];
  const rungs = ladder.filter(({ value, won }) => value !== null || won);
  return [table(columns, rungs)];
}

export function launchSection(
  { agent, parentType }: { agent: Agent & { detail: AgentDetail }; parentType: string | null },
  options: ViewOptions,
): Document {
  const { parentId, detail, check, effortCheck, efforts, role } = agent;
  if (role !== "subagent") return role === "helper" ? [paragraph("Claude Code launched this helper itself.")] : [];
  const other = parentId ? sentences(parentType, shortAgentId(parentId)) : "Another agent";
  const parent = parentId === "main" ? "The main conversation" : other;
  return section("Launch", [
    paragraph(
      detail.launchedVia === "unknown"
        ? "The call that launched it is not in the logs."
        : `${parent} launched it ${VIA_WORDS[detail.launchedVia]}.`,
    ),
    ...notes(
      check?.recordedAtLaunch && "What follows is what subcost's hook recorded at the launch, and not today's files.",
    ),
    ...ladderTable("Model", detail.modelLadder, check, options),
    ...(efforts.length > 0
      ? ladderTable("Effort", detail.effortLadder, effortCheck, options)
      : [note("Its requests log no effort.")]),
  ]);
}

export function agentAnswer(agent: Agent): string {
  const { total, startup, efforts } = agent;
  const ran = `ran on ${modelNames(agent.models.map((model) => model.id))}${efforts.length > 0 ? ` at ${efforts.join(", ")} effort` : ""}`;
  const spent = isUnpriced(total)
    ? "and is unpriced"
    : `and cost ${cost(total)}${startup.costUsd > 0 ? `, of which startup ${cost(startup)}` : ""}`;
  const did =
    total.requests > 0
      ? `${ran}, made ${count(total.requests, "request")} in ${duration(agent.durationMs)}, ${spent}.`
      : agent.role === "unattributed"
        ? `is what a run's result holds beyond its events: ${cost(total)}.`
        : "has no request in its log.";
  const share = agentShareSentence(agent.windowPoints, agent.windowPointsAreFloor);
  return sentences(typeName(agent), agent.description && `"${agent.description}"`, did, share);
}

export function agentFacts(
  { workflow, outcome, failure, startedAt, version }: Agent,
  names: readonly string[],
): string {
  const facts = [
    workflow && sentences("workflow", workflow.name ?? workflow.id, workflow.phase && `(${workflow.phase})`),
    outcome === "failed" && failure ? `failed (${failureName(failure)})` : outcome !== "unknown" && outcome,
    startedAt && moment(startedAt, "minute"),
    version && `Claude Code ${version}`,
  ];
  return [...names, ...facts].filter(Boolean).join(" · ");
}
