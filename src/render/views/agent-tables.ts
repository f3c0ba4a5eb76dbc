import { cacheWrites } from "../../model/tokens.js";
import type { AgentRow } from "../../results/rows.js";
import type { Agent, AgentGroup, Session } from "../../results/schema.js";
import { groupOf } from "../../results/totals.js";
import { isWrong } from "../../verdict/names.js";
import type { Check } from "../../verdict/schema.js";
import { type Cell, type ColumnOf, type Table, table } from "../document.js";
import { VERDICT_TONES } from "../words/findings.js";
import {
  costCell,
  countCell,
  decimalsFor,
  durationCell,
  modelName,
  modelNames,
  NO_TYPE,
  outputCell,
  percent,
  tokenCell,
  whole,
} from "../words/units.js";

const DEEPEST_INDENT = 6;

export function typeName({ role, type }: Pick<Agent, "role" | "type">): string {
  return role === "main" ? "main" : (type ?? NO_TYPE);
}

/** Each row's name behind the branches of the tree. A group hangs under the main conversation. */
function treeLabels(rows: readonly AgentRow[]): string[] {
  const hasSiblingBelow: boolean[] = [];
  const listed = new Set<string | null>(rows.flatMap(({ agents, count }) => (count === 1 ? [agents[0].id] : [])));
  return rows
    .toReversed()
    .map(({ agents: [agent], count }) => {
      const depth =
        count === 1 && listed.has(agent.parentId) ? Math.min(agent.depth, DEEPEST_INDENT) : Math.min(agent.depth, 1);
      const branches = Array.from({ length: depth }, (_, level) =>
        level < depth - 1 ? (hasSiblingBelow[level] ? "│ " : "  ") : hasSiblingBelow[level] ? "├ " : "└ ",
      );
      hasSiblingBelow.length = depth;
      if (depth > 0) hasSiblingBelow[depth - 1] = true;
      return `${branches.join("")}${typeName(agent)}${count > 1 ? ` ×${whole(count)}` : ""}`;
    })
    .reverse();
}

function idCell({ agents, count }: AgentRow): Cell {
  return { text: count === 1 && agents[0].role !== "main" ? agents[0].shortId : "", tone: "dim" };
}

function expectedText(check: Check | undefined): string {
  return check?.expected ? `${modelName(check.expected)} (${check.source})` : "";
}

export function verdictCell({ check, role }: Agent): Cell {
  return check
    ? { text: check.verdict, tone: VERDICT_TONES[check.verdict] }
    : { text: role === "helper" ? "helper" : "", tone: "dim" };
}

function effortCell({ agents: [{ effortCheck }], efforts }: AgentRow): Cell {
  const levels = efforts.join(", ");
  return effortCheck && isWrong(effortCheck.verdict)
    ? { text: `${levels} ${effortCheck.verdict}`, tone: VERDICT_TONES[effortCheck.verdict] }
    : { text: levels, tone: effortCheck?.verdict === "match" ? "good" : undefined };
}

function policyCell({ agents: [{ policyCheck }] }: AgentRow): Cell {
  if (!policyCheck) return { text: "" };
  return { text: policyCheck.met ? "met" : "not met", tone: policyCheck.met ? "good" : "bad" };
}

export function modelTable(rows: readonly AgentRow[]): Table {
  const labels = treeLabels(rows);
  const any = (test: (agent: Agent) => unknown): boolean => rows.some((row) => row.agents.some(test));
  const wrap = (to: number): ColumnOf<AgentRow>["shrink"] => ({ to, by: "wrap" });
  const description = ({ agents, count }: AgentRow): string => (count === 1 ? (agents[0].description ?? "") : "");
  return table<AgentRow>(
    [
      { title: "Agent", shrink: { to: 19, by: "cut" }, cell: (_, index) => labels[index] ?? "" },
      { title: "Id", cell: idCell },
      rows.some(description) && {
        title: "Description",
        dropRank: 1,
        dropsBelow: true,
        shrink: { to: 24, by: "cut" },
        cell: description,
      },
      { title: "Expected", shrink: wrap(12), cell: ({ agents }) => expectedText(agents[0].check) },
      { title: "Ran", shrink: wrap(11), cell: ({ models }) => modelNames(models) },
      { title: "Verdict", cell: ({ agents }) => verdictCell(agents[0]) },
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
  lacksLogs?: boolean;
}

/** Uncached input is a few tokens a request, unless a gateway does no caching. */
const NOTABLE_INPUT = 0.05;

export function spendTable(session: Session, rows: readonly AgentRow[], lacksLogs: boolean): Table {
  const labels = treeLabels(rows);
  const { total, subagents } = session;
  const inputRank = total.input > NOTABLE_INPUT * cacheWrites(total) ? 3 : 1;
  const side = (group: "Startup" | "Work", key: "startup" | "work"): ColumnOf<SpendRow>[] => [
    { title: "input", group, isNumeric: true, dropRank: inputRank, cell: (row) => tokenCell(row[key].input) },
    { title: "write", group, isNumeric: true, cell: (row) => tokenCell(cacheWrites(row[key])) },
    { title: "read", group, isNumeric: true, cell: (row) => tokenCell(row[key].cacheRead) },
  ];
  return table<SpendRow>(
    [
      { title: "Agent", shrink: { to: 12, by: "cut" }, cell: (row) => row.name },
      subagents.count > 0 && { title: "Id", dropRank: 2, cell: (row) => row.id },
      ...side("Startup", "startup"),
      ...side("Work", "work"),
      { title: "Output", isNumeric: true, cell: (row) => outputCell(row.total) },
      { title: "Reqs", isNumeric: true, cell: (row) => countCell(row.total.requests) },
      {
        title: "Time",
        isNumeric: true,
        cell: (row) => (row.durationMs === undefined ? "" : durationCell(row.durationMs)),
      },
      { title: "Cost", isNumeric: true, cell: (row) => costCell(row.total, decimalsFor(total), row.lacksLogs) },
    ],
    rows.map((row, index) => ({ ...row, name: labels[index] ?? "", id: idCell(row) })),
    [
      ...(subagents.count > 0 ? [{ ...subagents, name: "Subagents", id: { text: "" }, lacksLogs }] : []),
      { ...groupOf(session.agents), name: "Session", id: { text: "" }, lacksLogs },
    ],
  );
}

export function byModelTable({ models, total }: Session): Table {
  return table(
    [
      { title: "Model", shrink: { to: 20, by: "wrap" }, cell: (model) => model.id },
      { title: "Reqs", isNumeric: true, cell: (model) => countCell(model.requests) },
      { title: "Tokens", isNumeric: true, cell: (model) => tokenCell(model.tokens) },
      {
        title: "Share",
        isNumeric: true,
        cell: (model) => ({ text: percent(model.tokenShare), value: model.tokenShare }),
      },
      { title: "Cost", isNumeric: true, cell: (model) => costCell(model, decimalsFor(total)) },
    ],
    models,
  );
}
