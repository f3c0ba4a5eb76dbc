import { SubcostError } from "../base/errors.js";
import { sortBy } from "../base/lists.js";
import { missingOutputOf } from "../insight/missing-output.js";
import { findAgent } from "../logs/find-agent.js";
import type { Depth } from "../logs/types.js";
import { entriesFor, findingsOf } from "../verdict/findings.js";
import type { Finding } from "../verdict/schema.js";
import type { Run } from "../verdict/session-record.js";
import { agentsOf } from "./agent.js";
import { type Audit, audit, basisOf, type LoadOptions, searchOf } from "./load.js";
import type { Agent, AgentDetail, Basis, Session } from "./schema.js";

export interface ShowOptions extends LoadOptions {
  /** The target to look in. */
  in?: string;
}

export interface Show extends Basis, Pick<Session, "project" | "missingOutput"> {
  kind: "show";
  sessionId: string;
  agent: Agent & { detail: AgentDetail };
  parentType: string | null;
  findings: Finding[];
}

/** Of an agent's copies, the one in the session that made its requests. */
export async function auditAgent(
  id: string,
  depth: Depth,
  options: ShowOptions,
): Promise<{ audited: Audit; run: Run }> {
  const { agentId, sessions } = findAgent(id, options.in, searchOf(options));
  const audited = await audit(sessions, depth, options);
  const copies = audited.runs.filter(({ log }) => log.id === agentId);
  const [run] = sortBy(copies, ({ log }) => [-log.requests.length, -(log.startedAt ?? 0)]);
  if (!run)
    throw new SubcostError(`The main transcript of session ${sessions[0]?.id} is gone; only its agents remain.`);
  return { audited, run };
}

/** One agent in full. */
export async function show(id: string, options: ShowOptions = {}): Promise<Show> {
  const { audited, run } = await auditAgent(id, "sizes", options);
  const { session, log } = run;
  const agents = agentsOf(session, audited.prices, (each) => each === log);
  const concernsIt = ({ file, kind }: Basis["warnings"][number]): boolean =>
    kind === "unreadable-config" || (file?.startsWith(log.file.replace(/jsonl$/, "")) ?? false);
  return {
    kind: "show",
    ...basisOf({ ...audited, warnings: audited.warnings.filter(concernsIt) }, [run]),
    sessionId: session.log.id,
    project: session.log.cwd ?? null,
    agent: agents[session.runs.indexOf(run)] as Show["agent"],
    parentType: agents.find((agent) => agent.id === log.parentId)?.type ?? null,
    findings: [...findingsOf([run], audited.prices), ...entriesFor("unknown", [run])],
    missingOutput: missingOutputOf(log.requests, audited.prices),
  };
}
