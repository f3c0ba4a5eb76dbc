import { isUnpriced, NOTABLE_SHARE, sumSpend } from "../aggregator/spend.js";
import { isUnprinted, mergedGroups } from "../audit/sums/model-groups.js";
import { randomPartOf, shortestIds } from "../base/ids.js";
import { distinct, flatMap, groupBy, partition, sortBy, sumBy } from "../base/lists.js";
import type { Agent, ModelGroup, Report, Session, Spend } from "../model/report-schema.js";
import { cacheWrites, promptSize } from "../model/request.js";
import { UNATTRIBUTED } from "../model/session.js";
import type { Fit } from "../model/verdict-schema.js";
import { type ColumnOf, type Document, note, numeric, type TableCell, table, type ViewOptions } from "./document.js";
import {
  costCell,
  count,
  countCell,
  decimalsFor,
  durationCell,
  modelName,
  NOTHING,
  outputCell,
  sentences,
  tokenCell,
  typeName,
  usd,
  whole,
} from "./units.js";

/** Up to this many subagents have a line each. */
export const MOST_LISTED = 15;
/** Past this many rows, a workflow's phases share theirs, and a summary folds its cheapest. */
const MOST_ROWS = 20;
const DEEPEST_INDENT = 6;
const SHORTEST_ID = 5;
/** Longer names of types lose their plugin's prefix. */
const NAME_WIDTH = 17;

/** One agent, a group, or a sum. */
interface Line
  extends Pick<ModelGroup, "total" | "startup" | "lacksStartup">,
    Partial<Pick<ModelGroup, "fit" | "models" | "count">> {
  name: string;
  depth: number;
  agent?: Agent;
  isWorkflow?: boolean;
  /** It has the total's dollars in place of its tokens. */
  isDollars?: boolean;
}

/** A workflow's agents mostly share a type, which tells nothing. */
export function groupName(group: Pick<ModelGroup, "role" | "type" | "workflow">): string {
  const { workflow } = group;
  const name = workflow?.phase ?? (group.type === "workflow-subagent" ? workflow?.name : undefined) ?? typeName(group);
  return name.length > NAME_WIDTH && !workflow ? name.replace(/^[^:]+:/, "") : name;
}

function sumOf(name: string, depth: number, groups: readonly Pick<Line, "total" | "startup" | "lacksStartup">[]): Line {
  const total = sumSpend(groups, (group) => group.total);
  const startup = sumSpend(groups, (group) => group.startup);
  return { name, depth, total, startup, lacksStartup: groups.some((group) => group.lacksStartup) };
}

function groupLine(group: ModelGroup): Line {
  const isTop = group.role === "main" || group.role === UNATTRIBUTED;
  return { ...group, name: groupName(group), depth: isTop ? 0 : 1, count: isTop ? undefined : group.count };
}

function agentLine(agent: Agent, depth: number): Line {
  const name = (agent.workflow && agent.description) || groupName(agent);
  const answered = agent.models.filter(({ requests }) => requests > 0);
  const models = sortBy(answered, ({ costUsd }) => [agent.role === "subagent" ? 0 : costUsd]).map(({ id }) => id);
  return { ...agent, name, depth, models, agent, lacksStartup: isUnprinted(agent.startup) };
}

/** Each workflow is a branch with a subtotal, unless one row says all of it. */
function withWorkflows<Member extends Pick<ModelGroup, "workflow" | "total" | "startup">>(
  members: readonly Member[],
  lineOf: (member: Member) => Line,
): Line[] {
  return flatMap(groupBy(members, (member) => member.workflow?.id ?? member).values(), (own) => {
    const lines = own.map(lineOf);
    const { workflow } = own[0];
    if (!workflow) return lines;
    const subtotal = { ...sumOf(`workflow ${workflow.name ?? workflow.id}`, 1, lines), isWorkflow: true };
    if (lines.length === 1 && !lines[0]?.agent) return [{ ...lines[0], ...subtotal }];
    return [subtotal, ...lines.map((line) => ({ ...line, depth: line.depth + 1 }))];
  });
}

