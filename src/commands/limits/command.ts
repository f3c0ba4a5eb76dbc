import { basename } from "node:path";
import { sumSpend } from "../../aggregator/spend.js";
import type { PeriodOptions } from "../../audit/find/filters.js";
import { distinct, flatMap, groupBy, isPresent, sortBy, sumBy } from "../../base/lists.js";
import { CONFIG_FLAGS } from "../../guard/policy-flags.js";
import { lengthOf, SEVEN_DAYS_MS } from "../../limits/windows.js";
import { PLAIN_RATE, SPEND } from "../../model/limits.js";
import type { Spend } from "../../model/report-schema.js";
import type { Document, Item, TableCell, ViewOptions } from "../../table/document.js";
import { headline, note, numeric, paragraph, paragraphs, section, table } from "../../table/document.js";
import {
  capitalised,
  cost,
  costCell,
  count,
  modelNames,
  moment,
  percent,
  sentences,
  shortAgentId,
  shortSessionId,
  usd,
  whole,
} from "../../table/units.js";
import { hitSentences, kindName, limitName, pointsCell, pointsText, worthSentence } from "../../table/words/limits.js";
import { closingNotes } from "../../table/words/notes.js";
import { allFlag, type CommandSpec, type FlagsOf, forLongRun, optionsFrom, PERIOD_FLAGS } from "../flags.js";
import { emit } from "../output.js";
import { type Limits, limits, type Window, type WindowAgent } from "./limits.js";

export const limitsCommand: CommandSpec = {
  name: "limits",
  summary: "how much of my plan is used, and by what",
  description: "A subscription's five-hour and weekly windows, each recent hit of a limit, and what filled them.",
  argument: ["[target...]", "what else to count, such as the output of a headless run"],
  flags: [
    allFlag("list everything that ran in each window"),
    ...PERIOD_FLAGS,
    ...CONFIG_FLAGS.filter(({ usage }) => !usage.startsWith("--project")),
  ],
  formats: ["table", "json", "markdown"],
  examples: ["subcost limits", "subcost limits --since yesterday --until yesterday"],
  async run(targets: string[], flags: FlagsOf<PeriodOptions>): Promise<void> {
    await emit(await limits(targets, await forLongRun(optionsFrom(flags))), { document: limitsView }, flags);
  },
};

const MOST_ROWS = 5;

/** An agent, or all of a workflow's, or a sum under them. */
interface Line {
  name: string;
  percent: number | null;
  isFloor: boolean;
  total?: Spend;
  agents?: readonly WindowAgent[];
}

function nameOf({ role, workflow, type, id }: WindowAgent): string {
  if (workflow) return `workflow ${workflow.name ?? workflow.id}`;
  if (role === "main") return "main conversation";
  return role === "unattributed" ? role : `${type ?? "agent"} ${shortAgentId(id)}`;
}

function subjectOf(agent: WindowAgent): string {
  const session = `session ${shortSessionId(agent.sessionId)}`;
  if (agent.role === "main") return `The main conversation of ${session}`;
  if (agent.role === "unattributed") return `The unattributed part of ${session}`;
  return agent.workflow || !agent.type ? capitalised(nameOf(agent)) : `Agent ${nameOf(agent)}`;
}

function sumOf(name: string, agents: readonly WindowAgent[]): Line & { total: Spend } {
  const percents = agents.map(({ percent }) => percent).filter(isPresent);
  const percent = percents.length > 0 ? sumBy(percents, Number) : null;
  const total = sumSpend(agents, (agent) => agent.total);
  const floors = agents.filter((agent) => agent.percentIsFloor ?? agent.percent === null);
  const floorsUsd = sumBy(floors, ({ costUsd }) => costUsd);
  const isFloor = floors.some((agent) => agent.costUsd === 0 && agent.percentIsFloor) || isMuchOf({ total }, floorsUsd);
  return { name, percent, isFloor, total };
}

/** Enough of a cost to change what its points say. */
function isMuchOf({ total }: { total: Spend }, partUsd = 0): boolean {
  return partUsd > total.costUsd / 10;
}

/** By points, unless most of the cost has none. */
function linesOf(window: Window): Required<Line>[] {
  const { agents, costBeforeReadingsUsd = 0, costAfterReadingsUsd = 0 } = window;
  const isByCost = costBeforeReadingsUsd + costAfterReadingsUsd > window.total.costUsd / 2;
  const groups = groupBy(agents, ({ sessionId, workflow, id }) => `${sessionId} ${workflow?.id ?? id}`);
  const lines = [...groups.values()].map((own) => ({ ...sumOf(nameOf(own[0]), own), agents: own }));
  return sortBy(lines, ({ percent, total }) => [isByCost ? 0 : -(percent ?? 0), -total.costUsd]);
}

