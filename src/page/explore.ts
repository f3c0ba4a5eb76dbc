import type { PointWorth } from "../advice/advise.js";
import type { AgentDigest, Digest, Selected, Slice } from "../audit/digest/digest.js";
import { isBounded, isFiltered, isInPeriod, select, takes } from "../audit/digest/digest.js";
import { digestsIn, selectionOf } from "../audit/find/filters.js";
import { readHistory } from "../audit/find/scope.js";
import type { Found } from "../audit/find/targets.js";
import { periodOf } from "../audit/history.js";
import { type Circumstances, fold, noTotals, warningsOf } from "../audit/sums/fold.js";
import { sessionOf } from "../audit/sums/session.js";
import { Summariser, type Summary, type SummaryOptions } from "../audit/sums/summariser.js";
import { flatMap } from "../base/lists.js";
import { Redactor } from "../inputs/saved/redact.js";
import { fiveHourReadingsOf, recentPointWorth, windowSharerOf } from "../limits/account.js";
import { claudeModelOf } from "../model/model-names.js";
import { GROUPINGS } from "../model/ranking.js";
import { reportSchema, type Session } from "../model/report-schema.js";

interface ExploreOptions extends SummaryOptions {
  redact?: boolean;
}

/** A history for someone else to fold. */
export interface Exploration {
  /** Only what the period and the filters take. */
  digests: Digest[];
  circumstances: Circumstances;
  summary: Summary;
  pointWorth: PointWorth[];
  /** Whether a digest may be only a part of its session. */
  isCut: boolean;
  /** Whether `open` gives just what the digest holds: a whole session, or the workflows that were asked for. */
  opensSame: boolean;
  /** Reads the logs of one of `digests` again, for its agents and their requests. */
  open(digest: Digest): Promise<Session>;
}

export async function explore(found: Found, options: ExploreOptions): Promise<Exploration> {
  const selection = selectionOf(options);
  const isCut = isBounded(selection) || isFiltered(selection);
  const history = await readHistory(found, options, { depth: "advice", ...periodOf(selection) });
  const summariser = new Summariser(selection, {});
  const taken: Selected[] = [];
  // What a period leaves out must still be said, though no digest is left to say it.
  const leftOut = noTotals();
  for await (const session of digestsIn(history, selection)) {
    const selected = summariser.add(session);
    const isEmpty = selected.slices.every(
      ({ run, cells }) => cells.length === 0 && run.role !== "subagent" && !run.limitHits,
    );
    if (isEmpty) fold(leftOut, selected);
    else {
      leftOut.undatedRequests += selected.undated;
      taken.push(selected);
    }
  }

  const sessions = taken.map(({ session }) => session);

  const { withShare } = await windowSharerOf(sessions, found, options);

  const redactor = options.redact
    ? new Redactor({ schemas: [reportSchema], words: ["summary", ...GROUPINGS], blank: null })
    : undefined;
  for (const session of sessions) redactor?.hideNamesOf(session.runs, []);
  const shared = <Value>(value: Value): Value => redactor?.redacted(value) ?? value;
  const originals = new Map<Digest, Digest>();
  for (const selected of taken)
    originals.set(shared(partTaken(select(withShare(selected.session), selection))), selected.session);

  return {
    digests: [...originals.keys()],
    circumstances: shared({
      warnings: warningsOf(leftOut, history.warnings),
    }),
    summary: shared(summariser.finish(history)),
    pointWorth: shared(await recentPointWorth(flatMap(sessions, fiveHourReadingsOf), found, options)),
    isCut,
    opensSame: !isBounded(selection) && !isFiltered({ ...selection, workflows: undefined }),
    async open(digest) {
      const original = originals.get(digest) as Digest;
      const deeper = withShare(await history.deepen(original, "requests"));
      const session = sessionOf(select(deeper, { workflows: selection.workflows }));
      redactor?.hideNamesOf(original.runs, session.guardActions);
      return shared(session);
    },
  };
}

/** Without what only this machine needs. */
function partTaken(selected: Selected): Digest {
  const { remaps, unsavedKeptDays, limitReadings, isForeign, cwd, ...session } = selected.session;
  // With no working folder, a project goes by its log folder's name, which spells out a whole path.
  const project = cwd ? session.project : session.project.replaceAll("-", "/");
  const runs = selected.slices.map((slice) => runTaken(slice, selected));
  return {
    ...session,
    cwd: project,
    project,
    runs,
    lostRuns: selected.lostRuns,
    pointWorth: undefined,
    setUpWarnings: [],
  };
}

function runTaken({ run, cells }: Slice, selected: Selected): AgentDigest {
  return {
    ...run,
    laterIds: undefined,
    limitHits: run.limitHits?.filter(({ time }) => isInPeriod(time, selected.selection)),
    unlogged: run.unlogged?.filter((entry) => takes(entry, selected)),
    // A filter takes every spelling of a model, so they must share a row.
    cells: cells.map((cell) => ({ ...cell, model: claudeModelOf(cell.model)?.key ?? cell.model })),
  };
}