function groupedLines(groups: readonly ModelGroup[]): Line[] {
  const byPhase = withWorkflows(groups, groupLine);
  if (byPhase.length <= MOST_ROWS) return byPhase;
  const phaseless = groups.map((each) => ({ ...each, workflow: each.workflow && { ...each.workflow, phase: null } }));
  return withWorkflows(mergedGroups(phaseless), (group) => ({ ...groupLine(group), name: typeName(group) }));
}

/** A session's tree: a line for each agent while they are few, and else for each group. */
export function sessionTable(session: Session, isRanked: boolean, { listsAll }: ViewOptions): Document {
  const { agents, otherAgents, groups, subagents } = session;
  if (!isRanked && !listsAll && subagents.count > MOST_LISTED) return tableOf(groupedLines(groups), session, false);
  const isListed = ({ role, total }: Agent): boolean =>
    role !== "helper" || (total.requests > 0 && (isRanked || !!listsAll));
  const listed = agents.filter(isListed);
  const lines = isRanked
    ? listed.map((agent) => agentLine(agent, 0))
    : withWorkflows(listed, (agent) => agentLine(agent, agent.depth));
  const unlisted = groups.filter(({ role }) => role === UNATTRIBUTED || (role === "helper" && !isRanked && !listsAll));
  const rest = otherAgents
    ? [{ ...otherAgents, name: `${whole(otherAgents.count)} more`, depth: 0, count: undefined }]
    : [];
  return tableOf([...lines, ...rest, ...unlisted.map((group) => groupLine(group))], session, true);
}

/** Over any number of sessions. A wrong row is never folded. */
export function groupsTable(value: Pick<Report, "groups" | "total">, { listsAll }: ViewOptions): Document {
  const isKept = ({ role, fit }: ModelGroup, index: number): boolean =>
    !!listsAll ||
    value.groups.length <= MOST_ROWS ||
    index < MOST_LISTED ||
    role !== "subagent" ||
    fit?.state === "wrong";
  const { true: kept, false: folded } = partition(value.groups, isKept);
  const rest =
    folded.length > 0
      ? [{ ...sumOf(count(folded.length, "cheaper row"), 1, folded), count: sumBy(folded, (each) => each.count) }]
      : [];
  return tableOf([...kept.map((group) => groupLine(group)), ...rest], value, false);
}

/** Each line's name behind the branches of the tree. */
function withBranches(lines: readonly Line[]): Line[] {
  const hasSiblingBelow: boolean[] = [];
  const branched = lines.toReversed().map((line) => {
    const depth = Math.min(line.depth, DEEPEST_INDENT);
    const stems = Array.from({ length: depth }, (_, level): string => (hasSiblingBelow[level] ? "│ " : "  "));
    if (depth > 0) stems[depth - 1] = hasSiblingBelow[depth - 1] ? "├ " : "└ ";
    hasSiblingBelow.length = depth;
    if (depth > 0) hasSiblingBelow[depth - 1] = true;
    return { ...line, name: stems.join("") + line.name };
  });
  return branched.reverse();
}

export function expectedCell(fit: Fit | undefined): TableCell {
  if (!fit) return { text: "" };
  if (fit.expected === null) return { text: fit.state === "unknown" ? "?" : NOTHING, tone: "dim" };
  const nameOf = (entry: string): string =>
    entry.startsWith("!") ? `not ${modelName(entry.slice(1))}` : modelName(entry);
  return { text: fit.expected.split(",").map(nameOf).join(",") };
}

export function ranOnCell({ models, fit }: Pick<Line, "models" | "fit">): TableCell {
  if (!models) return { text: "" };
  const names = distinct(models.map(modelName));
  const text = sentences(names.at(-1) ?? NOTHING, names.length > 1 && `+${names.length - 1}`);
  return fit?.state === "wrong" ? { text: `${text} !`, tone: "bad" } : { text };
}

/** The five kinds of token that the table prices, each with its count and its dollars. */
function tokenColumnsOf({ total, startup }: Pick<Line, "total" | "startup">, holdsInput: boolean) {
  const written = (spend: Spend): number => cacheWrites(spend) + (holdsInput ? spend.input : 0);
  const writtenUsd = ({ costByKind }: Spend): number => costByKind.cacheWrite + costByKind.input;
  const readUsd = ({ costByKind }: Spend): number => costByKind.cacheRead;
  const title = holdsInput ? "in" : "write";
  return [
    { group: "Startup", title, count: written(startup), usd: writtenUsd(startup) },
    { group: "Startup", title: "read", count: startup.cacheRead, usd: readUsd(startup) },
    { group: "Work", title, count: written(total) - written(startup), usd: writtenUsd(total) - writtenUsd(startup) },
    {
      group: "Work",
      title: "read",
      count: total.cacheRead - startup.cacheRead,
      usd: readUsd(total) - readUsd(startup),
    },
    { group: "Work", title: "out", count: total.output, usd: total.costByKind.output },
  ];
}

