import type { Agent, AgentDetail } from "../../results/schema.js";
import type { Show } from "../../results/show.js";
import { isUnpriced } from "../../spend/spend.js";
import { isWrongCheck } from "../../verdict/names.js";
import type { Check, LadderView } from "../../verdict/schema.js";
import { type Document, headline, note, paragraph, section, table, type ViewOptions } from "../document.js";
import { breakdownCaveat, breakdownTable } from "../words/breakdown.js";
import { findingItem, placeOf } from "../words/findings.js";
import { guardSentences } from "../words/guard.js";
import { agentShareSentence } from "../words/limits.js";
import { closingNotes, failureName } from "../words/notes.js";
import {
  cost,
  count,
  duration,
  modelName,
  modelNames,
  moment,
  NOTHING,
  sentences,
  shortAgentId,
  shortSessionId,
  typeName,
} from "../words/units.js";
import { handBackSection, requestsSection, startupSection, toolsSection } from "./agent-detail.js";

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
  return [
    table<Rung>(
      [
        { title: `${subject}, strongest first`, shrink: { to: 26, by: "wrap" }, cell: name },
        {
          title: "Says",
          shrink: { to: 11, by: "wrap" },
          cell: ({ value, won }) => modelName(value ?? (won ? check.expected : null) ?? NOTHING),
        },
        {
          title: "",
          cell: ({ won }) => ({ text: won ? outcome : "", tone: isWrongCheck(check) ? "bad" : "strong" }),
        },
        ladder.some((rung) => rung.location && rung.source !== "call") && {
          title: "Written in",
          shrink: { to: 20, by: "wrap" },
          cell: (rung) => (rung.location && rung.source !== "call" ? placeOf(rung, options) : ""),
        },
      ],
      ladder.filter(({ value, won }) => value !== null || won),
    ),
  ];
}

export function launchSection(
  { agent, parentType }: Pick<Show, "agent" | "parentType">,
  options: ViewOptions,
): Document {
  const { parentId, detail, check, effortCheck, efforts, role } = agent;
  if (role !== "subagent") return role === "helper" ? [paragraph("Claude Code launched this helper itself.")] : [];
  const parent =
    parentId === "main"
      ? "The main conversation"
      : parentId
        ? sentences(parentType, shortAgentId(parentId))
        : "Another agent";
  return section("Launch", [
    paragraph(
      detail.launchedVia === "unknown"
        ? "The call that launched it is not in the logs."
        : `${parent} launched it ${VIA_WORDS[detail.launchedVia]}.`,
    ),
    ...(check?.recordedAtLaunch
      ? [note("What follows is what subcost's hook recorded at the launch, and not today's files.")]
      : []),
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
  return sentences(
    typeName(agent),
    agent.description && `"${agent.description}"`,
    did,
    agentShareSentence(agent.windowPoints, agent.windowPointsAreFloor),
  );
}

export function agentFacts(
  { workflow, outcome, failure, startedAt, version }: Agent,
  names: readonly string[],
): string {
  const facts = [
    workflow && sentences("workflow", workflow.name ?? workflow.id, workflow.phase && `(${workflow.phase})`),
    outcome === "failed" && failure ? `failed on ${failureName(failure)}` : outcome !== "unknown" && outcome,
    startedAt && moment(startedAt, "minute"),
    version && `Claude Code ${version}`,
  ];
  return [...names, ...facts].filter(Boolean).join(" · ");
}

export function showView(show: Show, options: ViewOptions): Document {
  const { agent, sessionId } = show;
  const { detail, total } = agent;
  const session = `session ${shortSessionId(sessionId)}${show.sessionTitle ? ` "${show.sessionTitle}"` : ""}`;
  return [
    headline(agentAnswer(agent)),
    note(agentFacts(agent, [agent.id, session])),
    ...breakdownTable(agent.breakdown, total, breakdownCaveat(total, agent.inheritsHistory)),
    ...launchSection(show, options),
    ...guardSentences(show.guardActions).map(paragraph),
    ...show.findings.map((finding) => findingItem(finding, options)),
    ...startupSection(agent, detail, options),
    ...toolsSection(detail),
    ...requestsSection(agent, detail, options),
    ...handBackSection(agent),
    ...closingNotes({ ...show, total }, options),
  ];
}
