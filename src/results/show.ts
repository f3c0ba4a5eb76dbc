import type { Warning } from "../base/warning-schema.js";
import { missingOutputOf } from "../insight/missing-output.js";
import { priceRun } from "../insight/priced-run.js";
import { idsOf } from "../model/session.js";
import { entriesFor, findingsOf } from "../verdict/findings.js";
import type { Finding } from "../verdict/schema.js";
import { agentsOf } from "./agent.js";
import type { AgentSearch } from "./find-agent.js";
import { findAgent } from "./find-agent.js";
import type { Agent, AgentDetail, Basis, Session } from "./schema.js";
import { addUnpriced, basisOf } from "./totals.js";

export interface Show extends Basis, Pick<Session, "project" | "missingOutput" | "guardActions"> {
  kind: "show";
  sessionId: string;
  sessionTitle?: string;
  agent: Agent & { detail: AgentDetail };
  parentType: string | null;
  findings: Finding[];
}

/** One agent in full. */
export async function show(id: string, options: AgentSearch = {}): Promise<Show> {
  const { loaded, session, run } = await findAgent(id, options);
  const { prices } = loaded;
  const { log } = run;
  const agents = agentsOf(
    session.runs.map((each) => priceRun(each, prices)),
    prices,
    (each) => each === log,
  );
  const concernsIt = ({ file }: Warning): boolean =>
    idsOf(log).some((each) => file?.includes(`agent-${each}.`)) || file === log.file;
  const warnings = [...session.log.warnings.filter(concernsIt), ...loaded.warnings];
  return {
    kind: "show",
    ...basisOf(prices, addUnpriced(new Set(), [run], prices), warnings),
    sessionId: session.log.id,
    sessionTitle: session.log.title,
    project: session.log.cwd ?? null,
    agent: agents[session.runs.indexOf(run)] as Show["agent"],
    parentType: agents.find((agent) => agent.id === log.parentId)?.type ?? null,
    findings: [...findingsOf([run], prices), ...entriesFor("unknown", [run])],
    guardActions: session.guardActions.filter(
      ({ action, subjectId }) => action !== "warned" && (subjectId === log.id || subjectId === log.launch.callId),
    ),
    missingOutput: missingOutputOf(log.requests, prices),
  };
}