function tableOf(
  lines: readonly Line[],
  { groups, total }: Pick<Report, "groups" | "total">,
  listsAgents: boolean,
): Document {
  if (lines.length === 0) return [];
  const sum: Line = { ...sumOf("Total", 0, groups), total };
  const dollars: Line = { ...sum, name: "  in dollars", isDollars: true };
  const decimals = decimalsFor(total);
  const paidText = (paid: number): string =>
    paid < 100 ? usd(Number(paid.toFixed(decimals)) || 0, decimals) : `$${whole(paid)}`;
  const isUncached = ({ total: own }: Line): boolean => own.input > cacheWrites(own) + own.cacheRead;
  const holdsInput = total.input > NOTABLE_SHARE * promptSize(total) || lines.some(isUncached);

  const tokenColumns = tokenColumnsOf(sum, holdsInput).map(({ group, title }, index): ColumnOf<Line> => {
    const cell = (line: Line): TableCell => {
      const { count: amount = 0, usd: paid = 0 } = tokenColumnsOf(line, holdsInput)[index] ?? {};
      if (line.isDollars) return { text: paidText(paid), tone: "dim" };
      if (title === "out") return outputCell(line.total, total);
      return tokenCell(line.lacksStartup && amount === 0 ? null : amount);
    };
    return { group, title, isNumeric: true, fromWidth: 80, cell };
  });
  const ofAgent = (cell: (agent: Agent) => TableCell | string) => (line: Line) => (line.agent ? cell(line.agent) : "");
  const shortIds = shortestIds(distinct(lines.map(({ agent }) => agent?.id)), SHORTEST_ID, randomPartOf);
  const idOf = ({ agent, count: runs }: Line): TableCell => {
    if (!agent) return { text: runs === undefined ? "" : `${listsAgents ? "×" : ""}${whole(runs)}` };
    return { text: agent.role === "main" ? "" : (shortIds.get(agent.id) ?? agent.id), tone: "dim" };
  };
  const columns: (ColumnOf<Line> | false)[] = [
    {
      title: "Agent",
      shrink: { to: 7, by: "cut" },
      cell: ({ name, isWorkflow, agent, depth }) => ({ text: name, staysWhole: isWorkflow || (!agent && depth === 0) }),
    },
    { title: listsAgents ? "Id" : "Runs", isNumeric: !listsAgents, fromWidth: 50, cell: idOf },
    listsAgents && {
      title: "Task",
      fromWidth: 100,
      shrink: { to: 8, by: "cut" },
      cell: ofAgent((agent) => (agent.workflow ? "" : (agent.description ?? ""))),
    },
    { title: "Expected", shrink: { to: 8, by: "cut" }, cell: ({ fit }) => expectedCell(fit) },
    // An ARN or a gateway's id differs from the next one at its end. Claude's names are shorter than this.
    { title: "Ran on", shrink: { to: 15, by: "cutStart" }, cell: ranOnCell },
    listsAgents && { title: "Effort", fromWidth: 120, cell: ofAgent(({ efforts }) => efforts.join(",")) },
    ...tokenColumns,
    numeric("Reqs", (line) => (line.isDollars ? "" : countCell(line.total.requests)), 120),
    listsAgents && numeric("Time", ({ agent }) => (agent ? durationCell(agent.durationMs) : ""), 130),
    { title: "Cost", isNumeric: true, cell: (line) => (line.isDollars ? "" : costCell(line.total, total)) },
  ];
  const { webSearch } = total.costByKind;
  return [
    table(columns, withBranches(lines), isUnpriced(total) ? [sum] : [sum, dollars]),
    ...(webSearch > 0 ? [note(`The total also holds ${usd(webSearch)} in fees for web searches.`)] : []),
  ];
}
