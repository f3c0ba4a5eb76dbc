import { agentOf, select } from "../audit/digest/digest.js";
import { type AgentSearch, findAgent } from "../audit/find/agent.js";
import { basisOf, fold, noTotals } from "../audit/sums/fold.js";
import { VERDICT_FLAGS } from "../guard/policy-flags.js";
import { guardSentences } from "../guard/words.js";
import { windowSharerOf } from "../limits/account.js";
import type { Agent, AgentDetail, Basis, Session } from "../model/report-schema.js";
import { idsOf } from "../model/session.js";
import type { Finding, Warning } from "../model/verdict-schema.js";
import {
  agentAnswer,
  agentFacts,
  handBackSection,
  launchSection,
  requestsSection,
  startupSection,
  toolsSection,
} from "../table/agent-sections.js";
import { type Document, headline, note, paragraph, type ViewOptions } from "../table/document.js";
import { shortSessionId } from "../table/units.js";
import { breakdownCaveat, breakdownTable } from "../table/words/breakdown.js";
import { findingItem } from "../table/words/findings.js";
import { closingNotes } from "../table/words/notes.js";
import { allFlag, type CommandSpec, type FlagsOf, inFlag, optionsFrom } from "./flags.js";
import { emit } from "./output.js";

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

export const showCommand: CommandSpec = {
  name: "show",
  summary: "why one agent cost what it did",
  description: "One agent's launch, startup, tools, requests and hand-back.",
  argument: ["<agent-id>", "an agent's id or the start of it, or main"],
  flags: [
    allFlag("list every request"),
    inFlag("where to look, in place of this project and then all others"),
    ...VERDICT_FLAGS,
  ],
  formats: ["table", "json", "markdown", "csv"],
  examples: ["subcost show a3f9c21", "subcost show main --in 7c1e4a52"],
  async run(id: string, flags: FlagsOf<AgentSearch>): Promise<void> {
    await emit(await show(id, optionsFrom(flags)), { document: showView, csv: (formats) => formats.showCsv }, flags);
  },
};

export function showView(show: Show, options: ViewOptions): Document {
  const { agent, sessionId } = show;
  const { detail, total } = agent;
  const session = `session ${shortSessionId(sessionId)}${show.sessionTitle ? ` "${show.sessionTitle}"` : ""}`;
  return [
    headline(agentAnswer(agent)),
    note(agentFacts(agent, [agent.id, session])),
    ...breakdownTable(agent.breakdown, total, breakdownCaveat(total, agent.inheritsHistory)),
    ...launchSection(show, options),
    ...guardSentences(show.guardActions).map(paragraph),
    ...show.findings.map((finding) => findingItem(finding, options)),
    ...startupSection(agent, detail, options),
    ...toolsSection(detail),
    ...requestsSection(agent, detail, options),
    ...handBackSection(agent),
    ...closingNotes({ ...show, total }, options),
  ];
}
