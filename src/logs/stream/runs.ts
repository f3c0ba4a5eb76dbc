import { sumBy } from "../../base/lists.js";
import { buildHas } from "../../model/builds.js";
import type { Tokens } from "../../model/facts-schema.js";
import { isSameModel } from "../../model/model-names.js";
import type { Request } from "../../model/request.js";
import { allTokens, fitsIn, NO_TOKENS, promptSize, without } from "../../model/tokens.js";
import { usageOf } from "../parse/line-schema.js";
import { countOf, tokensOf } from "../parse/usage.js";
import type { ModelUsage, Result } from "./event-schema.js";
import type { PrintedAgent } from "./printed-agent.js";

export interface Reply {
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
  replies: Reply[];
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
  #replies: Reply[] = [];
  #hasBegun = false;

  /** Something was spent that no result covers. */
  get isCutOff(): boolean {
    return this.#replies.length > 0 || (this.#hasBegun && this.#resultIds.size === 0);
  }

  begin(): void {
    this.#hasBegun = true;
  }

  addReply(reply: Reply): void {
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
    const hasRoom = (replies: readonly Reply[], counts: (model: string) => boolean): boolean =>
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
