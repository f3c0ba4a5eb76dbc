import { spendOf } from "../../aggregator/charge.js";
import type { PriceList } from "../../aggregator/prices.js";
import { addSpend, noSpend } from "../../aggregator/spend.js";
import { fileNameFor } from "../../base/ids.js";
import { parseObject } from "../../base/json.js";
import { sumBy } from "../../base/lists.js";
import { TEAMS_FOLDER } from "../../base/own-folders.js";
import type { LimitReading } from "../../model/limits.js";
import type { AgentLine, RecordLine, RequestLine } from "../../model/record-schema.js";
import type { Spend } from "../../model/report-schema.js";
import { requestOf } from "../../model/request.js";
import type { Host } from "./engine.js";
import { newWriteQueue, paths, pathsIn } from "./folders.js";

/** The main conversation is a subagent only where it is a teammate's. */
export const MAIN = "main";

export interface Subagent {
  line: AgentLine;
  requests: RequestLine[];
  spend: Spend;
}

/** What a session's subagents have spent so far, from the lines of its record. */
export class SpendSoFar {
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
    const requests = lines.map((line) => requestOf(line));
    const spend = spendOf(requests, this.#prices);
    for (const { model } of lines) if (!this.#prices.tariffOf(model)) this.unpricedModels.add(model);
    addSpend(agent.spend, spend);
    addSpend(this.spend, spend);
  }
}

/** Pane ids recur, and a roster can outlive its team. */
const LONGEST_START_MS = 2 * 60_000;

interface Roster {
  name?: string;
  members?: { agentType?: string; tmuxPaneId?: string; joinedAt?: number }[];
}

/** A teammate in a tmux pane is the main conversation of a process of its own. Only its team's roster says what it is. */
export async function teamOfPane(host: Host, configFolder: string, type: string): Promise<Roster | undefined> {
  const { TMUX_PANE: pane } = await host.variables();
  if (!pane) return undefined;
  const teams = await pathsIn(host, paths.join(configFolder, "teams"));
  const texts = await Promise.all(teams.map((team) => host.fs.read(paths.join(team, "config.json")).catch(() => "")));
  const rosters = texts.map((text): Roster => parseObject(text) ?? {});
  return rosters.find(({ members = [] }) =>
    members.some(
      ({ agentType, tmuxPaneId, joinedAt = 0 }) =>
        tmuxPaneId === pane && agentType === type && Date.now() - joinedAt < LONGEST_START_MS,
    ),
  );
}

/** A team has one `maxCost`, so each of its sessions keeps what it has spent in a file that the others read. */
export class TeamSpend {
  readonly #root: string;
  readonly #fileName: string;
  /** A lead that is resumed can start another team. */
  readonly #folders = new Set<string>();
  readonly #others = new Map<string, number>();
  readonly #inTurn = newWriteQueue();

  constructor(dataFolder: string, sessionId: string) {
    this.#root = paths.join(dataFolder, TEAMS_FOLDER);
    this.#fileName = fileNameFor(sessionId);
  }

  join(team: string): void {
    this.#folders.add(paths.join(this.#root, fileNameFor(team)));
  }

  async recall(host: Host): Promise<void> {
    for (const folder of await pathsIn(host, this.#root)) {
      if (await host.fs.exists(this.#ownFileIn(folder))) this.#folders.add(folder);
    }
  }

  async share(host: Host, costUsd: number): Promise<void> {
    for (const folder of this.#folders) {
      await this.#inTurn(() => host.fs.write(this.#ownFileIn(folder), `${costUsd}\n`));
    }
  }

  async ofOthers(host: Host): Promise<number> {
    for (const folder of this.#folders) {
      const files = await pathsIn(host, folder).catch(() => []);
      for (const path of files.filter((each) => each !== this.#ownFileIn(folder))) {
        // A file is empty for a moment while it is written.
        const costUsd = Number.parseFloat(await host.fs.read(path).catch(() => ""));
        if (Number.isFinite(costUsd)) this.#others.set(path, costUsd);
      }
    }
    return sumBy([...this.#others.values()], (costUsd) => costUsd);
  }

  #ownFileIn(folder: string): string {
    return paths.join(folder, this.#fileName);
  }
}
