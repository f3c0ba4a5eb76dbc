import { isUnpriced, lacksNotableOutput, noSpend } from "../../aggregator/spend.js";
import type { Digest, Slice } from "../../audit/digest/digest.js";
import { modelGroupOf } from "../../audit/sums/model-groups.js";
import { flatMap } from "../../base/lists.js";
import type { Spend, Taken } from "../../model/report-schema.js";
import { expectedCell, ranOnCell } from "../../table/agent-table.js";
import { asFloor, costCell, decimalsFor, durationCell, NOTHING, usd } from "../../table/units.js";
import { pointsCell } from "../../table/words/limits.js";
import { currentFilters, linkTo } from "./address.js";
import { type PageCell, type PageColumn, tableOf } from "./blocks.js";
import { agentName, type Book, endingOf, type Folded, fitsSearch, joined, sessionName } from "./book.js";
import { type Child, h, sectionOf } from "./dom.js";
import { workingMsOf } from "./timeline.js";

export const FIRST_ROWS = 10;

/** An agent's chosen requests, and the session that it is of. */
export interface PlacedSlice extends Slice {
  session: Digest;
}

export function agentsIn({ taken }: Folded): PlacedSlice[] {
  return flatMap(taken, ({ session, slices }) => slices.map((slice) => ({ ...slice, session })));
}

/** The parts of an agent's cost, which add up to it but for the fees of web searches. */
function dollarsOf({ cells, spend: { costByKind: all } }: Slice): Record<string, number> {
  const { costUsd, costByKind: first } = cells[0]?.startup ?? noSpend();
  const writes = all.cacheWrite + all.input - first.cacheWrite - first.input;
  return { Startup: costUsd, Writes: writes, Reads: all.cacheRead - first.cacheRead, Output: all.output };
}

/** Every agent in one list, whatever its workflow, so that the dearest and the slowest can be found. */
export function agentList(all: readonly PlacedSlice[], total: Spend, book: Book, isOfSession: boolean): Child {
  const filters = currentFilters();
  const agents = all.filter(({ session, run }) => fitsSearch(session, run, filters));
  const factsOf = ({ run, session }: PlacedSlice): string =>
    joined(run.type, run.workflow?.name, run.workflow?.phase, !isOfSession && sessionName(session), endingOf(run));
  const nameCell = (agent: PlacedSlice): PageCell => {
    const { run, session } = agent;
    const link = h("a", { href: linkTo({ session: session.id, agent: run.id }) }, agentName(run));
    return { text: agentName(run), shown: [link, h("small", {}, factsOf(agent))] };
  };
  const dollarColumns = ["Startup", "Writes", "Reads", "Output"].map((title): PageColumn<PlacedSlice> => {
    const cell = (agent: PlacedSlice): PageCell => {
      const value = Math.max(0, dollarsOf(agent)[title] ?? 0);
      const amount = usd(value, decimalsFor(total));
      const text = title === "Output" && lacksNotableOutput(agent.spend) ? asFloor(amount) : amount;
      return { text: isUnpriced(agent.spend) ? NOTHING : text, value };
    };
    return { title, isNumeric: true, class: "wide", cell };
  });
  // Points are known for whole runs only.
  const takenBy = ({ run, cells }: Slice): Taken | undefined =>
    cells.length === run.cells.length ? run.taken : undefined;
  const table = tableOf<PlacedSlice>({
    id: "agents",
    columns: [
      { title: "Agent", class: "name", cell: nameCell },
      { title: "Expected", cell: ({ run }) => expectedCell(run.fit) },
      { title: "Ran on", class: "model", cell: (agent) => ranOnCell(modelGroupOf(agent)) },
      ...dollarColumns,
      !book.data.isCut &&
        agents.some(takenBy) && {
          title: "Window points",
          isNumeric: true,
          class: "medium",
          cell: (agent) => pointsCell(takenBy(agent)?.points, takenBy(agent)?.isFloor),
        },
      { title: "Time (est.)", isNumeric: true, class: "medium", cell: (agent) => durationCell(workingMsOf(agent)) },
      { title: "Cost", isNumeric: true, cell: ({ spend }) => costCell(spend, total) },
    ],
    subjects: agents.toSorted((a, b) => b.spend.costUsd - a.spend.costUsd),
    most: FIRST_ROWS,
  });
  return agents.length > 0 && sectionOf("Agents", isOfSession ? "Agents" : "Subagents", table);
}
