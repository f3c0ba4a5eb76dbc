import { type FSWatcher, watch } from "node:fs";
import { dirname, join } from "node:path";
import { SubcostError } from "../base/errors.js";
import { isFolder } from "../base/files.js";
import { entriesOf } from "../base/folders.js";
import { distinct } from "../base/lists.js";
import { readAgentsFolder } from "../config/definitions.js";
import type { LoadOptions } from "../history/options.js";
import { indexOf } from "../history/options.js";
import { stemOf } from "../logs/find/log-file.js";
import { findLatest } from "../logs/find/targets.js";
import { findScope } from "../results/scope.js";
import { findLive, readLive } from "./context.js";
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
  const { found } = await findScope(targets, options, findLatest);
  const read = await readLive(found, options, readAgentsFolder);
  const named = read.length > 1 ? read.filter(({ wasAskedFor }) => wasAskedFor) : read;
  const [first] = named;
  if (!first || named.length > 1)
    throw new SubcostError(`--watch follows one session, and that target holds ${named.length}.`);
  if (first.stored.part.transcripts.every(({ facts }) => facts.isPrinted))
    throw new SubcostError("--watch follows a session's transcripts, and that run has none here. Leave --watch out.");
  const { id, folder } = first.log;
  const saved = first.stored.savings.map(({ path }) => indexOf(options).fileAt(path));
  const names = new Set([id]);

  const watchers = new Map<string, FSWatcher>();
  let [hasChanged, wake] = [false, (): void => {}];
  // A log folder holds other sessions too.
  const follow = (path: string, isShared = false): void => {
    if (watchers.has(path) || !isFolder(path)) return;
    const watcher = watch(path, (_, name) => {
      if (isShared && name && !name.startsWith("agent-") && !names.has(stemOf(name))) return;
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
      const found = findLive(id, folder, options);
      // Before reading, so that nothing falls between the two. A log that moves leaves its folder, which wakes this.
      for (const file of found.files) names.add(file.sessionName ?? id);
      for (const each of distinct([folder, ...found.files.map((file) => file.folder)])) {
        follow(each, true);
        for (const name of names) followAll(join(each, name));
      }
      const sessions = await readLive({ ...found, files: [...found.files, ...saved] }, options, readAgentsFolder);
      const session = sessions.find(({ log }) => log.id === id);
      // After `/clear`, its agents go on in another session's folder.
      for (const { path } of session?.stored.part.transcripts.filter(({ agentId }) => agentId !== "main") ?? [])
        follow(dirname(path));
      const status = session && watchStatusOf(session, Date.now());
      if (status) show(status);
      const isBusy = status && (status.usdPerMinute > 0 || status.agents[0]?.outcome === "running");
      if (!hasChanged && !signal.aborted) await pause(isBusy ? REVIEW_MS : undefined);
      if (!signal.aborted) await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
    }
  } finally {
    for (const watcher of watchers.values()) watcher.close();
  }
}
