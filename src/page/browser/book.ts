import { withSavingPoints } from "../../advice/advise.js";
import type { AgentDigest, Digest, Selected, Selection } from "../../audit/digest/digest.js";
import { select } from "../../audit/digest/digest.js";
import { RowTable, Summariser, type Summary, type SummaryRow } from "../../audit/sums/summariser.js";
import { distinct, lazily, memoize } from "../../base/lists.js";
import { isoTime } from "../../base/time.js";
import type { Grouping } from "../../model/ranking.js";
import type { ViewOptions } from "../../table/document.js";
import { modelName, moment, sentences, shortAgentId, shortSessionId, typeName } from "../../table/units.js";
import { failureName } from "../../table/words/notes.js";
import type { PageData, PageSession } from "../details.js";
import type { Filters } from "./address.js";

/** The page's paths are short already. */
export const OPTIONS: ViewOptions = { isPage: true };
/** Red and brown are kept for agents that failed or were killed. */
const COLOURS = ["#4470d6", "#eb9b34", "#2aa583", "#a566cc", "#5dbbe0", "#dd8fbb", "#a8a83a", "#8b949e"];
const GOLDEN_ANGLE = 137.5;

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

export function selectionOfFilters({ from, to, workflow, q: _, project: __, ...others }: Filters): Selection {
  return { ...others, since: spanOf(from)[0], until: spanOf(to)[1], workflows: workflow ? [workflow] : undefined };
}

const textOfSession = memoize((session: Digest) =>
  joined(session.id, sessionName(session), session.project, session.source, startOf(session)).toLowerCase(),
);

const textOfAgent = memoize((run: AgentDigest) => {
  const { id, type, workflow, fit, cells } = run;
  const models = distinct(cells.map(({ model }) => modelName(model)));
  return joined(
    id,
    agentName(run),
    type,
    workflow?.name,
    workflow?.phase,
    endingOf(run),
    fit?.expected,
    ...models,
  ).toLowerCase();
});

/** Each word has to stand in what the lists show of the agent or of its session. */
export function fitsSearch(session: Digest, run: AgentDigest, { q }: Filters): boolean {
  const isShown = (word: string): boolean => textOfSession(session).includes(word) || textOfAgent(run).includes(word);
  return !q || q.toLowerCase().split(/\s+/).every(isShown);
}

function matching(digests: readonly Digest[], filters: Filters): Digest[] {
  const ofProject = digests.filter(({ project }) => project === (filters.project ?? project));
  return ofProject.filter((session) => !filters.q || session.runs.some((run) => fitsSearch(session, run, filters)));
}

/** What some filters take, in another period if one is given. */
export function slicesOf(digests: readonly Digest[], filters: Filters, period?: Selection): Selected[] {
  const selection = { ...selectionOfFilters(filters), ...period };
  return matching(digests, filters).map((digest) => select(digest, selection));
}

function foldedOf(
  digests: readonly Digest[],
  filters: Filters,
  { circumstances, layout, pointWorth }: PageData,
): Folded {
  const summariser = new Summariser(selectionOfFilters(filters), layout ?? {});
  const taken = matching(digests, filters)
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
  readonly #details: Map<string, PageSession>;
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

  detailsOf({ id }: Digest): PageSession | undefined {
    return this.#details.get(id);
  }

  /** A model keeps its colour under every filter. */
  readonly colourOf = memoize((model: string): string => {
    const place = this.whole()
      .rowsBy("model")
      .findIndex(({ key }) => key.model === model);
    return `background:${COLOURS[place] ?? `oklch(62% 0.1 ${90 + ((place * GOLDEN_ANGLE) % 240)})`}`;
  });
}

export function sessionName({ id, title }: Pick<Digest, "id" | "title">): string {
  return title ?? `Session ${shortSessionId(id)}`;
}

export function startOf({ startedAt }: { startedAt?: number }): string {
  return startedAt === undefined ? "" : moment(isoTime(startedAt), "minute");
}

/** Its task, since many share a type. */
export function agentName(run: AgentDigest): string {
  if (run.role === "main") return "Main conversation";
  if (run.role === "unattributed") return "Unattributed";
  return run.description || `${typeName(run)} ${shortAgentId(run.id)}`;
}

/** Empty unless it ended badly, or has not ended. */
export function endingOf({ outcome, failure }: AgentDigest): string {
  if (outcome === "failed") return sentences("failed", failure && `(${failureName(failure)})`);
  return outcome === "killed" || outcome === "running" ? outcome : "";
}

export function joined(...facts: (string | false | null | undefined)[]): string {
  return facts.filter(Boolean).join(" · ");
}
