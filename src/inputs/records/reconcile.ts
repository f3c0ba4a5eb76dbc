import { entryOf, flatMap, groupBy, sortBy } from "../../base/lists.js";
import type { Recorded } from "../../model/facts-schema.js";
import { cacheWrites, hasEstimatedPrompt, promptSize, type Request } from "../../model/request.js";
import { warning } from "../../model/warning.js";
import { lastTimeOf, type SessionPart, type Transcript } from "../../reader/facts.js";
import { groupByAgent } from "../../reader/join/transcripts.js";
import type { Meta } from "../../reader/read-logs.js";

const isRecord = ({ facts }: Transcript): boolean => facts.recorded !== undefined;

/** Folds what the plugin's module recorded into the logs, so that each request counts once, with its final counts. */
export function withRecordedOnce(parts: readonly SessionPart[]): readonly SessionPart[] {
  if (!parts.some(({ transcripts }) => transcripts.some(isRecord))) return parts;
  const copies = parts.map((part) => ({
    ...part,
    transcripts: part.transcripts
      .filter((each) => !isRecord(each))
      .map((each) => ({ ...each, facts: { ...each.facts } })),
  }));
  // An agent's logs, under its session's id and under any other that it went on in.
  const logsByKey = new Map<string, Transcript[]>();
  for (const { id, transcripts } of copies) {
    for (const logs of groupByAgent(transcripts.filter(({ facts }) => !facts.isPrinted)).values()) {
      for (const { sessionId, agentId } of logs) {
        for (const session of [id, sessionId]) logsByKey.set(`${session} ${agentId}`, logs);
      }
    }
  }
  const records = flatMap(parts.entries(), ([index, { transcripts }]) =>
    transcripts.filter(isRecord).map((record) => ({ record, home: copies[index] })),
  );
  for (const { record, home } of sortBy(records, ({ record }) => [record.facts.startedAt ?? 0])) {
    const logs = entryOf(logsByKey, `${record.sessionId} ${record.agentId}`, () => []);
    if (logs.length > 0) fold(record, logs);
    else {
      logs.push(inPlaceOfLog(record));
      home?.transcripts.push(...logs);
    }
  }
  for (const { transcripts } of copies) {
    const unsure = transcripts.find(({ facts }) => facts.hasNoLog && facts.recorded?.lacksLifetimes);
    if (unsure) unsure.warnings = [...unsure.warnings, warning("unknown-lifetimes", unsure.path, unsure.facts.version)];
  }
  return copies;
}

/** Changes the logs, which are copies. */
function fold(record: Transcript, logs: readonly Transcript[]): void {
  const requests = flatMap(logs, ({ facts }) => facts.requests);
  const logged = sortBy(requests, ({ time = 0 }) => [time]);
  const { settled, unlogged } = reconcile(logged, record.facts.requests);
  for (const { facts } of logs) facts.requests = facts.requests.map((request) => settled.get(request) ?? request);

  const last = sortBy(logs, (each) => [lastTimeOf(each)]).at(-1) as Transcript;
  const { facts } = last;
  const { recorded, notices = [], limitReadings = [] } = record.facts;
  if (unlogged.length > 0) facts.requests = sortBy([...facts.requests, ...unlogged], ({ time = 0 }) => [time]);
  // An agent that is resumed under another session's id has a second record.
  const earlier = facts.recorded ?? recorded;
  const changedAt = !earlier?.movedTo === !recorded?.movedTo ? recorded?.moveChangedAt : record.facts.startedAt;
  facts.recorded = { ...earlier, moveChangedAt: earlier?.moveChangedAt ?? changedAt };
  facts.limitReadings = [...(facts.limitReadings ?? []), ...limitReadings];
  facts.notices = [...(facts.notices ?? []), ...notices];
  if (wasKilled(record, last)) facts.cutShortBy = "hook";
  last.meta ??= metaOf(recorded);
  // The log has the spend, so a torn record lowers nothing, and is not worth a word once it is only a saved copy.
  if (!record.isSaved)
    last.warnings = [...last.warnings, ...record.warnings.map(({ file }) => warning("torn-record", file))];
}

