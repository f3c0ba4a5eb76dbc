import { notableAgents } from "../../results/rows.js";
import type { Agent, Report, Session } from "../../results/schema.js";
import type { Summary } from "../../results/summary.js";
import { type Document, headline, note, section, type ViewOptions } from "../document.js";
import { handBackSection, requestsSection, startupSection, toolsSection } from "../views/agent-detail.js";
import { typeName, verdictCell } from "../views/agent-tables.js";
import {
  findingSections,
  hasTooManySessions,
  reportView,
  sessionLine,
  sessionNotes,
  sessionTables,
} from "../views/report.js";
import { summaryFindings, summaryHeadline, summaryNotes, summaryTable } from "../views/summary.js";
import { adviceSection } from "../words/advice.js";
import { answerOf } from "../words/answer.js";
import { basisNotes } from "../words/notes.js";
import { cost, decimalsFor, modelNames, whole } from "../words/units.js";
import { documentHtml } from "./blocks.js";
import { html, type Markup } from "./markup.js";
import { costChart, timelineChart } from "./session-charts.js";
import { page } from "./shell.js";
import { dailyChart, typeChart } from "./summary-charts.js";

const MOST_DRAWN = 1000;

function titled(title: string, content: Markup | null): Markup | null {
  return content && html`<h2>${title}</h2>${content}\n`;
}

function agentDetails(agent: Agent, anchor: string, decimals: number, options: ViewOptions): Markup | null {
  const { detail } = agent;
  if (!detail || agent.total.requests === 0) return null;
  const verdict = verdictCell(agent);
  const facts = [agent.role !== "main" && agent.shortId, modelNames(agent.models.map((model) => model.id))];
  const body: Document = [
    ...startupSection(agent, detail, options),
    ...toolsSection(detail),
    ...requestsSection(agent, detail, options),
    ...handBackSection(agent),
  ];
  return html`<details id="${anchor}"><summary><span class="cost">${cost(agent.total, decimals)}</span><b>${typeName(agent)}</b> ${agent.description}
<span class="dim">${facts.filter(Boolean).join(" · ")}</span> <span class="${verdict.tone}">${verdict.text}</span></summary>${documentHtml(body, true)}</details>\n`;
}

function sessionArticle(session: Session, index: number, notes: Document, options: ViewOptions): Markup {
  const agents = options.listsAll ? session.agents : notableAgents(session, MOST_DRAWN);
  const isWhole = agents.length === session.agents.length;
  const drawn = { ...session, agents };
  const omission = `The charts and the list hold ${whole(agents.length)} of ${whole(session.agents.length)} agents: those with a finding, then the dearest. --all adds the rest.`;
  // An id from the logs never becomes part of a link.
  const anchors = new Map(agents.map((agent, position) => [agent, `agent-${index}-${position}`]));
  const linkTo = (agent: Agent): string => `#${anchors.get(agent)}`;
  const details = [...anchors].map(([agent, anchor]) =>
    agentDetails(agent, anchor, decimalsFor(session.total), options),
  );
  return html`<article>${[
    documentHtml([
      headline(answerOf(session, session.lacksLogs)),
      note(sessionLine(session, options)),
      ...findingSections(session, options),
      ...adviceSection(session.advice, "this session", options),
      ...(isWhole ? [] : [note(omission)]),
    ]),
    titled("Timeline", timelineChart(drawn, linkTo)),
    titled("Cost per agent", costChart(drawn, linkTo)),
    documentHtml(section("Models and tokens", sessionTables(session, { ...options, listsAll: isWhole }))),
    titled("Each agent", details.some(Boolean) ? html`${details}` : null),
    documentHtml(section("About these figures", [...sessionNotes(session), ...notes])),
  ]}</article>`;
}

export function reportPage(report: Report, options: ViewOptions): string {
  const notes = basisNotes(report, options);
  const body = hasTooManySessions(report, options)
    ? documentHtml(reportView(report, options))
    : html`${report.sessions.map((session, index) => sessionArticle(session, index, notes, options))}`;
  return page("subcost report", body);
}

export function summaryPage(summary: Summary, options: ViewOptions): string {
  const { charts, rows, by, advice } = summary;
  return page(
    "subcost summary",
    html`${[
      documentHtml([
        ...summaryHeadline(summary),
        ...summaryFindings(summary, options),
        ...adviceSection(advice, "this period", options),
      ]),
      titled("Spend per day", dailyChart(charts?.byDayAndModel ?? [])),
      titled("Spend by agent type", typeChart(charts?.byType ?? [])),
      documentHtml([
        ...section(`By ${by.join(" and ")}`, rows.length > 0 ? [summaryTable(summary, options)] : []),
        ...section("About these figures", summaryNotes(summary, options)),
      ]),
    ]}`,
  );
}
