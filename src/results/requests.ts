import type { AgentLog, Request } from "../logs/types.js";
import { promptSize } from "../model/tokens.js";
import { spendOf } from "../spend/charge.js";
import type { Spend } from "../spend/schema.js";
import type { Verdict } from "../verdict/names.js";
import type { Run } from "../verdict/session-record.js";
import { type Audit, basisOf } from "./load.js";
import type { Basis } from "./schema.js";
import { isoTime } from "./totals.js";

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
  requests: RequestRow[];
}

/** One row for each billed request. A run that a period has cut brings its `whole`. */
export function requestList(audited: Omit<Audit, "runs"> & { runs: (Run & { whole?: AgentLog })[] }): RequestList {
  const requests = audited.runs.flatMap(({ log, session, judged, whole = log }) =>
    log.requests.map((request) => ({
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
      ...spendOf([request], audited.prices),
    })),
  );
  return { kind: "requests", ...basisOf(audited), requests };
}

/** A gateway's message id can be the same for every reply. */
function keyOf({ messageId, lineIds, tokens }: Request, owner: string): string {
  return lineIds ? `${messageId}:${lineIds[0] ?? `${owner}/${promptSize(tokens)}`}` : messageId;
}
