import { SubcostError } from "../base/errors.js";
import { distinct } from "../base/lists.js";
import { mergeSessions, newestFirst, sessionsAt } from "./folders.js";
import { ambiguous, findAll, findLatest, findTargets, type Search } from "./targets.js";
import type { SessionFiles } from "./types.js";
import { logFoldersOf } from "./working-folders.js";

export interface FoundAgent {
  agentId: string;
  /** A branch can hold a copy of an agent, so there may be several. Newest first. */
  sessions: SessionFiles[];
}

/** Finds an agent by the start of its id: in a target, or else in this project's sessions and then in all. */
export function findAgent(typed: string, target: string | undefined, search: Search): FoundAgent {
  const prefix = typed.replace(/^agent-|\.jsonl$/g, "");
  const inTarget = (): SessionFiles[] => findTargets(distinct([target]), search);
  if (prefix === "main") {
    return { agentId: "main", sessions: newestFirst(target ? inTarget() : findLatest(search)).slice(0, 1) };
  }
  const inProject = (): SessionFiles[] =>
    mergeSessions(logFoldersOf(search.projectsFolder, search.workingFolder).flatMap(sessionsAt));
  for (const scope of target ? [inTarget] : [inProject, () => findAll(search)]) {
    const sessions = scope();
    const everyId = distinct(sessions.flatMap(({ files }) => files.map((file) => file.agentId)));
    const ids = everyId.includes(prefix) ? [prefix] : everyId.filter((id) => id !== "main" && id.startsWith(prefix));
    const [agentId] = ids;
    if (ids.length > 1) throw ambiguous(prefix, "agents", ids);
    if (agentId) {
      return {
        agentId,
        sessions: newestFirst(sessions.filter(({ files }) => files.some((f) => f.agentId === agentId))),
      };
    }
  }
  throw new SubcostError(
    `No agent in ${target ?? search.projectsFolder} has an id that starts with "${prefix}".\n` +
      "`subcost report` lists the ids, and --in <target> says where else to look.",
  );
}
