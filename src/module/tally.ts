import { requestOf } from "../logs/record/requests.js";
import type { AgentLine, RecordLine, RequestLine } from "../logs/record/schema.js";
import type { LimitReading } from "../model/limits.js";
import { spendOf } from "../spend/charge.js";
import type { PriceList } from "../spend/price-list.js";
import type { Spend } from "../spend/schema.js";
import { addSpend, noSpend } from "../spend/spend.js";

/** The main conversation is a subagent only where it is a teammate's. */
export const MAIN = "main";

export interface Subagent {
  line: AgentLine;
  requests: RequestLine[];
  spend: Spend;
}

/** What a session's subagents have spent so far, from the lines of its record. */
export class Tally {
  readonly agents = new Map<string, Subagent>();
  /** The agents that count against `maxAgents`, and the launches that are under way. */
  readonly places = new Set<string | object>();
  readonly unpricedModels = new Set<string>();
  spend = noSpend();
  readonly #windows = new Map<string, Omit<LimitReading, "time">>();
  #prices: PriceList;

  constructor(prices: PriceList) {
    this.#prices = prices;
  }

  add(line: RecordLine): void {
    if (line.kind === "agent") {
      this.agents.set(line.agentId, { requests: [], spend: noSpend(), ...this.agents.get(line.agentId), line });
    }
    const agent = line.kind === "request" && this.agents.get(line.agentId ?? MAIN);
    if (!agent) return;
    this.places.add(agent.line.agentId);
    agent.requests.push(line);
    this.#charge(agent, [line]);
  }

  usePrices(prices: PriceList): void {
    if (prices === this.#prices) return;
    this.#prices = prices;
    this.spend = noSpend();
    this.unpricedModels.clear();
    for (const agent of this.agents.values()) {
      agent.spend = noSpend();
      this.#charge(agent, agent.requests);
    }
  }

  /** Where replies overlap a reading can fall, though the window has not emptied. So each keeps its highest. */
  addReadings(readings: RequestLine["limits"] = []): void {
    for (const reading of readings) {
      const known = this.#windows.get(reading.kind);
      const isSameWindow = reading.resetsAt !== null && known?.resetsAt === reading.resetsAt;
      if (!isSameWindow || reading.percent > known.percent) this.#windows.set(reading.kind, reading);
    }
  }

  get readings(): Omit<LimitReading, "time">[] {
    return [...this.#windows.values()];
  }

  #charge(agent: Subagent, lines: readonly RequestLine[]): void {
    const spend = spendOf(
      lines.map((line) => requestOf(line)),
      this.#prices,
    );
    for (const { model } of lines) if (!this.#prices.priceOf(model)) this.unpricedModels.add(model);
    addSpend(agent.spend, spend);
    addSpend(this.spend, spend);
  }
}
