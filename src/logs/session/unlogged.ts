import { flatMap, isPresent, sortBy } from "../../base/lists.js";
import type { UnloggedFact } from "../../model/facts-schema.js";
import type { Request } from "../../model/request.js";
import type { Unlogged } from "../../model/session.js";
import type { Joined } from "./join.js";
import type { Ownership } from "./ownership.js";
import type { Transcript } from "./transcript.js";

/** A compaction's own transcript ends just before its boundary is written. */
const LONGEST_DELAY_MS = 5 * 60_000;

/** Each agent's billed work that no usage in the session accounts for. */
export function unloggedByAgent(agents: readonly Joined[], ownership: Ownership): Map<Joined, Unlogged[]> {
  const ownOf = (file: Transcript): Unlogged[] =>
    (file.facts.unlogged ?? [])
      .filter((fact) => ownership.isOwnEvent(fact) && !isInIterations(fact, file))
      .map((fact) => entryFor(fact, file));
  const found = new Map(agents.map((agent) => [agent, flatMap(agent.transcripts, ownOf)]));
  const compactors = agents.filter(({ helperType }) => helperType === "compaction");
  if (compactors.length === 0) return found;

  const compactions = new Set(
    flatMap(found.values(), (entries) => entries.filter(({ kind }) => kind === "compaction")),
  );
  for (const { requests } of compactors) {
    const endedAt = requests.at(-1)?.endTime ?? requests.at(-1)?.time;
    if (!isPresent(endedAt)) continue;
    const distance = ({ time }: Unlogged): number => Math.abs((time ?? 0) - endedAt);
    const near = [...compactions].filter((each) => distance(each) <= LONGEST_DELAY_MS);
    const [logged] = sortBy(near, (each) => [distance(each)]);
    if (logged) compactions.delete(logged);
  }
  const isUnlogged = (entry: Unlogged): boolean => entry.kind !== "compaction" || compactions.has(entry);
  return new Map([...found].map(([agent, entries]) => [agent, entries.filter(isUnlogged)]));
}

function isInIterations({ kind, requestsBefore }: UnloggedFact, { facts }: Transcript): boolean {
  const compacts = (request: Request | undefined): boolean =>
    request?.billing?.iterations?.some(({ type }) => type === "compaction") ?? false;
  return (
    kind === "compaction" && (compacts(facts.requests[requestsBefore - 1]) || compacts(facts.requests[requestsBefore]))
  );
}

function entryFor(fact: UnloggedFact, { facts }: Transcript): Unlogged {
  const { kind, time, count, promptTokens, summaryChars, requestsBefore } = fact;
  return { kind, time, count, promptTokens, summaryChars, request: facts.requests[Math.max(0, requestsBefore - 1)] };
}
