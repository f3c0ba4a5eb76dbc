import { distinct, flatMap } from "../base/lists.js";
import { warning } from "../base/warning.js";
import type { Warning } from "../base/warning-schema.js";
import type { Joined } from "./join.js";
import type { CallSite, Link, Unlinked } from "./links.js";

/** Work that a session's logs speak of, but do not hold. */
export function gapsIn(byId: Map<string, Joined>, sites: CallSite[], links: Map<Unlinked, Link>): Warning[] {
  const emptied = [...byId.values()].filter((agent) => isEmptied(agent, links.get(agent)));
  return [
    ...flatMap(byId.values(), usageWarnings),
    ...emptied.map(({ file }) => warning("unreadable-file", file, "it is empty")),
    ...missingTranscripts(sites, links, byId),
  ];
}

function usageWarnings(agent: Joined): Warning[] {
  const lacking = agent.requests.filter((request) => request.lacksUsage);
  if (lacking.length === 0) return [];
  const builds = distinct(lacking.map((request) => request.version)).join(", ");
  return [warning("no-usage", agent.file, builds || null, lacking.length)];
}

/** Its call says that it worked, and its transcript holds nothing. */
function isEmptied({ launchedAt, requests, lead }: Joined, link: Link | undefined): boolean {
  const hasEnded = link?.call.launched && link.call.noticeId === undefined;
  return !!hasEnded && launchedAt === undefined && requests.length === 0 && lead.transcript.warnings.length === 0;
}

/** Launches that no transcript answers to. */
function missingTranscripts(sites: CallSite[], links: Map<Unlinked, Link>, byId: Map<string, Joined>): Warning[] {
  const linked = new Set([...links.values()].map((link) => link.call));
  const unanswered = sites.filter(({ call }) => call.launched && !linked.has(call) && !byId.has(call.agentId ?? ""));
  const idOf = ({ call }: CallSite): string | undefined => call.agentId ?? call.workflowRunId;
  // A transcript that could not be tied to a call is counted all the same, and may be any nameless launch's.
  const strays = [...byId.values()].filter((agent) => agent.id !== "main" && !agent.helperType && !links.has(agent));
  const missing = [...unanswered.filter(idOf), ...unanswered.filter((site) => !idOf(site)).slice(strays.length)];
  const areInMain = byId.get("main")?.lead.transcript.hasSidechains;
  return missing.map((site) =>
    warning(
      areInMain && !idOf(site) ? "agents-in-main" : "missing-transcript",
      site.caller.file,
      idOf(site) ?? site.call.name,
    ),
  );
}