/** Claude Code takes the guard's last word for the agent's own, and says "completed". */
function wasKilled({ facts }: Transcript, log: Transcript): boolean {
  const [ending] = facts.notices ?? [];
  return ending?.outcome === "killed" && (ending.time ?? 0) >= lastTimeOf(log);
}

function inPlaceOfLog(record: Transcript): Transcript {
  const { facts } = record;
  const { recorded } = facts;
  return {
    ...record,
    facts: {
      ...facts,
      skill: recorded?.skill,
      isFork: recorded?.launch?.isFork,
      hasNoLog: true,
      cutShortBy: wasKilled(record, record) ? "hook" : undefined,
    },
    meta: metaOf(recorded),
    workflowRunId: recorded?.launch?.workflowRunId,
  };
}

function metaOf({ type, parentId, launch }: Recorded = {}): Meta | undefined {
  const toolUseId = launch?.workflowRunId ? undefined : launch?.callId;
  if (!type && !parentId) return undefined;
  return {
    agentType: type,
    description: launch?.description,
    toolUseId,
    parentAgentId: parentId,
    isFork: launch?.isFork,
  };
}

/** Both times come from one clock, a moment apart. */
const SLACK_MS = 2000;

export interface Reconciled {
  /** Each logged request that the record has too, with the best that the two know. */
  settled: Map<Request, Request>;
  /** The recorded requests that no log has. */
  unlogged: Request[];
}

/** A log knows the prompt from a reply's first line on, and the record need not know how long a write lasts. */
function promptKeyOf({ tokens }: Request): string {
  return `${tokens.input} ${cacheWrites(tokens)} ${tokens.cacheRead}`;
}

function isDuring({ time }: Request, { time: start = 0, endTime = start }: Request, slack: number): boolean {
  return time === undefined || (time >= start - slack && time <= endTime + slack);
}

/**
 * Pairs one agent's recorded requests with its logged ones, both in order of time. The record has no message ids, so
 * two are one when they share their prompt's counts and their moment. A proxy's log can have other counts, or none:
 * as an agent asks one thing at a time, the moment alone then decides.
 */
export function reconcile(logged: readonly Request[], recorded: readonly Request[]): Reconciled {
  const settled = new Map<Request, Request>();
  const pairOff = (candidates: readonly Request[], seen: readonly Request[], slack: number): Request[] => {
    let at = 0;
    return seen.filter((request) => {
      const start = (request.time ?? 0) - slack;
      while ((candidates[at]?.time ?? start) < start) at++;
      const twin = candidates[at];
      if (!twin || !isDuring(twin, request, slack)) return true;
      settled.set(twin, settledBy(twin, request));
      at++;
      return false;
    });
  };
  const byPrompt = groupBy(logged, promptKeyOf);
  const unpaired = new Set<Request>();
  for (const [key, alike] of groupBy(recorded, promptKeyOf)) {
    for (const request of pairOff(byPrompt.get(key) ?? [], alike, SLACK_MS)) unpaired.add(request);
  }
  const rest = recorded.filter((request) => unpaired.has(request));
  const stillUnpaired = logged.filter((request) => !settled.has(request));
  return {
    settled,
    unlogged: pairOff(stillUnpaired, rest, 0),
  };
}

function settledBy(logged: Request, recorded: Request): Request {
  const settled = { ...logged, requestedModel: recorded.requestedModel ?? logged.requestedModel };
  settled.finishedAt = recorded.endTime;
  if (!recorded.final || (logged.final && !logged.lacksUsage)) return settled;
  const knowsPrompt = !hasEstimatedPrompt(logged) && promptSize(logged.tokens) === promptSize(recorded.tokens);
  settled.tokens = knowsPrompt ? { ...logged.tokens, output: recorded.tokens.output } : recorded.tokens;
  settled.final = true;
  settled.lacksUsage = undefined;
  return settled;
}
