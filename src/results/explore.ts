import { flatMap } from "../base/lists.js";
import type { Digest, RunDigest } from "../digest/digest.js";
import { fold, noTotals, warningsOf } from "../digest/fold.js";
import type { Selected, Slice } from "../digest/select.js";
import { cutsOf, isBounded, isFiltered, isInPeriod, select, takes } from "../digest/select.js";
import type { PointWorth } from "../insight/limits/worth.js";
import type { Found } from "../logs/find/targets.js";
import { claudeModelOf } from "../model/model-names.js";
import { Redactor } from "../store/redact.js";
import type { Circumstances } from "./basis.js";
import { GROUPINGS } from "./groupings.js";
import { selectionOf } from "./period.js";
import type { Session } from "./schema.js";
import { reportSchema } from "./schema.js";
import { digestsIn, readHistory } from "./scope.js";
import { sessionOf } from "./session.js";
import { Summariser } from "./summariser.js";
import type { Summary, SummaryOptions } from "./summary.js";
import { fiveHourReadingsOf, recentPointWorth, windowSharerOf } from "./window-share.js";

export interface ExploreOptions extends SummaryOptions {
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
  const history = await readHistory(found, options, { depth: "advice", cuts: cutsOf(selection) });
  const summariser = new Summariser(selection, {});
  const taken: Selected[] = [];
  // What a period leaves out must still be said, though no digest is left to say it.
  const leftOut = noTotals();
  for await (const session of digestsIn(history, selection)) {
    const selected = summariser.add(session);
    if (selected.slices.length === 0) fold(leftOut, selected);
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
      prices: { isCustom: history.prices.isCustom },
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
  const { id, title, source, project, startedAt, endedAt, build, site, hasOwnPrices, windowShare, warnings } =
    selected.session;
  const runs = selected.slices.map((slice) => runTaken(slice, selected));
  return {
    id,
    title,
    source,
    cwd: project,
    project,
    startedAt,
    endedAt,
    build,
    runs,
    lostRuns: selected.lostRuns,
    site,
    hasOwnPrices,
    windowShare,
    warnings,
    setUpWarnings: [],
  };
}

function runTaken({ run, cells }: Slice, selected: Selected): RunDigest {
  return {
    ...run,
    laterIds: undefined,
    limitHits: run.limitHits?.filter(({ time }) => isInPeriod(time, selected.selection)),
    unlogged: run.unlogged?.filter((entry) => takes(entry, selected)),
    // A filter takes every spelling of a model, so they must share a row.
    cells: cells.map((cell) => ({ ...cell, model: claudeModelOf(cell.model)?.key ?? cell.model })),
  };
}
