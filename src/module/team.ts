import { fileNameFor } from "../base/ids.js";
import { parseObject } from "../base/json.js";
import { sumBy } from "../base/lists.js";
import type { Host } from "./engine.js";
import { newWriteQueue, paths, pathsIn } from "./surroundings.js";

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
    this.#root = paths.join(dataFolder, "teams");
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
