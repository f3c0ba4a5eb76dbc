import { type FSWatcher, watch } from "node:fs";
import { join } from "node:path";
import { SubcostError } from "../base/errors.js";
import { isFolder } from "../base/files.js";
import { entriesOf } from "../base/folders.js";
import { distinct } from "../base/lists.js";
import { readAgentsFolder } from "../config/definitions.js";
import { stemOf } from "../logs/find/log-file.js";
import { findLatest, findTargets } from "../logs/find/targets.js";
import type { LoadOptions } from "../results/load.js";
import { indexOf, loadWith } from "../results/load.js";
import { memoryCache } from "../store/cache.js";
import type { WatchStatus } from "./status.js";
import { watchStatusOf } from "./status.js";

/** A reply is written as a burst of lines. */
const SETTLE_MS = 150;
/** While money is being spent, the rate and what counts as running change with time alone. */
const REVIEW_MS = 15_000;

/** Calls `show` now, and whenever the session's logs change. Nothing runs in between. Ends when `signal` says so. */
export async function watchSession(
  targets: readonly string[],
  options: LoadOptions,
  show: (status: WatchStatus) => void,
  signal: AbortSignal,
): Promise<void> {
  const strategy = { readDefinitions: readAgentsFolder, cache: memoryCache(), isNarrow: true };
  const index = indexOf(options);
  const found = targets.length > 0 ? await findTargets(targets, index) : findLatest(index);
  const logs = [...(await loadWith(found, options, strategy)).sessions].map(({ log }) => log);
  const [{ id, folder } = { id: "", folder: "" }] = logs;
  if (logs.length !== 1) throw new SubcostError(`--watch follows one session, and that target holds ${logs.length}.`);
  const names = distinct([id, ...found.files.map((file) => file.sessionName)]);

  const watchers = new Map<string, FSWatcher>();
  let [hasChanged, wake] = [false, (): void => {}];
  const follow = (path: string): void => {
    if (watchers.has(path) || !isFolder(path)) return;
    const watcher = watch(path, (_, name) => {
      if (path === folder && name && !name.startsWith("agent-") && !names.includes(stemOf(name))) return;
      hasChanged = true;
      wake();
    });
    watchers.set(
      path,
      watcher.on("error", () => watchers.delete(path)),
    );
  };
  const followAll = (path: string): void => {
    follow(path);
    for (const entry of entriesOf(path)) if (entry.isDirectory()) followAll(join(path, entry.name));
  };
  const pause = (ms: number | undefined): Promise<void> =>
    new Promise((resolve) => {
      const timer = ms === undefined ? undefined : setTimeout(resolve, ms);
      wake = () => resolve(clearTimeout(timer));
    });
  signal.addEventListener("abort", () => wake());

  try {
    while (!signal.aborted) {
      hasChanged = false;
      // Before reading, so that nothing falls between the two.
      follow(folder);
      for (const name of names) followAll(join(folder, name));
      const fresh = indexOf(options);
      const files = [...fresh.filesOfSessionIn(folder, id), ...found.files.filter(({ kind }) => kind === "saved")];
      const { sessions, prices } = await loadWith({ index: fresh, files }, options, strategy);
      const session = [...sessions].find(({ log }) => log.id === id);
      const status = session && watchStatusOf(session, prices, session.policy, Date.now());
      if (status) show(status);
      const isBusy = status && (status.usdPerMinute > 0 || status.agents[0]?.outcome === "running");
      if (!hasChanged && !signal.aborted) await pause(isBusy ? REVIEW_MS : undefined);
      if (!signal.aborted) await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
    }
  } finally {
    for (const watcher of watchers.values()) watcher.close();
  }
}
