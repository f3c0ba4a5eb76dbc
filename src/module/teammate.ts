import { parseObject } from "../base/json.js";
import type { Host } from "./engine.js";
import { paths } from "./surroundings.js";

/** Pane ids recur, and a team's file can outlive it. */
const LONGEST_START_MS = 2 * 60_000;

interface Team {
  members?: { agentType?: string; tmuxPaneId?: string; joinedAt?: number }[];
}

/** A teammate in a tmux pane is the main conversation of a process of its own. Only its team's roster says what it is. */
export async function isTeammateInPane(host: Host, configFolder: string, type: string): Promise<boolean> {
  const { TMUX_PANE: pane } = await host.variables();
  const teams = paths.join(configFolder, "teams");
  if (!pane || !(await host.fs.exists(teams))) return false;
  const files = (await host.fs.list(teams)).map(({ name }) => paths.join(teams, name, "config.json"));
  const texts = await Promise.all(files.map((file) => host.fs.read(file).catch(() => "")));
  return texts
    .flatMap((text) => (parseObject(text) as Team | undefined)?.members ?? [])
    .some(
      ({ agentType, tmuxPaneId, joinedAt = 0 }) =>
        tmuxPaneId === pane && agentType === type && Date.now() - joinedAt < LONGEST_START_MS,
    );
}