/** The clock alone where that is today. */
function when(iso: string): string {
  const [day, today] = [iso, new Date().toISOString()].map((each) => moment(each, "day"));
  return day === today ? `at ${moment(iso, "clock").slice(0, 5)}` : `on ${moment(iso, "minute")}`;
}

function lengthName(kind: string): string {
  return lengthOf(kind) === SEVEN_DAYS_MS ? "seven days" : "five hours";
}

function stateSentence(window: Window): string {
  const { kind, isCurrent, usedPercent, resetsAt, hitAt, to, total } = window;
  const name = `${kindName(kind)} window`;
  const reset = resetsAt && `${Date.parse(resetsAt) > Date.now() ? "resets" : "was reset"} ${when(resetsAt)}`;
  if (hitAt) return sentences(`You hit ${limitName(kind)} ${when(hitAt)}.`, reset && `It ${reset}.`);
  const used = `${usedPercent}%${isMuchOf(window, window.costAfterReadingsUsd) ? " or more" : ""}`;
  if (usedPercent !== null) return `Your ${name} ${isCurrent ? "is at" : "reached"} ${used} and ${reset}.`;
  const span = lengthName(kind);
  const period = isCurrent ? `the last ${span}` : `the ${span} up to ${moment(to, "minute")}`;
  return total.requests > 0
    ? `In ${period}, you used ${cost(total)} at list prices.`
    : `Nothing ran here in ${period}.`;
}

function largestSentence(window: Window): string | undefined {
  const { kind, hitAt, resetsAt, total, elsewherePercent, usedPercent } = window;
  const [first] = linesOf(window);
  const beforeHit = kind === SPEND ? "that month" : `in the ${lengthName(kind)} before`;
  const span = resetsAt && lengthOf(kind) ? "in that window" : hitAt ? beforeHit : "since its first reading";
  const elsewhere =
    (elsewherePercent ?? 0) > (usedPercent ?? 0) / 2 &&
    !isMuchOf(window, window.costBeforeReadingsUsd) &&
    `${capitalised(pointsText({ points: elsewherePercent ?? 0, isFloor: false }))} went elsewhere.`;
  const [agent] = first?.agents ?? [];
  if (!first || !agent) return elsewhere || (hitAt ? `Nothing ran here ${span}.` : undefined);
  const who = subjectOf(agent);
  const taken = { points: first.percent ?? 0, isFloor: first.isFloor };
  if (taken.points >= 0.5) return sentences(`${who} took ${pointsText(taken)} of it.`, elsewhere);
  if (usedPercent === null && !hitAt) return `${who} cost ${cost(first.total)} of it.`;
  return sentences(`${who} cost ${cost(first.total)} of the ${cost(total)} used here ${span}.`, elsewhere);
}

function windowTable(window: Window, { listsAll }: ViewOptions): Document {
  const { total, usedPercent, elsewherePercent } = window;
  const all = linesOf(window);
  if (all.length === 0) return [];
  const kept = listsAll || all.length <= MOST_ROWS + 1 ? all : all.slice(0, MOST_ROWS);
  const rest = all.slice(kept.length);
  const others = flatMap(rest, ({ agents }) => agents);
  const lines: Line[] = [
    ...kept,
    ...(rest.length > 0 ? [sumOf(`${whole(rest.length)} more`, others)] : []),
    ...(elsewherePercent ? [{ name: "elsewhere", percent: elsewherePercent, isFloor: false }] : []),
  ];
  // The total is a reading, and no estimate.
  const pointsOf = ({ percent, isFloor }: Line, index: number): TableCell | string =>
    index < lines.length ? pointsCell(percent, isFloor) : whole(percent ?? 0);
  const taskOf = ({ agents = [] }: Line): string => {
    const [agent] = agents;
    if (agent?.workflow) return count(agents.length, "agent");
    return agent?.description ?? agent?.sessionTitle ?? basename(agent?.project ?? "");
  };

  return [
    table<Line>(
      [
        { title: "Used by", shrink: { to: 20, by: "wrap" }, cell: ({ name }) => name },
        usedPercent !== null && numeric("Points", pointsOf),
        { title: "Cost", isNumeric: true, cell: (line) => (line.total ? costCell(line.total, total) : "") },
        { title: "Session", cell: ({ agents }) => shortSessionId(agents?.[0]?.sessionId ?? "") },
        {
          title: "Model",
          fromWidth: 100,
          cell: ({ agents }) => (agents ? modelNames(distinct(flatMap(agents, ({ models }) => models))) : ""),
        },
        { title: "Task, title or project", fromWidth: 70, shrink: { to: 14, by: "cut" }, cell: taskOf },
      ],
      lines,
      [{ name: "Total", percent: usedPercent, isFloor: false, total }],
    ),
  ];
}

