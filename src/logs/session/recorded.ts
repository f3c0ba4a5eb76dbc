import { entryOf, flatMap, sortBy } from "../../base/lists.js";
import { warning } from "../../base/warning.js";
import type { Recorded } from "../../model/facts-schema.js";
import type { Meta } from "../parse/side-files.js";
import { reconcile } from "../record/reconcile.js";
import { groupByAgent } from "./join.js";
import type { SessionPart, Transcript } from "./transcript.js";
import { lastTimeOf } from "./transcript.js";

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
  const logged = sortBy(
    flatMap(logs, ({ facts }) => facts.requests),
    ({ time = 0 }) => [time],
  );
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
