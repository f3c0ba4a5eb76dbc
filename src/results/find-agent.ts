import { SubcostError } from "../base/errors.js";
import { distinct, sortBy } from "../base/lists.js";
import { filesOfProject } from "../logs/find/projects.js";
import type { Found } from "../logs/find/targets.js";
import { ambiguous, findAll, findLatest, findTargets } from "../logs/find/targets.js";
import { idsOf } from "../model/session.js";
import type { Run, SessionRecord } from "../verdict/session-record.js";
import type { Loaded, LoadOptions } from "./load.js";
import { indexOf } from "./load.js";
import { load } from "./scope.js";

export interface AgentSearch extends LoadOptions {
  /** The target to look in. */
  in?: string;
}

export interface FoundAgent {
  loaded: Loaded;
  session: SessionRecord;
  run: Run;
}

/** Finds an agent by the start of its id: in a target, or else in this project's sessions and then in all. */
export async function findAgent(typed: string, options: AgentSearch): Promise<FoundAgent> {
  const prefix = typed.replace(/^agent-|\.jsonl(\.gz)?$/g, "");
  const index = indexOf(options);
  const scopes: (() => Found | Promise<Found>)[] =
    options.in !== undefined
      ? [() => findTargets(distinct([options.in]), index)]
      : prefix === "main"
        ? [() => findLatest(index)]
        : [() => ({ index, files: filesOfProject(index) }), () => findAll(index)];
  for (const scope of scopes) {
    const found = await scope();
    // Names spare reading the rest, unless the agent's file has another name, or only its saved copy is left.
    const named = found.files.filter(({ agentName }) => agentName?.startsWith(prefix));
    const narrow = { index: indexOf(options), files: named };
    const agent =
      (named.length > 0 ? await searchIn(narrow, prefix, options) : undefined) ??
      (await searchIn(found, prefix, options));
    if (agent) return agent;
  }
  throw new SubcostError(
    prefix === "main"
      ? "The main transcript of that session is gone; only its agents remain."
      : `No agent in ${options.in ?? index.search.projectsFolder} has an id that starts with "${prefix}".\n` +
          "`subcost report` lists the ids, and --in <target> says where else to look.",
  );
}

async function searchIn(found: Found, prefix: string, options: LoadOptions): Promise<FoundAgent | undefined> {
  const loaded = await load(found, options);
  const fits = (id: string): boolean => id === prefix || (id !== "main" && prefix !== "main" && id.startsWith(prefix));
  // A branch can hold a copy of an agent: the session that made its requests comes first. `main` is the latest one's.
  const rankOf = ({ log }: Run): number[] => [
    log.id === "main" ? -(log.endedAt ?? 0) : -log.requests.length,
    -(log.startedAt ?? 0),
  ];
  const best = new Map<string, FoundAgent>();
  for (const session of loaded.sessions) {
    for (const run of session.runs.filter((each) => idsOf(each.log).some(fits))) {
      const rivals = distinct([best.get(run.log.id), { loaded, session, run }]);
      best.set(run.log.id, sortBy(rivals, (each) => rankOf(each.run))[0] as FoundAgent);
    }
  }
  const exact = [...best.values()].find(({ run }) => idsOf(run.log).includes(prefix));
  if (!exact && best.size > 1) throw ambiguous(prefix, "agents", [...best.keys()].sort());
  return exact ?? [...best.values()][0];
}
