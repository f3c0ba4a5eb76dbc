import { spendOf } from "../aggregator/charge.js";
import type { PriceList } from "../aggregator/prices.js";
import { cutsOf, type Selected, select, takes } from "../audit/digest/digest.js";
import { FilterCheck, type ScopeOptions, selectionOf } from "../audit/find/filters.js";
import { readHistory } from "../audit/find/scope.js";
import type { Found } from "../audit/find/targets.js";
import { basisOf, fold, noTotals } from "../audit/sums/fold.js";
import { sortBy } from "../base/lists.js";
import { isoTime } from "../base/time.js";
import type { Basis, Spend } from "../model/report-schema.js";
import { promptSize, type Request } from "../model/request.js";
import type { AgentLog, SessionLog } from "../model/session.js";
import type { Verdict } from "../model/verdicts.js";

export interface RequestRow extends Spend {
  /** The same for a request in every export and on every machine. */
  key: string;
  time: string | null;
  sessionId: string;
  project: string | null;
  branch: string | null;
  agentId: string;
  role: AgentLog["role"];
  type: string | null;
  model: string;
  verdict: Verdict | null;
  isFirst: boolean;
  /** Whose session it is, as `save --source` labelled it. */
  source: string | null;
  skill: string | null;
}

export interface RequestList extends Basis {
  kind: "requests";
  /** Made as they are written, since there can be millions. */
  requests: Iterable<RequestRow>;
}

/** One row for each billed request. */
export async function requestList(found: Found, options: ScopeOptions): Promise<RequestList> {
  const selection = selectionOf(options);
  const history = await readHistory(found, options, { depth: "spend", cuts: cutsOf(selection), needsRequests: true });
  const totals = noTotals();
  const sessions: { log: SessionLog; prices: PriceList; selected: Selected }[] = [];
  const filters = new FilterCheck(selection);
  for await (const session of history.sessions()) {
    const selected = select(session.digest, selection);
    filters.see(selected.session);
    fold(totals, selected);
    sessions.push({ log: session.log, prices: session.prices, selected });
  }
  history.warnings.push(...filters.finish());
  const inOrder = sortBy(sessions, ({ selected: { session } }) => [session.startedAt ?? 0, session.id]);
  function* rows(): Generator<RequestRow> {
    for (const { log, prices, selected } of inOrder) yield* rowsOf(log, selected, prices);
  }
  return { kind: "requests", ...basisOf(totals, history), requests: rows() };
}

function* rowsOf(log: SessionLog, selected: Selected, prices: PriceList): Generator<RequestRow> {
  const requestsById = new Map(log.agents.map(({ id, requests }) => [id, requests]));
  for (const { run } of selected.slices) {
    const requests = requestsById.get(run.id) ?? [];
    for (const request of requests) {
      if (!takes({ model: request.model, branch: request.gitBranch, from: request.time }, selected)) continue;
      // V8 is slow to spread into an object that has fields already.
      yield Object.assign(
        {
          key: keyOf(request, `${log.id}/${run.id}`),
          time: isoTime(request.time),
          sessionId: log.id,
          project: log.cwd ?? null,
          branch: request.gitBranch || null,
          agentId: run.id,
          role: run.role,
          type: run.type,
          model: request.model,
          verdict: run.check?.verdict ?? null,
          isFirst: request === requests[0],
          source: selected.session.source ?? null,
          skill: request.skill ?? null,
        },
        spendOf([request], prices),
      );
    }
  }
}

/** A gateway's message id can be the same for every reply. */
function keyOf({ messageId, lineIds, tokens }: Request, owner: string): string {
  return lineIds ? `${messageId}:${lineIds[0] ?? `${owner}/${promptSize(tokens)}`}` : messageId;
}
