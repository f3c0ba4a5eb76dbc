import { distinct, groupBy } from "../../base/lists.js";
import { warning } from "../../base/warning.js";
import type { Warning } from "../../base/warning-schema.js";
import type { Request } from "../../model/request.js";
import { hasEstimatedPrompt } from "../../model/request.js";
import type { Joined } from "./join.js";
import type { CallSite, Link, Unlinked } from "./links.js";
import { warningsOf } from "./transcript.js";

/** What an agent's own requests leave uncertain. `present` are the ids of the sessions that could be found. */
export function gapsOf(agent: Joined, link: Link | undefined, present: ReadonlySet<string>): Warning[] {
  const { file, requests, transcripts } = agent;
  const isStranded = ({ madeIn }: Request): boolean =>
    madeIn !== undefined && !present.has(madeIn) && !transcripts.some(({ sessionId }) => sessionId === madeIn);
  const doubtful = requests.filter(
    (request) => request.lacksUsage || hasEstimatedPrompt(request) || isStranded(request),
  );
  if (doubtful.length === 0) return isEmptied(agent, link) ? [warning("unreadable-file", file, "it is empty")] : [];

  const lacking = doubtful.filter((request) => request.lacksUsage);
  const builds = distinct(lacking.map((request) => request.version)).join(", ");
  const estimated = doubtful.filter((request) => !request.lacksUsage && hasEstimatedPrompt(request));
  const stranded = groupBy(doubtful.filter(isStranded), ({ madeIn }) => madeIn);
  return [
    warning("no-usage", file, builds || null, lacking.length),
    warning("estimated-prompts", file, null, estimated.length),
    ...[...stranded].map(([origin, copies]) => warning("missing-origin", file, origin, copies.length)),
  ].filter(({ count }) => count > 0);
}

/** Its call says that it worked, and its transcript holds nothing. */
function isEmptied({ launchedAt, requests, first }: Joined, link: Link | undefined): boolean {
  const hasEnded = link?.call.launched && link.call.noticeId === undefined;
  return !!hasEnded && launchedAt === undefined && requests.length === 0 && warningsOf(first).length === 0;
}

const idOf = ({ call }: CallSite): string | undefined => call.agentId ?? call.workflowRunId;

/** Launches that no transcript answers to. */
export function lostLaunches(sites: CallSite[], links: Map<Unlinked, Link>, byId: Map<string, Joined>): CallSite[] {
  const linked = new Set([...links.values()].map((link) => link.call));
  const unanswered = sites.filter(({ call }) => call.launched && !linked.has(call) && !byId.has(call.agentId ?? ""));

  // A transcript that could not be tied to a call is counted all the same, and may be any nameless launch's.
  const unlinked = [...byId.values()].filter((agent) => agent.id !== "main" && !agent.helperType && !links.has(agent));
  return [...unanswered.filter(idOf), ...unanswered.filter((site) => !idOf(site)).slice(unlinked.length)];
}

export function lostLaunchWarnings(lost: readonly CallSite[], main: Joined | undefined): Warning[] {
  const areInMain = main?.last.facts.hasSidechains;
  return lost.map((site) =>
    warning(
      areInMain && !idOf(site) ? "agents-in-main" : "missing-transcript",
      site.caller.file,
      idOf(site) ?? site.call.name,
    ),
  );
}
