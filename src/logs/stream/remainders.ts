import { distinct, sortBy, sumBy } from "../../base/lists.js";
import { warning } from "../../base/warning.js";
import type { Warning } from "../../base/warning-schema.js";
import type { Billing, Tokens } from "../../model/facts-schema.js";
import { isSameModel } from "../../model/model-names.js";
import type { Request } from "../../model/request.js";
import { newRequest } from "../../model/request.js";
import { UNATTRIBUTED } from "../../model/session.js";
import { allTokens, fitsIn, NO_TOKENS, promptSize, without } from "../../model/tokens.js";
import { noFacts } from "../parse/facts.js";
import type { Transcript } from "../session/transcript.js";
import type { Reply, Run } from "./runs.js";
import { difference } from "./runs.js";

/** One model's part of a result, as replies are taken off it. */
interface Account {
  model: string;
  left: Tokens;
  webSearches: number;
  replies: Reply[];
  /** The result holds less than its replies do, so it vouches for none of them. */
  isShort?: boolean;
}

/** What a run's result holds beyond its replies, as the transcript of no agent. */
export function billOf(run: Run, sessionId: string, path: string): Transcript {
  const own = difference(run.totals, run.carriedOver);
  const accounts = [...own].map(
    ([model, { tokens, webSearches }]): Account => ({ model, left: tokens, webSearches, replies: [] }),
  );
  // Those whose account is sure come first, so that what is left shows where the others belong.
  const inOrder = sortBy(run.replies, (reply) => [reply.request.isStandIn ? 2 : askedFor(reply) ? 1 : 0]);
  for (const reply of inOrder) book(reply, accounts);

  const facts = noFacts();
  facts.requests = remaindersOf(accounts, run);
  facts.sessionIds = [sessionId];
  facts.agentIds = [UNATTRIBUTED];
  facts.startedAt = run.time;
  facts.version = run.version;
  facts.isPrinted = true;
  facts.clientTotal = {
    costUsd: Math.max(
      0,
      sumBy(own.values(), ({ costUsd }) => costUsd),
    ),
    promptTokens: sumBy(own.values(), ({ tokens }) => promptSize(tokens)),
    isStale: false,
  };
  // An earlier run would have left prompts of the main conversation over.
  const hasRoomForEarlier =
    !run.hasEvents ||
    accounts.some(({ left, replies }) => promptSize(left) > 0 && (replies.length === 0 || replies.some(isMains)));
  facts.bill = {
    resultIds: run.resultIds,
    totals: [...run.totals].map(([model, { tokens }]) => ({ model, tokens })),
    mayHoldEarlier: (run.mayHoldEarlier && hasRoomForEarlier) || undefined,
    lacksEvents: !run.hasEvents || undefined,
  };
  return { path, sessionId, agentId: UNATTRIBUTED, facts, warnings: warningsAbout(run, path) };
}

function warningsAbout({ hasEvents, subagents, carriedOver }: Run, path: string): Warning[] {
  return [
    ...(hasEvents ? [] : [warning("only-result", path, subagents === undefined ? "uncounted" : null, subagents ?? 0)]),
    ...(carriedOver.size > 0 ? [warning("resumed-run", path)] : []),
  ];
}

const isMains = ({ agent }: Reply): boolean => agent.id === "main";

/** The model that was asked for, where another may have answered. An agent that changed its model asked for the new one. */
function askedFor({ request, agent, mainModel }: Reply): string | undefined {
  const asked = mainModel ?? (request.model === agent.facts.requests[0]?.model ? agent.askedModel : undefined);
  return asked && !isSameModel(asked, request.model) ? asked : undefined;
}

function book(reply: Reply, accounts: readonly Account[]): void {
  const { request } = reply;
  const named = (model: string | undefined): Account[] =>
    accounts.filter((each) => model && isSameModel(each.model, model));
  const hasRoom = ({ left }: Account): boolean => fitsIn({ ...request.tokens, output: 0 }, left);
  const likely = [...named(askedFor(reply)), ...named(request.model)];
  let account = likely.find(hasRoom);
  if (!account && request.isStandIn) {
    // Its model was a guess. Only an exact fit proves another, and else its tokens stay unattributed.
    account = accounts.find((each) => hasRoom(each) && promptSize(each.left) === promptSize(request.tokens));
    if (account) request.model = account.model;
    else request.tokens = NO_TOKENS;
  }
  account ??= accounts.find(hasRoom) ?? likely[0] ?? accounts[0];
  if (!account) return;
  account.replies.push(reply);
  account.webSearches -= request.billing?.webSearches ?? 0;
  const lacking = takeOff(request.tokens, [account, ...accounts]);
  if (allTokens(lacking) > 0) account.isShort = true;
  for (const { type, model, tokens } of request.billing?.iterations ?? []) {
    if (type === "advisor_message") takeOff(tokens, named(model));
  }
}

/** What the first account lacks comes off the next, so that the sum stays the result's. Returns what all lack. */
function takeOff(tokens: Tokens, accounts: readonly Account[]): Tokens {
  let owed = tokens;
  for (const account of accounts) {
    if (allTokens(owed) === 0) break;
    const before = account.left;
    account.left = without(before, owed);
    owed = without(owed, before);
  }
  return owed;
}

function remaindersOf(accounts: readonly Account[], run: Run): Request[] {
  const printedByMain = sumBy(run.replies.filter(isMains), ({ request }) => request.tokens.output);
  const mainAccounts = accounts.filter(({ replies }) => replies.some(isMains));
  const [mains] = sortBy(run.hasEvents ? mainAccounts : [], ({ left }) => [-left.output]);
  return accounts.flatMap((account) => {
    const requests = account.replies.map(({ request }) => request);
    const settles = account.isShort ? 0 : requests.filter(({ final }) => !final).length;
    if (allTokens(account.left) + settles === 0 && account.webSearches <= 0) return [];
    // The rest of a reply costs what its start did, on the model that answered.
    const model = sharedBy(requests, (request) => request.model) ?? account.model;
    const remainder = newRequest(`result:${run.resultIds[0]}:${account.model}`, model, account.left, true);
    const mainOutput = account === mains ? Math.max(0, run.mainOutput - printedByMain) : 0;
    remainder.remainder = { settles, mainOutput: Math.min(mainOutput, account.left.output) };
    remainder.requestedModel = account.model;
    remainder.time = run.time;
    remainder.version = run.version;
    remainder.billing = billingOf(
      requests.filter(({ isStandIn }) => !isStandIn),
      account.webSearches,
    );
    return [remainder];
  });
}

function billingOf(requests: readonly Request[], webSearches: number): Billing | undefined {
  const speed = sharedBy(requests, ({ billing }) => billing?.speed);
  const geo = sharedBy(requests, ({ billing }) => billing?.geo);
  const tier = sharedBy(requests, ({ billing }) => billing?.tier);
  return speed || geo || tier || webSearches > 0
    ? { speed, geo, tier, webSearches: Math.max(0, webSearches) }
    : undefined;
}

function sharedBy(requests: readonly Request[], termOf: (request: Request) => string | undefined): string | undefined {
  const terms = distinct(requests.map((request) => termOf(request) ?? ""));
  return (terms.length === 1 && terms[0]) || undefined;
}
