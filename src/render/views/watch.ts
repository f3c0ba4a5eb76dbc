import type { WatchStatus } from "../../live/status.js";
import type { BudgetResult } from "../../results/budgets.js";
import { sumSpend } from "../../spend/spend.js";
import type { Document } from "../document.js";
import { headline, note, table } from "../document.js";
import { printable } from "../printable.js";
import {
  cost,
  costCell,
  count,
  durationCell,
  sentences,
  shortAgentId,
  shortSessionId,
  tokens,
  typeName,
  usd,
  whole,
} from "../words/units.js";
import { expectedCell, ranOnCell } from "./agent-table.js";
import { countsOf } from "./status-line.js";

const BUDGET_WORDS: Record<BudgetResult["budget"], (result: BudgetResult) => string> = {
  maxCost: ({ actual, limit }) => `${usd(actual)} of $${limit}`,
  maxAgentCost: ({ actual, limit }) => `dearest agent ${usd(actual)} of $${limit}`,
  maxAgents: ({ actual, limit }) => `${whole(actual)} of ${count(limit, "agent")}`,
  maxStartupTokens: ({ actual, limit }) => `largest startup ${tokens(actual)} of ${tokens(limit)}`,
};

/** What the lines above and below the table's rows take. */
const FRAME_LINES = 10;

function totalSentence({ total, subagents, agents }: WatchStatus): string {
  return `${cost(total)} in all${agents.length > 0 ? `, subagents ${cost(subagents)}` : ""}`;
}

function budgetSentences({ budgets }: WatchStatus): string[] {
  const each = budgets.map(
    (result) => `${BUDGET_WORDS[result.budget](result)}${result.status === "over" ? " (over)" : ""}`,
  );
  return each.length > 0 ? [`Budget: ${each.join(", ")}.`] : [];
}

type AgentStatus = WatchStatus["agents"][number];

const stateOf = ({ outcome }: AgentStatus): string => (outcome === "unknown" ? "done" : (outcome ?? ""));

export function watchView(status: WatchStatus, now: number, lines: number): Document {
  const { agents, sessionId, title } = status;
  const shown = agents.slice(0, Math.max(1, lines - FRAME_LINES));
  const rest = agents.slice(shown.length);
  const ageOf = ({ outcome, startedAt, endedAt }: AgentStatus): number | null =>
    startedAt === undefined ? null : Math.max(0, (outcome === "running" ? now : (endedAt ?? startedAt)) - startedAt);
  const rows = table<AgentStatus>(
    [
      { title: "Agent", shrink: { to: 8, by: "cut" }, cell: typeName },
      { title: "Id", fromWidth: 70, cell: ({ id }) => ({ text: shortAgentId(id), tone: "dim" }) },
      {
        title: "State",
        cell: (agent) => ({ text: stateOf(agent), tone: agent.outcome === "running" ? "strong" : "dim" }),
      },
      { title: "Expected", shrink: { to: 8, by: "cut" }, fromWidth: 60, cell: ({ fit }) => expectedCell(fit) },
      { title: "Ran on", cell: ranOnCell },
      { title: "Cost", isNumeric: true, cell: ({ total }) => costCell(total, status.total) },
      { title: "Age", isNumeric: true, fromWidth: 80, cell: (agent) => durationCell(ageOf(agent)) },
      { title: "Task", shrink: { to: 8, by: "cut" }, fromWidth: 90, cell: ({ description }) => description ?? "" },
    ],
    shown,
  );
  return [
    headline(
      sentences(
        `${totalSentence(status)}, ${usd(status.usdPerMinute)} a minute.`,
        agents.length > 0 ? `Agents: ${countsOf(status)}.` : "No subagent yet.",
      ),
    ),
    note([`Session ${shortSessionId(sessionId)}`, title, "list prices", "Ctrl-C ends"].filter(Boolean).join(" · ")),
    ...budgetSentences(status).map(note),
    ...(agents.length > 0 ? [rows] : []),
    ...(rest.length > 0
      ? [note(`And ${whole(rest.length)} more: ${cost(sumSpend(rest, (agent) => agent.total))}.`)]
      : []),
  ];
}

/** By what each is about, so that only those that have changed need be printed. */
export function watchLines(status: WatchStatus): Map<string, string> {
  const lineOf = (agent: AgentStatus): string =>
    `${typeName(agent)} ${shortAgentId(agent.id)}: ${stateOf(agent)}, ${ranOnCell(agent).text}, ${cost(agent.total)}`;
  return new Map([
    ...status.agents.map((agent): [string, string] => [agent.id, printable(lineOf(agent))]),
    ["", sentences(`${totalSentence(status)}.`, ...budgetSentences(status))],
  ]);
}
