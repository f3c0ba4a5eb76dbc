import { basename } from "node:path";
import { flatMap, groupBy, sortBy } from "../../base/lists.js";
import { findOwners } from "./ownership.js";
import { CALL_LAG_MS, LONGEST_WAIT_MS, mayContinue, nameOfCall, namesOfAgent } from "./ties.js";
import type { SessionPart, Transcript } from "./transcript.js";

/** How far back a continuation looks, which keeps many copies of one agent from costing their square. */
const NEAREST = 16;

interface Launch {
  name: string;
  time: number;
  caller: Transcript;
  folder: string;
}

/** A branch repeats its origin's calls, so only those of a transcript's own requests count. */
function launchesIn(parts: readonly SessionPart[]): Map<string, Launch[]> {
  const { ownRequests } = findOwners(parts);
  const launches: Launch[] = [];
  for (const { transcripts, folder } of parts) {
    for (const caller of transcripts) {
      for (const { calls = [], time = 0 } of ownRequests(caller)) {
        for (const name of flatMap(calls, (call) => [call.id, nameOfCall(call)])) {
          launches.push({ name, time: time - CALL_LAG_MS, caller, folder: basename(folder) });
        }
      }
    }
  }
  return groupBy(launches, ({ name }) => name);
}

/** The latest call before it began, since a workflow's run can be resumed by another session. */
function callerOf(agent: Transcript, part: SessionPart, launches: Map<string, Launch[]>): Transcript | undefined {
  const { startedAt = 0 } = agent.facts;
  const fitting = flatMap(namesOfAgent(agent), (name) => launches.get(name) ?? []).filter(
    ({ time, caller }) => caller.agentId !== agent.agentId && time < startedAt && time >= startedAt - LONGEST_WAIT_MS,
  );
  return sortBy(fitting, ({ folder, time }) => [Number(folder === basename(part.folder)), time]).at(-1)?.caller;
}

/** Short ids recur by chance, so a shared id alone is not enough. */
function continues(later: Transcript, earlier: Transcript): boolean {
  const beganLater = (later.facts.startedAt ?? 0) > (earlier.facts.startedAt ?? Number.POSITIVE_INFINITY);
  const fits = later.facts.opensMidway === true || earlier.meta !== undefined;
  return mayContinue(later) && earlier.sessionId !== later.sessionId && beganLater && fits;
}

/** A branch takes along copies of its origin's agents, and can resume them as its own. */
function isCopyOf(agent: Transcript, other: Transcript): boolean {
  return other.sessionId !== agent.sessionId && other.facts.startedAt === agent.facts.startedAt;
}

/** The session of each transcript: the one that holds its call, or else its earlier lines, wherever its file lies. */
export function homesOf(parts: readonly SessionPart[]): Map<Transcript, string> {
  const placed = flatMap(parts, (part) => part.transcripts.map((transcript) => ({ transcript, part })));
  const homes = new Map(placed.map(({ transcript, part }) => [transcript, part.id]));
  if (parts.every(({ id }) => id === parts[0]?.id)) return homes;

  const launches = launchesIn(parts);
  // A caller begins before its agents, and so has found its own home by then.
  const inOrder = sortBy(placed, ({ transcript }) => [transcript.facts.startedAt ?? 0, transcript.path]);
  const byAgent = groupBy(homes.keys(), ({ agentId }) => agentId);
  const earlierOnes = new Map<string, Transcript[]>();
  for (const { transcript, part } of inOrder) {
    const { agentId } = transcript;
    if (agentId === "main") continue;
    const earlier = earlierOnes.get(agentId) ?? [];
    earlierOnes.set(agentId, [...earlier.slice(1 - NEAREST), transcript]);
    const leader = earlier.findLast((each) => continues(transcript, each)) ?? callerOf(transcript, part, launches);
    const home = leader && homes.get(leader);
    if (home === undefined || home === part.id) continue;
    const isCopy = byAgent.get(agentId)?.some((other) => other.sessionId === home && isCopyOf(transcript, other));
    if (!isCopy) homes.set(transcript, home);
  }
  return homes;
}
