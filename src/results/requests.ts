import { flatMap, sortBy } from "../base/lists.js";
import type { LogIndex } from "../logs/find/log-index.js";
import type { Found } from "../logs/find/targets.js";
import type { Request } from "../model/request.js";
import type { AgentLog } from "../model/session.js";
import { promptSize } from "../model/tokens.js";
import { spendOf } from "../spend/charge.js";
import type { Spend } from "../spend/schema.js";
import type { Verdict } from "../verdict/names.js";
import type { Basis } from "./schema.js";
import type { ScopeOptions } from "./scope.js";
import { loadTargets, Scope } from "./scope.js";
import { addUnpriced, basisOf, isoTime, startOf } from "./totals.js";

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
}

export interface RequestList extends Basis {
  kind: "requests";
  /** Made as they are written, since there can be millions. */
  requests: Iterable<RequestRow>;
}

/** One row for each billed request. With no target: whatever `otherwise` finds. */
export async function requestList(
  targets: readonly string[],
  options: ScopeOptions,
  otherwise: (index: LogIndex) => Found,
): Promise<RequestList> {
  const scope = new Scope(options);
  const loaded = await loadTargets(targets, options, otherwise);
  const { prices } = loaded;
  const sessions = Array.from(loaded.sessions, (session) => ({ session, runs: scope.runsOf(session) }));
  const runs = flatMap(
    sortBy(sessions, ({ session }) => [startOf(session.log) ?? 0, session.log.id]),
    (each) => each.runs,
  );
  function* rows(): Generator<RequestRow> {
    for (const { log, whole, session, judged } of runs) {
      for (const request of log.requests) {
        // V8 is slow to spread into an object that has fields already.
        yield Object.assign(
          {
            key: keyOf(request, `${session.log.id}/${log.id}`),
            time: isoTime(request.time),
            sessionId: session.log.id,
            project: session.log.cwd ?? null,
            branch: request.gitBranch || null,
            agentId: log.id,
            role: log.role,
            type: log.type,
            model: request.model,
            verdict: judged?.model.check.verdict ?? null,
            isFirst: request === whole.requests[0],
          },
          spendOf([request], prices),
        );
      }
    }
  }
  return {
    kind: "requests",
    ...basisOf(prices, addUnpriced(new Set(), runs, prices), scope.warningsWith(loaded)),
    requests: rows(),
  };
}

/** A gateway's message id can be the same for every reply. */
function keyOf({ messageId, lineIds, tokens }: Request, owner: string): string {
  return lineIds ? `${messageId}:${lineIds[0] ?? `${owner}/${promptSize(tokens)}`}` : messageId;
}
