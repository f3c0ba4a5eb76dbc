import { distinct, lazily, memoize } from "../../../base/lists.js";
import type { Digest } from "../../../digest/digest.js";
import type { Selected, Selection } from "../../../digest/select.js";
import { withSavingPoints } from "../../../insight/limits/worth.js";
import type { Grouping } from "../../../results/groupings.js";
import type { Summary } from "../../../results/summariser.js";
import { Summariser } from "../../../results/summariser.js";
import type { SummaryRow } from "../../../results/summary-rows.js";
import { RowTable } from "../../../results/summary-rows.js";
import type { ViewOptions } from "../../document.js";
import type { PageData, SessionDetails } from "../page-data.js";
import type { Filters } from "./address.js";

/** The page's paths are short already. */
export const OPTIONS: ViewOptions = { isPage: true };
const COLOURS = 8;

/** What the filters leave, added up as the commands do. */
export interface Folded {
  summary: Summary;
  taken: Selected[];
  rowsBy(grouping: Grouping): SummaryRow[];
}

/** A day or an hour, as `2026-12-01` or `2026-12-01T14`, in local time. */
function spanOf(text = ""): [first?: number, last?: number] {
  const isHour = text.includes("T");
  const start = new Date(isHour ? `${text}:00` : `${text}T00:00`);
  if (Number.isNaN(start.getTime())) return [];
  const next = new Date(start);
  if (isHour) next.setHours(start.getHours() + 1);
  else next.setHours(24);
  return [start.getTime(), next.getTime() - 1];
}

export function selectionOf({ from, to, type, model, source, workflow }: Filters): Selection {
  return {
    since: spanOf(from)[0],
    until: spanOf(to)[1],
    type,
    model,
    source,
    workflows: workflow ? [workflow] : undefined,
  };
}

const searchTextOf = memoize(({ id, title, project, source, runs }: Digest): string =>
  [id, title, project, source, ...distinct(runs.map((run) => run.workflow?.name))].join(" ").toLowerCase(),
);

function foldedOf(
  digests: readonly Digest[],
  filters: Filters,
  { circumstances, layout, pointWorth }: PageData,
): Folded {
  const words = (filters.q ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const summariser = new Summariser(selectionOf(filters), layout ?? {});
  const taken = digests
    .filter(({ project }) => project === (filters.project ?? project))
    .filter((digest) => words.every((word) => searchTextOf(digest).includes(word)))
    .map((digest) => summariser.add(digest))
    .filter(({ slices }) => slices.length > 0);
  const summary = summariser.finish(circumstances);
  if (taken.some(({ session }) => session.windowShare)) summary.advice = withSavingPoints(summary.advice, pointWorth);
  const rowsBy = memoize((grouping: Grouping) => {
    if (!layout && grouping === "type") return summary.rows;
    const table = new RowTable([grouping]);
    for (const selected of taken) table.add(selected);
    return table.rows(summary.total.costUsd, { sort: "cost" }).rows;
  });
  return { summary, taken, rowsBy };
}

/** All that the page holds. */
export class Book {
  readonly data: PageData;
  readonly whole: () => Folded;
  readonly #details: Map<string, SessionDetails>;
  #last?: { key: string; folded: Folded };

  constructor(data: PageData) {
    this.data = data;
    this.whole = lazily(() => foldedOf(data.digests, {}, data));
    this.#details = new Map(data.details.map((details) => [details.id, details]));
  }

  /** Of the history, or of one session. Sorting a table folds nothing anew. */
  folded(filters: Filters, session?: Digest): Folded {
    if (!session && Object.keys(filters).length === 0) return this.whole();
    const key = JSON.stringify([filters, session?.id]);
    if (this.#last?.key !== key) this.#last = { key, folded: this.foldedOf(session, filters) };
    return this.#last.folded;
  }

  foldedOf(session: Digest | undefined, filters: Filters): Folded {
    const { digests, circumstances, isOneSession } = this.data;
    if (!session) return foldedOf(digests, filters, this.data);
    // A fault that lies in no one session makes the history's total a floor, and not this session's.
    const own = isOneSession ? circumstances : { ...circumstances, warnings: [] };
    return foldedOf([session], filters, { ...this.data, circumstances: own, layout: undefined });
  }

  detailsOf({ id }: Digest): SessionDetails | undefined {
    return this.#details.get(id);
  }

  /** A model keeps its colour under every filter. The last colour is for all the cheaper ones. */
  readonly colourOf = memoize((model: string): string => {
    const place = this.whole()
      .rowsBy("model")
      .findIndex(({ key }) => key.model === model);
    return `background:var(--c${Math.min(place < 0 ? COLOURS : place, COLOURS - 1)})`;
  });
}
