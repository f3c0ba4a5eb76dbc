import { cacheWrites } from "../../model/tokens.js";
import { groupOf } from "../../results/groups.js";
import type { AgentRow } from "../../results/rows.js";
import type { Agent, AgentGroup, Session } from "../../results/schema.js";
import { noSpend } from "../../spend/spend.js";
import { isWrong, isWrongCheck } from "../../verdict/names.js";
import type { Check } from "../../verdict/schema.js";
import type { Document } from "../document.js";
import { type Cell, type ColumnOf, note, type Table, table } from "../document.js";
import { VERDICT_TONES } from "../words/findings.js";
import {
  cost,
  costCell,
  countCell,
  decimalsFor,
  durationCell,
  modelName,
  modelNames,
  NO_TYPE,
  outputCell,
  percent,
  sentences,
  tokenCell,
  whole,
} from "../words/units.js";

const DEEPEST_INDENT = 6;

export function typeName({ role, type }: Pick<Agent, "role" | "type">): string {
  return role === "main" || role === "unattributed" ? role : (type ?? NO_TYPE);
}

function rowName({ kind, agents: [agent] }: AgentRow): string {
  if (kind === "rest" || !agent) return "others";
  return kind === "workflow" ? `workflow ${agent.workflow?.name ?? agent.workflow?.id}` : typeName(agent);
}

/** Each row's name behind the branches of the tree. */
function treeLabels(rows: readonly AgentRow[]): string[] {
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
      return branches.join("") + rowName(row);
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

/** The agent that stands for all of a row's, if they are alike. */
function sampleOf({ kind, agents }: AgentRow): Agent | undefined {
  return kind === "agent" || kind === "group" ? agents[0] : undefined;
}

/** Its task, and how it ended if not well. */
function taskOf({ description, outcome }: Agent): string {
  return sentences(outcome && outcome !== "completed" && outcome !== "unknown" && `[${outcome}]`, description);
}

function expectedText(check: Check | undefined): string {
  return check?.expected ? `${modelName(check.expected)} (${check.source})` : "";
}

export function verdictCell({ check, role }: Agent): Cell {
  return check
    ? { text: check.verdict, tone: check.byGuard ? undefined : VERDICT_TONES[check.verdict] }
    : { text: role === "helper" ? "helper" : "", tone: "dim" };
}

/** For agents that are not alike: how many went wrong. */
function mixedVerdictCell({ agents }: AgentRow): Cell {
  const wrong = agents.filter(({ check }) => isWrongCheck(check)).length;
  return wrong > 0 ? { text: `${whole(wrong)} wrong`, tone: "bad" } : { text: "" };
}

function effortCell(row: AgentRow): Cell {
  const [levels, effortCheck] = [row.efforts.join(", "), sampleOf(row)?.effortCheck];
  return effortCheck && isWrong(effortCheck.verdict)
    ? { text: `${levels} ${effortCheck.verdict}`, tone: VERDICT_TONES[effortCheck.verdict] }
    : { text: levels, tone: effortCheck?.verdict === "match" ? "good" : undefined };
}

function policyCell({ agents }: AgentRow): Cell {
  if (agents.some(({ policyCheck }) => policyCheck?.met === false)) return { text: "not met", tone: "bad" };
  return { text: agents.some(({ policyCheck }) => policyCheck) ? "met" : "", tone: "good" };
}

export function modelTable(rows: readonly AgentRow[]): Table {
  const labels = treeLabels(rows);
  const any = (test: (agent: Agent) => unknown): boolean => rows.some((row) => row.agents.some(test));
  const wrap = (to: number): ColumnOf<AgentRow>["shrink"] => ({ to, by: "wrap" });
  const task = ({ kind, agents: [agent] }: AgentRow): string => (kind === "agent" && agent ? taskOf(agent) : "");
  const verdict = (row: AgentRow, sample = sampleOf(row)): Cell =>
    sample ? verdictCell(sample) : mixedVerdictCell(row);
  return table<AgentRow>(
    [
      { title: "Agent", shrink: { to: 19, by: "cut" }, cell: (_, index) => labels[index] ?? "" },
      { title: "Id", cell: idCell },
      rows.some(task) && {
        title: "Description",
        dropRank: 1,
        dropsBelow: true,
        shrink: { to: 24, by: "cut" },
        cell: task,
      },
      { title: "Expected", shrink: wrap(12), cell: (row) => expectedText(sampleOf(row)?.check) },
      { title: "Ran", shrink: wrap(11), cell: (row) => (row.agents.length > 0 ? modelNames(row.models) : "") },
      { title: "Verdict", cell: (row) => verdict(row) },
      any(({ effortCheck }) => effortCheck?.verdict === "match" || isWrong(effortCheck?.verdict)) && {
        title: "Effort",
        shrink: wrap(10),
        cell: effortCell,
      },
      any((agent) => agent.policyCheck) && { title: "Policy", cell: policyCell },
    ],
    rows,
  );
}

interface SpendRow extends AgentGroup {
  name: string;
  id: Cell;
  durationMs?: number | null;
}

/** Uncached input is a few tokens a request, unless a gateway does no caching. */
const NOTABLE_INPUT = 0.05;

export function spendTable(session: Session, rows: readonly AgentRow[]): Table {
  const labels = treeLabels(rows);
  const { total, main, subagents, helpers } = session;
  const unattributed = session.unattributed ? [groupOf([{ startup: noSpend(), work: session.unattributed }])] : [];
  const inputRank = total.input > NOTABLE_INPUT * cacheWrites(total) ? 4 : 1;
  const side = (group: "Startup" | "Work", key: "startup" | "work"): ColumnOf<SpendRow>[] => [
    { title: "input", group, isNumeric: true, dropRank: inputRank, cell: (row) => tokenCell(row[key].input) },
    { title: "write", group, isNumeric: true, cell: (row) => tokenCell(cacheWrites(row[key])) },
    { title: "read", group, isNumeric: true, cell: (row) => tokenCell(row[key].cacheRead) },
  ];
  return table<SpendRow>(
    [
      { title: "Agent", shrink: { to: 12, by: "cut" }, cell: (row) => row.name },
      rows.length > 1 && { title: "Id", cell: (row) => row.id },
      ...side("Startup", "startup"),
      ...side("Work", "work"),
      { title: "Output", isNumeric: true, cell: (row) => outputCell(row.total) },
      { title: "Reqs", isNumeric: true, dropRank: 3, cell: (row) => countCell(row.total.requests) },
      {
        title: "Time",
        isNumeric: true,
        dropRank: 2,
        cell: (row) => (row.durationMs === undefined ? "" : durationCell(row.durationMs)),
      },
      { title: "Cost", isNumeric: true, cell: (row) => costCell(row.total, decimalsFor(total)) },
    ],
    [
      ...rows.map((row, index) => ({ ...row, name: labels[index] ?? "", id: idCell(row) })),
      ...unattributed.map((group) => ({ ...group, name: "unattributed", id: { text: "" } })),
    ],
    [
      ...(subagents.count > 0 ? [{ ...subagents, name: "Subagents", id: { text: "" } }] : []),
      { ...groupOf([main, subagents, helpers, ...unattributed]), name: "Session", id: { text: "" } },
    ],
  );
}

/** On a subscription, a model's share of the tokens says more than its price. */
export function byModelNotes({ models }: Session): Document {
  const each = models.map((model) => `${modelName(model.id)} ${cost(model)} (${percent(model.tokenShare)})`);
  return models.length > 1 ? [note(`By model, with its share of the tokens: ${each.join(", ")}.`)] : [];
}
