import { sumBy } from "../../base/lists.js";
import type { CheckedType, CheckResult } from "../../results/check.js";
import type { Spend } from "../../spend/schema.js";
import { sumSpend } from "../../spend/spend.js";
import type { Cell, Document, Table, ViewOptions } from "../document.js";
import { headline, note, table } from "../document.js";
import { folded, toMarkdown } from "../formats/markdown.js";
import { basisNotes, floorNotes } from "../words/notes.js";
import { cost, costCell, count, decimalsFor, modelNames, NO_TYPE, sentences, whole } from "../words/units.js";
import { checkItems, verdictOf } from "./check.js";

/** A comment is read at a glance, and GitHub takes none above 65,536 characters. */
const MOST_TYPES = 20;
const MOST_ITEMS = 10;
const MOST_FOLDED = 40;

type Row = Partial<CheckedType> & { name: string; total: Spend };

function resultCell({ agents, failing = 0, unchecked = 0 }: Row): Cell {
  if (agents === undefined) return { text: "" };
  const parts = [failing > 0 && `${whole(failing)} failed`, unchecked > 0 && `${whole(unchecked)} not judged`];
  return { text: parts.filter(Boolean).join(", ") || "passed", tone: failing > 0 ? "bad" : undefined };
}

function typeTable({ types, main, unattributed, total }: CheckResult): Table {
  const listed = types.slice(0, MOST_TYPES).map((each): Row => ({ ...each, name: each.type ?? NO_TYPE }));
  const rest = types.slice(MOST_TYPES);
  const others: Row = {
    name: count(rest.length, "other type"),
    agents: sumBy(rest, (each) => each.agents),
    failing: sumBy(rest, (each) => each.failing),
    unchecked: sumBy(rest, (each) => each.unchecked),
    total: sumSpend(rest, (each) => each.total),
  };
  return table<Row>(
    [
      { title: "Agent", cell: (row) => row.name },
      { title: "Runs", isNumeric: true, cell: ({ agents }) => (agents === undefined ? "" : whole(agents)) },
      { title: "Ran on", cell: ({ models }) => (models ? modelNames(models) : "") },
      { title: "Check", cell: resultCell },
      { title: "Cost", isNumeric: true, cell: (row) => costCell(row.total, decimalsFor(total)) },
    ],
    [
      ...listed,
      ...(rest.length > 0 ? [others] : []),
      ...(main.requests > 0 ? [{ name: "main", total: main }] : []),
      ...(unattributed ? [{ name: "unattributed", total: unattributed }] : []),
    ],
    [{ name: "Total", total }],
  );
}

/** For a pull request: the verdict, one table and what failed. The rest is folded. */
export function checkComment(result: CheckResult, options: ViewOptions): string {
  const { failing, others } = checkItems(result, options);
  const onFloors = result.budgets.filter(
    ({ status, isFloor, atMost }) => status === "within" && isFloor && atMost === undefined,
  );
  const more = [...failing.slice(MOST_ITEMS), ...others];
  const rest: Document = [
    ...more.slice(0, MOST_FOLDED),
    ...(more.length > MOST_FOLDED ? [note(`--json lists ${whole(more.length - MOST_FOLDED)} more.`)] : []),
    ...floorNotes(result.total),
    ...basisNotes(result, options),
  ];
  const firstLine = sentences(
    verdictOf(result, failing.length > 0 ? count(failing.length, "finding") : undefined),
    `${cost(result.total)} in all.`,
    onFloors.length > 0 && "A budget was met only on a floor.",
  );
  return [
    toMarkdown([headline(firstLine), typeTable(result), ...failing.slice(0, MOST_ITEMS)]),
    folded(more.length > 0 ? `${count(more.length, "more item")}, and notes` : "Notes", rest),
  ].join("\n");
}
