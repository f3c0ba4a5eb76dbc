import type { Warning } from "../base/warning-schema.js";
import { agentOf } from "../digest/digest.js";
import { fold, noTotals } from "../digest/fold.js";
import { select } from "../digest/select.js";
import { idsOf } from "../model/session.js";
import type { Finding } from "../verdict/schema.js";
import { basisOf } from "./basis.js";
import type { AgentSearch } from "./find-agent.js";
import { findAgent } from "./find-agent.js";
import type { Agent, AgentDetail, Basis, Session } from "./schema.js";
import { windowSharerOf } from "./window-share.js";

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
  const found = await findAgent(id, options);
  const deeper = await found.history.deepen(found.session, "requests");
  const session = (await windowSharerOf([deeper], found.found, options)).withShare(deeper);
  const { guardActions = [] } = session.details ?? {};
  const run = session.runs.find((each) => each.id === found.run.id) ?? found.run;
  const agent = agentOf(run) as Show["agent"];
  const concernsIt = ({ file }: Warning): boolean =>
    idsOf(run).some((each) => file?.includes(`agent-${each}.`)) || file === agent.detail.file;
  const alone = { ...session, runs: [run], lostRuns: [], warnings: session.warnings.filter(concernsIt) };
  const totals = fold(noTotals(), select(alone));
  return {
    kind: "show",
    ...basisOf(totals, found.history),
    sessionId: session.id,
    sessionTitle: session.title,
    project: session.cwd ?? null,
    agent,
    parentType: session.runs.find((each) => each.id === run.parentId)?.type ?? null,
    findings: [...totals.findings.merged(), ...(run.entry?.verdict === "unknown" ? [run.entry] : [])],
    guardActions: guardActions.filter(({ subjectId }) => subjectId === run.id || subjectId === run.callId),
    missingOutput: totals.missingOutput,
  };
}
