import { SubcostError } from "../../base/errors.js";
import { randomPartOf } from "../../base/ids.js";
import { distinct, flatMap, sortBy, sumBy } from "../../base/lists.js";
import { idsOf } from "../../model/session.js";
import { filesOfProject, latestOfProject } from "../../reader/find/projects.js";
import type { AgentDigest, Digest } from "../digest/digest.js";
import type { History } from "../history.js";
import { indexOf, type LoadOptions } from "../options.js";
import { findScope, readHistory } from "./scope.js";
import { ambiguous, type Found, findAll, findLatest } from "./targets.js";

export interface AgentSearch extends LoadOptions {
  /** The targets to look in. */
  in?: readonly string[];
}

export interface FoundAgent {
  found: Found;
  history: History;
  session: Digest;
  run: AgentDigest;
}

/** Finds an agent by the start of its id: in a target, or else in the latest session, this project and then all. */
export async function findAgent(typed: string, options: AgentSearch): Promise<FoundAgent> {
  const prefix = typed.replace(/^agent-|\.jsonl(\.gz)?$/g, "");
  const index = indexOf(options);
  const within = options.in === undefined ? undefined : await findScope(options.in, options, findLatest);
  const scopes: (() => Found)[] = within
    ? [() => within.found]
    : prefix === "main"
      ? [() => findLatest(index)]
      : [
          () => ({ index, files: latestOfProject(index) }),
          () => ({ index, files: filesOfProject(index) }),
          () => findAll(index),
        ];
  for (const scope of scopes) {
    const found = scope();
    // Names spare reading the rest, unless the agent's file has another name, or only its saved copy is left.
    const named = found.files.filter(({ agentName }) => agentName && beginsWith(agentName, prefix));
    const files = flatMap(named, (file) => [file, ...index.filesNamed(file.folder, file.sessionName ?? "")]);
    const agent =
      (files.length > 0 ? await searchIn({ index: indexOf(options), files }, prefix, options) : undefined) ??
      (await searchIn(found, prefix, options));
    if (agent) return agent;
  }
  throw new SubcostError(
    prefix === "main"
      ? "The main transcript of that session is gone; only its agents remain."
      : `No agent in ${options.in?.join(" or ") ?? index.search.projectsFolder} has an id that starts with "${prefix}".\n` +
          "`subcost report` lists the ids, and --in <target> says where else to look.",
  );
}

function beginsWith(id: string, prefix: string): boolean {
  return id.startsWith(prefix) || randomPartOf(id).startsWith(prefix);
}

async function searchIn(found: Found, prefix: string, options: LoadOptions): Promise<FoundAgent | undefined> {
  const history = await readHistory(found, options, { depth: "advice", wholeClusters: prefix !== "main" });
  const fits = (id: string): boolean => id === prefix || (id !== "main" && prefix !== "main" && beginsWith(id, prefix));
  // A branch can hold a copy of an agent: the session that made its requests comes first. `main` is the latest one's.
  const rankOf = ({ id, endedAt = 0, startedAt = 0, cells }: AgentDigest): number[] => [
    id === "main" ? -endedAt : -sumBy(cells, ({ spend }) => spend.requests),
    -startedAt,
  ];
  const best = new Map<string, FoundAgent>();
  for await (const session of history.digests()) {
    for (const run of session.runs.filter((each) => idsOf(each).some(fits))) {
      const rivals = distinct([best.get(run.id), { found, history, session, run }]);
      best.set(run.id, sortBy(rivals, (each) => rankOf(each.run))[0] as FoundAgent);
    }
  }
  const exact = [...best.values()].find(({ run }) => idsOf(run).includes(prefix));
  if (!exact && best.size > 1) throw ambiguous(prefix, "agents", [...best.keys()].sort());
  return exact ?? [...best.values()][0];
}
