import { distinct, largest } from "../../base/lists.js";
import { typeOfRun } from "../../digest/digest.js";
import { cacheWrites, promptSize } from "../../model/tokens.js";
import { groupOf } from "../../results/groups.js";
import type { AgentRow } from "../../results/rows.js";
import type { Agent, AgentGroup, Session } from "../../results/schema.js";
import type { Spend } from "../../spend/schema.js";
import { noSpend } from "../../spend/spend.js";
import { isWrong, isWrongCheck } from "../../verdict/names.js";
import type { Document } from "../document.js";
import { type Cell, type ColumnOf, note, type Table, table } from "../document.js";
import { VERDICT_TONES } from "../words/findings.js";
import {
  cost,
  costCell,
  count,
  countCell,
  decimalsFor,
  durationCell,
  modelName,
  NO_TYPE,
  outputCell,
  percent,
  sentences,
  tokenCell,
  whole,
} from "../words/units.js";

const DEEPEST_INDENT = 6;

export function typeName(agent: Pick<Agent, "role" | "type">): string {
  return typeOfRun(agent) ?? NO_TYPE;
}

/** In a crowd or a workflow, its type would not tell one agent from the others. */
function isNamedByTask({ workflow }: Agent, isCrowded: boolean): boolean {
  return isCrowded || workflow !== undefined;
}

function rowName(row: AgentRow, isCrowded: boolean): string {
  const [agent] = row.agents;
  if (row.kind === "rest" || !agent) return "others";
  if (row.kind === "workflow") return `workflow ${agent.workflow?.name ?? agent.workflow?.id}`;
  if (row.kind === "phase" && agent.workflow?.phase) return `phase ${agent.workflow.phase}`;
  return row.kind === "agent" && isNamedByTask(agent, isCrowded)
    ? sentences(endingOf(agent), agent.description ?? typeName(agent))
    : typeName(agent);
}

/** Each row's name behind the branches of the tree. */
function treeLabels(rows: readonly AgentRow[], isCrowded: boolean): string[] {
  const hasSiblingBelow: boolean[] = [];
  return rows
    .toReversed()
    .map((row) => {
      const depth = Math.min(row.depth, DEEPEST_INDENT);
      const branches = Array.from({ length: depth }, (_, level) =>
        level < depth - 1 ? (hasSiblingBelow[level] ? "│ " : "  ") : hasSiblingBelow[level] ? "├ " : "└ ",
      );
      hasSiblingBelow.length = depth;
      if (depth > 0) hasSiblingBelow[depth - 1] = true;
      return branches.join("") + rowName(row, isCrowded);
    })
    .reverse();
}

/** A group has its number of agents in the id's place, where it is never cut. */
function idCell({ kind, agents: [agent], count }: AgentRow): Cell {
  return {
    text: kind !== "agent" ? `×${whole(count)}` : agent?.role === "main" ? "" : (agent?.shortId ?? ""),
    tone: "dim",
  };
}

/** How it ended, if not well. */
function endingOf({ outcome }: Agent): string | false {
  return outcome !== undefined && outcome !== "completed" && outcome !== "unknown" && `[${outcome}]`;
}

/** What all of a row's agents say alike, or else nothing. */
function commonText({ agents }: AgentRow, textOf: (agent: Agent) => string): string {
  const [only = "", ...others] = distinct(agents.map(textOf));
  return others.length > 0 ? "" : only;
}

function expectedText({ check }: Agent): string {
  return check?.expected ? `${modelName(check.expected)} (${check.source})` : "";
}

function modelText({ models, kind }: AgentRow): string {
  const names = distinct(models.map(modelName));
  return kind !== "agent" && names.length > 1 ? count(names.length, "model") : names.join(", ");
}

export function verdictCell({ check, role }: Pick<Agent, "check" | "role">): Cell {
  return check
    ? { text: check.verdict, tone: check.byGuard ? undefined : VERDICT_TONES[check.verdict] }
    : { text: role === "helper" ? "helper" : "", tone: "dim" };
}

/** The worst that can be said of a row's models. */
function rowVerdictCell({ agents, kind }: AgentRow): Cell {
  const wrong = agents.filter(({ check }) => isWrongCheck(check)).length;
  const unmet = agents.filter(({ policyCheck }) => policyCheck?.met === false).length;
  const [first] = agents;
  const isAlike = distinct(agents.map((agent) => verdictCell(agent).text)).length === 1;
  if (wrong > 0)
    return first && isAlike && wrong === agents.length && kind !== "rest"
      ? verdictCell(first)
      : { text: `${whole(wrong)} wrong`, tone: "bad" };
  if (unmet > 0) return { text: unmet === agents.length ? "unmet" : `${whole(unmet)} unmet`, tone: "bad" };
  return first && isAlike
    ? verdictCell(first)
    : { text: agents.some(({ check }) => check) ? "mixed" : "", tone: "dim" };
}

function effortCell({ efforts, agents }: AgentRow): Cell {
  const levels = efforts.join(", ");
  const verdict = agents.map(({ effortCheck }) => effortCheck?.verdict).find(isWrong);
  return verdict && agents.length === 1
    ? { text: `${levels} ${verdict}`, tone: VERDICT_TONES[verdict] }
    : { text: levels, tone: verdict && VERDICT_TONES[verdict] };
}

