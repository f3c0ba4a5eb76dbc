import { type AgentDigest, type Digest, sliceOf, typeOfAgent } from "../../audit/digest/digest.js";
import { durationOf } from "../../base/time.js";
import type { Spend } from "../../model/report-schema.js";
import type { ViewOptions } from "../../table/document.js";
import { summaryAnswer } from "../../table/grouping-table.js";
import { cost, count, duration, modelNames, sentences, shortSessionId } from "../../table/units.js";
import { ONE_SESSION } from "../../table/words/advice.js";
import { findingItem } from "../../table/words/findings.js";
import { shareSentence } from "../../table/words/limits.js";
import { closingNotes } from "../../table/words/notes.js";
import { type Filters, linkTo, meantBy, type PagePlace } from "./address.js";
import { agentList, agentsIn } from "./agent-list.js";
import { blocksIn, type Link, linkList } from "./blocks.js";
import { agentName, type Book, endingOf, joined, OPTIONS, sessionName, startOf } from "./book.js";
import { contextChart } from "./charts.js";
import { type Child, h, prose } from "./dom.js";
import type { Screen } from "./sections.js";
import { adviceOf, breakdownSection, figures, findingsSection, notesSection, openingOf } from "./sections.js";
import { timeline, workingMsOf } from "./timeline.js";

const MOST_CANDIDATES = 20;

const optionsIn = ({ project }: Digest): ViewOptions => ({ ...OPTIONS, workingFolder: project || undefined });

function sessionContent(session: Digest, book: Book, filters: Filters): Child {
  const all = book.foldedOf(session, {}).summary;
  const folded = book.folded(filters, session);
  const { summary, taken } = folded;
  const { scope, isCut } = book.data;
  const isPart = summary.total.costUsd !== all.total.costUsd || summary.total.requests !== all.total.requests;
  const wholeLink = h("a", { href: linkTo({ session: session.id }, {}) }, "Show all of it");
  const [selected] = taken;
  if (!selected) return openingOf("Nothing in this session matches the filters.", wholeLink);

  const details = book.detailsOf(session);
  const ofWhole = isPart ? undefined : details?.whole;
  const { id, title, project, source, build } = session;
  const options = optionsIn(session);
  return [
    openingOf(
      ofWhole?.headline ??
        sentences(...summaryAnswer(summary), !isPart && !isCut && shareSentence(session.windowShare)),
      joined(
        title,
        `Session ${shortSessionId(id)}`,
        project,
        source,
        startOf(session),
        build && `Claude Code ${build}`,
      ),
      isPart && [`The filters take ${cost(summary.total)} of this session's ${cost(all.total)}. `, wholeLink],
      scope && `This page holds only ${scope}`,
    ),
    figures(summary),
    timeline(selected, book),
    agentList(
      agentsIn(folded).filter(({ run, cells }) => run.role === "subagent" || cells.length > 0),
      summary.total,
      book,
      true,
    ),
    findingsSection(folded, options),
    breakdownSection(
      summary,
      details?.agents.some((agent) => agent.inheritsHistory),
    ),
    adviceOf(folded, ONE_SESSION, options),
    ofWhole && blocksIn(ofWhole.blocks),
    notesSection([...(ofWhole?.notes ?? []), ...closingNotes(summary, options)]),
  ];
}

function briefAnswer(run: AgentDigest, total: Spend): string {
  const models = modelNames(run.cells.map(({ model }) => model));
  return run.role === "unattributed"
    ? `${cost(total)} on ${models} is in the run's result, but in no agent's events.`
    : `${agentName(run)} ran on ${models}, made ${count(total.requests, "request")} and cost ${cost(total)}.`;
}

/** An agent is shown whole, whatever the filters. */
function agentContent(session: Digest, run: AgentDigest, book: Book): Child {
  const { summary } = book.foldedOf({ ...session, runs: [run], lostRuns: [], warnings: [] }, {});
  const { whole, agents } = book.detailsOf(session) ?? {};
  const details = agents?.find(({ id }) => id === run.id);
  const { total, findings } = summary;
  const { workflow } = run;
  const workingMs = workingMsOf(sliceOf(run));
  const family = session.runs
    .filter(({ id, parentId }) => id === run.parentId || (parentId === run.id && run.role !== "main"))
    .map((each) => ({
      text: `${each.id === run.parentId ? "Launched by" : "Launched"}: ${agentName(each)}`,
      link: linkTo({ session: session.id, agent: each.id }),
    }));
  return [
    openingOf(
      details?.headline ?? briefAnswer(run, total),
      joined(
        run.id,
        typeOfAgent(run) !== run.id && typeOfAgent(run),
        workflow && `workflow ${workflow.name ?? workflow.id}`,
        workflow?.phase,
        endingOf(run),
        startOf(run),
        workingMs !== null &&
          workingMs < (durationOf(run) ?? 0) - 60_000 &&
          `about ${duration(workingMs)} of it at work`,
      ),
      details &&
        !whole &&
        `Only the breakdown and the findings are limited to the ${cost(total)} that this page counts.`,
      !details &&
        run.role !== "unattributed" &&
        prose(
          `To keep this page small, only the dearest sessions' agents have their requests and launch in it. \`subcost show ${run.id} --in ${session.id}\` has them, and so does a page made with --all.`,
        ),
    ),
    linkList(family),
    blocksIn(findings.map((finding) => findingItem(finding, optionsIn(session)))),
    details && contextChart(details),
    breakdownSection(summary, details?.inheritsHistory),
    details && blocksIn(details.blocks),
    notesSection(closingNotes({ ...summary, warnings: session.warnings }, optionsIn(session))),
  ];
}

/** For an id that fits none or several. */
function notFound(above: Screen["trail"], what: string, id: string, candidates: Link[]): Screen {
  const back = above.at(-1);
  const headline =
    candidates.length > 0
      ? `${count(candidates.length, what)} have an id that begins with ${id}.`
      : `This page has no ${what} ${id}.`;
  const links = [
    ...candidates.slice(0, MOST_CANDIDATES),
    { text: `Back to ${back?.name ?? "the start"}`, link: back?.link ?? linkTo({}) },
  ];
  return { trail: [...above, { name: "Not found" }], content: [openingOf(headline), linkList(links)] };
}

export function sessionScreen(book: Book, place: PagePlace, filters: Filters): Screen {
  const above = book.data.isOneSession ? [] : [{ name: "History", link: linkTo({}) }];
  const sessions = meantBy(place.session ?? "", book.data.digests);
  const [session] = sessions;
  if (!session || sessions.length > 1) {
    const candidates = sessions.map((each) => ({
      text: joined(sessionName(each), each.id),
      link: linkTo({ session: each.id }),
    }));
    return notFound(above, "session", place.session ?? "", candidates);
  }
  const trail = [...above, { name: sessionName(session), link: linkTo({ session: session.id }) }];
  if (!place.agent) return { trail, content: sessionContent(session, book, filters), filtered: [session] };

  const runs = meantBy(place.agent, session.runs);
  const [run] = runs;
  if (!run || runs.length > 1) {
    const candidates = runs.map((each) => ({
      text: joined(agentName(each), each.id),
      link: linkTo({ session: session.id, agent: each.id }),
    }));
    return notFound(trail, "agent", place.agent, candidates);
  }
  return { trail: [...trail, { name: agentName(run) }], content: agentContent(session, run, book) };
}
