import { flatMap, groupBy, sortBy, sumBy } from "../../base/lists.js";
import type { Bill } from "../../model/facts-schema.js";
import type { Request } from "../../model/request.js";
import { allTokens, fitsIn, NO_TOKENS, promptSize, sizeKey, without, withTokens } from "../../model/request.js";
import type { Warning } from "../../model/verdict-schema.js";
import { isCutOff, warning } from "../../model/warning.js";
import type { FileFacts, SessionPart, Transcript } from "../../reader/facts.js";

/** Leaves of what headless runs printed only what no log, and no other output, holds as well. */
export function withPrintedOnce(part: SessionPart): SessionPart {
  const printed = part.transcripts.filter(({ facts }) => facts.isPrinted);
  if (printed.length === 0) return part;
  const logs = part.transcripts.filter(({ facts }) => !facts.isPrinted);
  const agents = printed.filter(({ facts }) => !facts.bill);
  const isLogged = loggedIn(logs);
  const overlaps = agents.some((agent) => agent.facts.requests.some((request) => isLogged(request, agent)));
  const hasLogs = logs.some(({ facts }) => facts.requests.length > 0);
  // A remainder is what its own events lack, which a log of the same run has.
  const bills = printed.filter(
    ({ facts: { bill } }) => bill && !overlaps && !(hasLogs && (bill.lacksEvents || bill.mayHoldEarlier)),
  );
  const loggedIds = new Set(logs.map(({ agentId }) => agentId));
  const unlogged = flatMap(agents, (agent) => {
    const requests = agent.facts.requests.filter((request) => !isLogged(request, agent));
    const wasHeld = requests.length < agent.facts.requests.length;
    if (wasHeld ? requests.every(({ isStandIn }) => isStandIn) : requests.length === 0 && loggedIds.has(agent.agentId))
      return [];
    return [withFacts(agent, { requests })];
  });
  // Only a stream has these.
  const limitReadings = flatMap(part.transcripts, ({ facts }) => facts.limitReadings ?? []);
  const transcripts = [...logs, ...withSkillsBill([...unlogged, ...withoutEarlierRuns(oneOfEachRun(bills))])];
  const isCut = (warning: Warning): boolean => isCutOff({ warnings: [warning] });
  const cuts =
    hasLogs && showsEveryEnding(logs, agents) ? [] : flatMap(printed, ({ warnings }) => warnings.filter(isCut));
  return {
    ...part,
    transcripts: transcripts.map((each, index) => {
      const warnings = each.warnings.filter((warning) => !isCut(warning));
      return index === 0
        ? { ...withFacts(each, { limitReadings }), warnings: [...warnings, ...cuts] }
        : { ...each, warnings };
    }),
  };
}

/** Where a run was stopped along with its output, its logs are cut off too. */
function showsEveryEnding(logs: readonly Transcript[], printed: readonly Transcript[]): boolean {
  const ended = new Set(flatMap(logs, ({ facts }) => facts.notices ?? []).map(({ id }) => id));
  const requests = flatMap([...logs, ...printed], ({ facts }) => facts.requests);
  const allCalls = flatMap(requests, (request) => request.calls ?? []);
  const calls = groupBy(allCalls, ({ id }) => id);
  return [...calls.values()].every((copies) =>
    copies.some(({ launched, noticeId }) => (noticeId ? ended.has(noticeId) : launched !== undefined)),
  );
}

/** In a run that is only a forked skill, the result's tokens on that agent's model are its own. */
function withSkillsBill(transcripts: Transcript[]): Transcript[] {
  const [agent, bill, ...others] = transcripts.filter(({ facts }) => facts.requests.length > 0);
  const [standIn, ...replies] = agent?.facts.requests ?? [];
  if (!agent || !bill?.facts.bill || agent.meta?.toolUseId || !standIn?.isStandIn || replies.length + others.length > 0)
    return transcripts;
  const byOwner = groupBy(bill.facts.requests, ({ model }) => model === standIn.model);
  return transcripts.map((each) => {
    if (each === bill) return withFacts(bill, { requests: byOwner.get(false) ?? [] });
    return each === agent
      ? { ...withFacts(agent, { requests: [standIn, ...(byOwner.get(true) ?? [])] }), warnings: [] }
      : each;
  });
}

function withFacts(transcript: Transcript, facts: Partial<FileFacts>): Transcript {
  return { ...transcript, facts: { ...transcript.facts, ...facts } };
}

function loggedIn(logs: readonly Transcript[]): (request: Request, agent: Transcript) => boolean {
  const keys = new Set<string>();
  for (const { agentId, facts } of logs) {
    for (const request of facts.requests) {
      // A proxy can open a reply with a guess at its prompt, and a gateway can give all replies one id.
      keys.add(sizeKey(request)).add(request.lineIds?.[0] ?? request.messageId);
      keys.add(`${agentId} ${promptSize(request.tokens)}`).add(`${agentId} 0`);
      // The plugin's record has no message ids.
      if (facts.recorded) keys.add(`recorded ${agentId} ${promptSize(request.tokens)}`);
    }
  }
  return (request, { agentId }) =>
    request.isStandIn
      ? keys.has(`${agentId} ${promptSize(request.tokens)}`)
      : [
          sizeKey(request),
          request.messageId,
          request.lineIds?.[0] ?? "",
          `recorded ${agentId} ${promptSize(request.tokens)}`,
        ].some((key) => keys.has(key));
}

/** Of several outputs of one run: one with its events, and then the one that goes furthest. */
function oneOfEachRun(bills: readonly Transcript[]): Transcript[] {
  const seen = new Set<number>();
  const rank = ({ facts: { bill }, path }: Transcript): (number | string)[] => [
    Number(!!bill?.lacksEvents),
    -(bill?.resultIds.length ?? 0),
    path,
  ];
  return sortBy(bills, rank).filter(({ facts }) => {
    const ids = facts.bill?.resultIds ?? [];
    const isNew = !ids.some((id) => seen.has(id));
    for (const id of ids) seen.add(id);
    return isNew;
  });
}

/** Where a result goes on from an earlier run's totals, those are counted with that run. */
function withoutEarlierRuns(bills: readonly Transcript[]): Transcript[] {
  const sizeOf = ({ facts }: Transcript): number => sumBy(facts.bill?.totals ?? [], ({ tokens }) => allTokens(tokens));
  const inOrder = sortBy(bills, (each) => [sizeOf(each)]);
  return inOrder.map((own, index) => {
    if (!own.facts.bill?.mayHoldEarlier) {
      return index === 0 ? own : { ...own, warnings: own.warnings.filter(({ kind }) => kind !== "resumed-run") };
    }
    const left = groupBy(own.facts.requests, (request) => request.requestedModel);
    const isIncluded = ({ totals }: Bill): boolean =>
      totals.every(({ model, tokens }) => fitsIn(tokens, left.get(model)?.[0].tokens ?? NO_TOKENS));
    const earlier = inOrder.slice(0, index).findLast(({ facts }) => facts.bill && isIncluded(facts.bill))?.facts.bill;
    if (!earlier) return { ...own, warnings: [...own.warnings, warning("may-hold-earlier", own.path)] };
    const requests = own.facts.requests.map((request) => {
      const carried = earlier.totals.find(({ model }) => model === request.requestedModel)?.tokens ?? NO_TOKENS;
      return withTokens(request, without(request.tokens, carried));
    });
    const holdsSomething = ({ tokens, remainder }: Request): boolean => allTokens(tokens) > 0 || !!remainder?.settles;
    return withFacts(own, { requests: requests.filter(holdsSomething), clientTotal: undefined });
  });
}
