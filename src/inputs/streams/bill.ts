import { distinct, sortBy, sumBy } from "../../base/lists.js";
import { buildHas } from "../../model/builds.js";
import type { Billing, Tokens } from "../../model/facts-schema.js";
import { isSameModel } from "../../model/model-names.js";
import { allTokens, fitsIn, NO_TOKENS, newRequest, promptSize, type Request, without } from "../../model/request.js";
import { UNATTRIBUTED } from "../../model/session.js";
import type { Warning } from "../../model/verdict-schema.js";
import { warning } from "../../model/warning.js";
import { noFacts, type Transcript } from "../../reader/facts.js";
import { usageOf } from "../../reader/line-schema.js";
import { countOf, tokensOf } from "../../reader/usage.js";
import type { ModelUsage, Result } from "./event-schema.js";
import type { PrintedAgent } from "./printed-agent.js";

export interface PrintedRequest {
  request: Request;
  agent: PrintedAgent;
  /** For the main conversation: the model that the turn began on. */
  mainModel?: string;
}

export interface Billed {
  tokens: Tokens;
  webSearches: number;
  costUsd: number;
}

/** By the model that was asked for. */
export type Totals = Map<string, Billed>;

/** One process of Claude Code, as far as its results cover it. */
export interface Run {
  resultIds: number[];
  /** Of its last result, which includes those before it. */
  totals: Totals;
  /** What its totals began with, from earlier runs of the session. */
  carriedOver: Totals;
  /** Its totals may have begun with something, and nothing says what. */
  mayHoldEarlier: boolean;
  replies: PrintedRequest[];
  /** The main conversation's share. */
  mainOutput: number;
  hasEvents: boolean;
  /** Where the last result counts them. */
  subagents?: number;
  time?: number;
  version?: string;
}

const NOTHING: Billed = { tokens: NO_TOKENS, webSearches: 0, costUsd: 0 };

/** Ties replies to the results that cover them. A run can print several results, and a file can hold several runs. */
export class Runs {
  readonly billed: Run[] = [];
  readonly #resultIds = new Set<number>();
  /** Since the last result. */
  #replies: PrintedRequest[] = [];
  #hasBegun = false;

  /** Something was spent that no result covers. */
  get isCutOff(): boolean {
    return this.#replies.length > 0 || (this.#hasBegun && this.#resultIds.size === 0);
  }

  begin(): void {
    this.#hasBegun = true;
  }

  addReply(reply: PrintedRequest): void {
    this.#replies.push(reply);
  }

  addResult(id: number, result: Result, { time, version }: Pick<Run, "time" | "version">): void {
    if (this.#resultIds.has(id)) return;
    this.#resultIds.add(id);
    const main = tokensOf(usageOf(result.usage ?? {}) ?? {}, countOf);
    const totals = totalsOf(result.modelUsage ?? {}, main);
    // A run that crashes prints a result of zeros.
    if (totals.size === 0) return;
    const latest = this.billed.at(-1);
    const run = latest && this.#continues(latest, result, totals) ? latest : this.#newRun(result, totals, version);
    run.resultIds.push(id);
    run.totals = totals;
    run.mainOutput += main.output;
    run.subagents = result.subagent_stats?.spawned;
    run.time = time;
    for (const reply of this.#replies.splice(0)) run.replies.push(reply);
    this.#hasBegun = false;
  }

  #continues(run: Run, { result_index }: Result, totals: Totals): boolean {
    const hasGrown = [...run.totals].every(([model, { tokens }]) =>
      fitsIn(tokens, (totals.get(model) ?? NOTHING).tokens),
    );
    if (result_index !== undefined || !hasGrown) return hasGrown && result_index !== 0;
    // A new process counts from nothing, so its totals have no room for both the last ones and its own replies.
    const finished = this.#replies.filter(
      ({ request, agent }) => agent.id === "main" || agent.hasEnded || request !== agent.facts.requests.at(-1),
    );
    const growth = [...difference(totals, run.totals)];
    const hasRoom = (replies: readonly PrintedRequest[], counts: (model: string) => boolean): boolean =>
      sumBy(growth, ([model, { tokens }]) => (counts(model) ? promptSize(tokens) : 0)) >=
      sumBy(replies, ({ request }) => promptSize(request.tokens));
    const mains = finished.filter(({ mainModel }) => mainModel);
    const isMains = (model: string): boolean =>
      mains.some(({ request, mainModel = "" }) => isSameModel(model, mainModel) || isSameModel(model, request.model));
    const namesMain = [...totals.keys()].some(isMains);
    return this.#hasEvents() && hasRoom(finished, () => true) && (!namesMain || hasRoom(mains, isMains));
  }

