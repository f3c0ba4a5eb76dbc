import { sumBy } from "../../base/lists.js";
import type { Request } from "../../model/request.js";
import type { AgentLog } from "../../model/session.js";
import type { PriceList } from "../../spend/price-list.js";
import { lifetimeOf } from "../../spend/prompt-cache.js";
import { tokenRatio } from "../../spend/reprice.js";
import type { Run } from "../../verdict/session-record.js";
import { currentDefinitionOf } from "./fixes.js";

/** What the advice of earlier kinds came to, once every session is in. */
export interface Choices {
  smallestSaving: number;
  /** The lifetime keys of the runs that are advised the other cache lifetime. */
  otherLifetime: Set<string>;
  /** By type: the share of its tools, and of its instructions, that advice takes out of its first prompt. */
  startupCut: Map<string, Record<LoadKind, number>>;
}

/** An amount that depends on advice about the cache lifetime, which is only decided at the end. */
export class Amount {
  readonly #byKey = new Map<string, [asRun: number, otherwise: number]>();

  add(lifetimeKey: string, asRun: number, otherwise = asRun): void {
    const [a, b] = this.#byKey.get(lifetimeKey) ?? [0, 0];
    this.#byKey.set(lifetimeKey, [a + asRun, b + otherwise]);
  }

  under({ otherLifetime }: Choices): number {
    return sumBy(this.#byKey, ([key, [asRun, otherwise]]) => (otherLifetime.has(key) ? otherwise : asRun));
  }
}

/** One session's requests as they would have been with the advice so far taken. */
export class Plan {
  readonly prices: PriceList;
  readonly onOtherModel = new Map<AgentLog, readonly Request[]>();
  readonly underOtherLifetime = new Map<AgentLog, readonly Request[]>();
  /** What shorter answers would save the main conversation, which earlier compaction would save too. */
  handBackSavingOfMain = 0;

  constructor(prices: PriceList) {
    this.prices = prices;
  }

  requestsOf(agent: AgentLog): readonly Request[] {
    return this.onOtherModel.get(agent) ?? agent.requests;
  }

  /** A measure of an agent's requests under the cache lifetime that it had, and under the other. */
  bothWays(agent: AgentLog, measure: (requests: readonly Request[]) => number): [number, number] {
    const asRun = measure(this.requestsOf(agent));
    const other = this.underOtherLifetime.get(agent);
    return [asRun, other ? measure(other) : asRun];
  }

  /** How many tokens a logged one is, on the model that the plan has given the agent. */
  tokenRatioOf(agent: AgentLog): number {
    return tokenRatio(agent.requests[0]?.model ?? "", this.requestsOf(agent)[0]?.model ?? "", this.prices);
  }
}

/** One name can mean different definitions in different projects. */
export function typeKeyOf(run: Run): string {
  return `${currentDefinitionOf(run)?.place.file}\n${run.log.type}`;
}

export function lifetimeKeyOf(run: Run): string {
  return `${lifetimeOf(run.log.requests)}\n${typeKeyOf(run)}`;
}

export const LOAD_KINDS = ["tools", "instructions"] as const;
export type LoadKind = (typeof LOAD_KINDS)[number];