function titleOf({ kind, hitAt, resetsAt, isCurrent, from, to }: Window): string {
  if (!hitAt && !resetsAt) return `${isCurrent ? "The last " : ""}${lengthName(kind)}`;
  const name = `${kindName(kind)} ${hitAt ? "limit" : "window"}`;
  return `${name}, ${moment(from, "dayAndClock")} to ${moment(resetsAt && lengthOf(kind) ? resetsAt : to, "dayAndClock")}`;
}

function windowBlocks(window: Window, options: ViewOptions): Document {
  const died = window.hitAt ? window.agents.filter(({ failure }) => failure === window.kind).length : 0;
  const { readAt, costBeforeReadingsUsd: before = 0, costAfterReadingsUsd: after = 0 } = window;
  const isOpen = window.isCurrent && !window.hitAt;
  const remarks = sentences(
    died > 0 && `${count(died, "agent")} died on it.`,
    isMuchOf(window, before) && `The ${usd(before)} used here before the first reading counts as elsewhere.`,
    readAt && (isOpen || isMuchOf(window, after)) && `Last read ${when(readAt)}.`,
    isMuchOf(window, after) && `The ${usd(after)} used here since then has no points.`,
  );
  return [...windowTable(window, options), ...(remarks ? [note(remarks)] : [])];
}

const answerOf = (window: Window): string => sentences(stateSentence(window), largestSentence(window));

/** What would keep the next hit off, by who filled this window. */
function remedyOf({ agents, total, kind, from, to }: Window): Item[] {
  const subagentsUsd = sumBy(agents, ({ role, costUsd }) => (role === "subagent" ? costUsd : 0));
  const period = [from, to].map((time) => moment(time, "minute").replace(" ", "T"));
  const advice = `subcost summary --since ${period[0]} --until ${period[1]}`;
  if (total.requests === 0) return [];
  if (subagentsUsd < total.costUsd / 4 || kind === SPEND) {
    const title = "To keep the next one off, see what would have saved most:";
    return [{ kind: "item", title, lines: [], code: [advice] }];
  }
  const title = `Subagents were ${percent(subagentsUsd / total.costUsd)} of that. To keep the next one off, stop them in time:`;
  return [{ kind: "item", title, lines: [], code: ["subcost guard --max-limit-percent 80 --enforce deny"] }];
}

function limitsView(limits: Limits, options: ViewOptions): Document {
  const { windows, pointWorth, limitHits } = limits;
  const [first, ...others] = windows;
  if (!first) return [];
  const hit = windows.find(({ hitAt }) => hitAt);
  const hasReadings = windows.some(({ usedPercent }) => usedPercent !== null);
  const remarks = sentences(
    limitHits.length === 0 && "The logs show no hit of a limit in this period.",
    worthSentence(pointWorth),
    ...hitSentences(limitHits.filter(({ kind }) => kind === PLAIN_RATE)),
  );
  const largest = sortBy(windows, ({ total }) => [-total.requests])[0] ?? first;
  return [
    headline(sentences(answerOf(first), hit && hit !== first && stateSentence(hit))),
    ...windowBlocks(first, options),
    ...others.flatMap((window) =>
      section(capitalised(titleOf(window)), [paragraph(answerOf(window)), ...windowBlocks(window, options)]),
    ),
    ...(hit ? remedyOf(hit) : []),
    ...paragraphs(remarks),
    note(
      hasReadings
        ? "A point is 1% of a window, and every share is an estimate. Elsewhere is what was used before the first reading, or while nothing ran here. Use elsewhere at the same time cannot be told apart."
        : "Logs hold no percentages. On a subscription, subcost's plugin or status line records them, and you then see how much of a window each agent took.",
    ),
    ...closingNotes({ ...limits, total: largest.total }, options),
  ];
}