  #hasEvents(): boolean {
    return this.#hasBegun || this.#replies.length > 0;
  }

  #newRun(result: Result, totals: Totals, version: string | undefined): Run {
    const { result_index: index, model_usage_since_last_result: recent } = result;
    const hasEvents = this.#hasEvents();
    // Printed alone, a last result says only what the last turn added.
    const knowsStart = recent !== undefined && (hasEvents || index === 0);
    const keepsCounting = index !== undefined && (version === undefined || buildHas(version, "resumeKeepsTotals"));
    const run: Run = {
      resultIds: [],
      totals,
      carriedOver: knowsStart ? difference(totals, totalsOf(recent, NO_TOKENS)) : new Map(),
      mayHoldEarlier: !knowsStart && keepsCounting,
      replies: [],
      mainOutput: 0,
      hasEvents,
      version,
    };
    this.billed.push(run);
    return run;
  }
}

/** Older builds say how long the cache was kept only for the main conversation, whose model is mostly the dearest. */
function totalsOf(usage: ModelUsage, main: Tokens): Totals {
  const dearest = Math.max(...Object.values(usage).map(({ costUSD = 0 }) => costUSD));
  const entries = Object.entries(usage).map(([model, counts]): [string, Billed] => {
    const writes = counts.cacheCreationInputTokens ?? 0;
    const forAnHour =
      counts.cacheCreationEphemeral1hInputTokens ?? (counts.costUSD === dearest ? main.cacheWrite1h : 0);
    const cacheWrite1h = Math.min(writes, forAnHour);
    const tokens = {
      input: counts.inputTokens ?? 0,
      cacheWrite5m: writes - cacheWrite1h,
      cacheWrite1h,
      cacheRead: counts.cacheReadInputTokens ?? 0,
      output: counts.outputTokens ?? 0,
    };
    return [model, { tokens, webSearches: counts.webSearchRequests ?? 0, costUsd: counts.costUSD ?? 0 }];
  });
  return new Map(entries.filter(([, { tokens }]) => allTokens(tokens) > 0));
}

/** Without the models of which nothing is left. */
export function difference(whole: Totals, part: Totals): Totals {
  const entries = [...whole].map(([model, billed]): [string, Billed] => {
    const less = part.get(model) ?? NOTHING;
    const tokens = without(billed.tokens, less.tokens);
    return [
      model,
      { tokens, webSearches: billed.webSearches - less.webSearches, costUsd: billed.costUsd - less.costUsd },
    ];
  });
  return new Map(entries.filter(([, { tokens }]) => allTokens(tokens) > 0));
}

/** One model's part of a result, as replies are taken off it. */
interface Account {
  model: string;
  left: Tokens;
  webSearches: number;
  replies: PrintedRequest[];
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

const isMains = ({ agent }: PrintedRequest): boolean => agent.id === "main";

/** The model that was asked for, where another may have answered. An agent that changed its model asked for the new one. */
function askedFor({ request, agent, mainModel }: PrintedRequest): string | undefined {
  const asked = mainModel ?? (request.model === agent.facts.requests[0]?.model ? agent.askedModel : undefined);
  return asked && !isSameModel(asked, request.model) ? asked : undefined;
}

function book(reply: PrintedRequest, accounts: readonly Account[]): void {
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
    const printed = requests.filter(({ isStandIn }) => !isStandIn);
    remainder.billing = billingOf(printed, account.webSearches);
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