/** A row of the tree, or a sum under it. */
type Line = AgentGroup & { name: string; row?: AgentRow };

/** Uncached input is a few tokens a request, unless a gateway does no caching. */
const NOTABLE_INPUT = 0.05;

/** The order in which the columns that can be done without give way. */
const RANKS = { input: 1, type: 2, expected: 3, effort: 4, task: 5, time: 6, requests: 7, output: 8, notable: 9 };

export function treeTable(session: Session, rows: readonly AgentRow[], isCrowded: boolean): Table {
  const labels = treeLabels(rows, isCrowded);
  const { total, main, subagents, helpers } = session;
  const unattributed = session.unattributed ? [groupOf([{ startup: noSpend(), work: session.unattributed }])] : [];
  const any = (test: (agent: Agent) => unknown): boolean => rows.some((row) => row.agents.some(test));
  const ofRow = (cell: (row: AgentRow) => Cell | string) => (line: Line) => (line.row ? cell(line.row) : "");
  const inputRank = total.input > NOTABLE_INPUT * cacheWrites(total) ? RANKS.notable : RANKS.input;
  const side = (group: "Startup" | "Work", key: "startup" | "work"): ColumnOf<Line>[] => {
    const cellOf = (amountOf: (spend: Spend) => number) => (line: Line) =>
      tokenCell(line.lacksStartup && promptSize(line[key]) === 0 ? null : amountOf(line[key]));
    return [
      { title: "input", group, isNumeric: true, dropRank: inputRank, cell: cellOf(({ input }) => input) },
      { title: "write", group, isNumeric: true, cell: cellOf(cacheWrites) },
      { title: "read", group, isNumeric: true, cell: cellOf(({ cacheRead }) => cacheRead) },
    ];
  };
  // A helper's id spells out its kind. It takes a second line sooner than the tree is cut in two.
  const idWidth = largest(rows.map((row) => (row.agents[0]?.role === "helper" ? 0 : idCell(row).text.length))) ?? 0;
  const task = ({ kind, agents: [agent] }: AgentRow): string =>
    kind === "agent" && agent && !isNamedByTask(agent, isCrowded) ? sentences(endingOf(agent), agent.description) : "";
  const hasWrongEffort = any(({ effortCheck }) => isWrong(effortCheck?.verdict));
  const hasAgents = rows.length > 1 || subagents.count > 0;
  const isMixed = subagents.count > 0 && (main.count + helpers.count > 0 || unattributed.length > 0);
  return table<Line>(
    [
      { title: "Agent", shrink: { to: 17, by: "cut" }, wants: isCrowded ? 36 : 26, cell: (line) => line.name },
      hasAgents && { title: "Id", shrink: { to: Math.max(idWidth, 7), by: "wrap" }, wants: 30, cell: ofRow(idCell) },
      any((agent) => isNamedByTask(agent, isCrowded)) && {
        title: "Type",
        dropRank: RANKS.type,
        cell: ofRow((row) => commonText(row, typeName)),
      },
      rows.some(task) && {
        title: "Task",
        dropRank: RANKS.task,
        dropsBelow: true,
        shrink: { to: 24, by: "cut" },
        cell: ofRow(task),
      },
      any(expectedText) && {
        title: "Expected",
        dropRank: RANKS.expected,
        cell: ofRow((row) => commonText(row, expectedText)),
      },
      { title: "Model", shrink: { to: 10, by: "wrap" }, wants: 12, cell: ofRow(modelText) },
      hasAgents && { title: "Verdict", cell: ofRow(rowVerdictCell) },
      (hasWrongEffort || any(({ effortCheck }) => effortCheck?.verdict === "match")) && {
        title: "Effort",
        dropRank: hasWrongEffort ? RANKS.notable : RANKS.effort,
        cell: ofRow(effortCell),
      },
      ...side("Startup", "startup"),
      ...side("Work", "work"),
      { title: "Output", isNumeric: true, dropRank: RANKS.output, cell: (line) => outputCell(line.total) },
      { title: "Reqs", isNumeric: true, dropRank: RANKS.requests, cell: (line) => countCell(line.total.requests) },
      { title: "Time", isNumeric: true, dropRank: RANKS.time, cell: ofRow((row) => durationCell(row.durationMs)) },
      { title: "Cost", isNumeric: true, cell: (line) => costCell(line.total, decimalsFor(total)) },
    ],
    [
      ...rows.map((row, index) => ({ ...row, row, name: labels[index] ?? "" })),
      ...unattributed.map((group) => ({ ...group, name: "unattributed" })),
    ],
    [
      ...(isMixed ? [{ ...subagents, name: "Subagents" }] : []),
      ...(hasAgents || session.unattributed || session.lacksLogs
        ? [{ ...groupOf([main, subagents, helpers, ...unattributed]), total, name: "Total" }]
        : []),
    ],
  );
}

/** On a subscription, a model's share of the tokens says more than its price. */
export function byModelNotes({ models }: Session): Document {
  const each = models.map((model) => `${modelName(model.id)} ${cost(model)} (${percent(model.tokenShare)})`);
  return models.length > 1 ? [note(`By model, with its share of the tokens: ${each.join(", ")}.`)] : [];
}
