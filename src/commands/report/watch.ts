import { type FSWatcher, watch } from "node:fs";
import { dirname, join } from "node:path";
import { sumSpend } from "../../aggregator/spend.js";
import { findScope } from "../../audit/find/scope.js";
import { findLatest } from "../../audit/find/targets.js";
import { indexOf, type LoadOptions } from "../../audit/options.js";
import type { BudgetResult } from "../../audit/sums/budgets.js";
import { SubcostError } from "../../base/errors.js";
import { entriesOf, isFolder } from "../../base/files.js";
import { distinct } from "../../base/lists.js";
import { findLive, readLive } from "../../guard/hooks/context.js";
import { countsOf, type WatchStatus, watchStatusOf } from "../../guard/hooks/status.js";
import { stemOf } from "../../reader/find/log-file.js";
import { expectedCell, ranOnCell } from "../../table/agent-table.js";
import type { ColumnOf } from "../../table/document.js";
import { type Document, headline, note, notes, table } from "../../table/document.js";
import { printable } from "../../table/safe-text.js";
import { toTerminal } from "../../table/terminal.js";
import {
  cost,
  costCell,
  count,
  durationCell,
  moment,
  sentences,
  shortAgentId,
  shortSessionId,
  tokens,
  typeName,
  usd,
  whole,
} from "../../table/units.js";
import { readAgentsFolder } from "../../verdict/config/definitions.js";
import { terminalOf } from "../output.js";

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
    watcher.on("error", () => watchers.delete(path));
    watchers.set(path, watcher);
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

const ENTER_SCREEN = "\u001b[?1049h\u001b[?25l";
const LEAVE_SCREEN = "\u001b[?25h\u001b[?1049l";
const [HOME, CLEAR_LINE, CLEAR_BELOW] = ["\u001b[H", "\u001b[K", "\u001b[J"];
const TICK_MS = 1000;

interface Display {
  show(status: WatchStatus): void;
  close(): void;
}

export async function watchOnScreen(targets: readonly string[], options: LoadOptions): Promise<void> {
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => stop.abort());
  process.stdout.once("error", () => stop.abort());
  const display = process.stdout.isTTY && process.env.TERM !== "dumb" ? screen() : lines();
  try {
    await watchSession(targets, { ...options, onProgress: undefined }, display.show, stop.signal);
  } finally {
    display.close();
  }
}

/** Redraws in place, on a screen of its own, and leaves the last picture behind. */
function screen(): Display {
  const { stdout } = process;
  let latest: WatchStatus | undefined;
  let ticker: NodeJS.Timeout | undefined;
  const picture = (status: WatchStatus): string =>
    toTerminal(watchView(status, Date.now(), stdout.rows), terminalOf(stdout));
  const draw = (): void => {
    const all = latest ? picture(latest).trimEnd().split("\n") : [];
    const shown = all.slice(0, stdout.rows - 1);
    stdout.write(HOME + shown.map((line) => `${CLEAR_LINE}${line}\n`).join("") + CLEAR_BELOW);
  };
  return {
    show(status: WatchStatus): void {
      if (!latest) stdout.on("resize", draw).write(ENTER_SCREEN);
      latest = status;
      clearInterval(ticker);
      // Only a running agent has an age that moves.
      if (status.agents[0]?.outcome === "running") ticker = setInterval(draw, TICK_MS);
      draw();
    },
    close(): void {
      clearInterval(ticker);
      if (latest) stdout.off("resize", draw).write(LEAVE_SCREEN + picture(latest));
    },
  };
}

function lines(): Display {
  let printed = new Map<string, string>();
  return {
    show(status: WatchStatus): void {
      const now = watchLines(status);
      const clock = moment(new Date().toISOString(), "clock");
      for (const [key, line] of now) if (printed.get(key) !== line) process.stdout.write(`${clock} ${line}\n`);
      printed = now;
    },
    close(): void {},
  };
}

const BUDGET_WORDS: Record<BudgetResult["budget"], (result: BudgetResult) => string> = {
  maxCost: ({ actual, limit }) => `${usd(actual)} of $${limit}`,
  maxAgentCost: ({ actual, limit }) => `dearest agent ${usd(actual)} of $${limit}`,
  maxAgents: ({ actual, limit }) => `${whole(actual)} of ${count(limit, "agent")}`,
  maxStartupTokens: ({ actual, limit }) => `largest startup ${tokens(actual)} of ${tokens(limit)}`,
};

/** What the lines above and below the table's rows take. */
const FRAME_LINES = 10;

function totalSentence({ total, subagents, agents }: WatchStatus): string {
  return `${cost(total)} in all${agents.length > 0 ? `, subagents ${cost(subagents)}` : ""}`;
}

function budgetSentences({ budgets }: WatchStatus): string[] {
  const each = budgets.map(
    (result) => `${BUDGET_WORDS[result.budget](result)}${result.status === "over" ? " (over)" : ""}`,
  );
  return each.length > 0 ? [`Budget: ${each.join(", ")}.`] : [];
}

type AgentStatus = WatchStatus["agents"][number];

const stateOf = ({ outcome }: AgentStatus): string => (outcome === "unknown" ? "done" : (outcome ?? ""));

function watchView(status: WatchStatus, now: number, lines: number): Document {
  const { agents, sessionId, title } = status;
  const shown = agents.slice(0, Math.max(1, lines - FRAME_LINES));
  const rest = agents.slice(shown.length);
  const ageOf = ({ outcome, startedAt, endedAt }: AgentStatus): number | null =>
    startedAt === undefined ? null : Math.max(0, (outcome === "running" ? now : (endedAt ?? startedAt)) - startedAt);
  const columns: ColumnOf<AgentStatus>[] = [
    { title: "Agent", shrink: { to: 8, by: "cut" }, cell: typeName },
    { title: "Id", fromWidth: 70, cell: ({ id }) => ({ text: shortAgentId(id), tone: "dim" }) },
    {
      title: "State",
      cell: (agent) => ({ text: stateOf(agent), tone: agent.outcome === "running" ? "strong" : "dim" }),
    },
    { title: "Expected", shrink: { to: 8, by: "cut" }, fromWidth: 60, cell: ({ fit }) => expectedCell(fit) },
    { title: "Ran on", cell: ranOnCell },
    { title: "Cost", isNumeric: true, cell: ({ total }) => costCell(total, status.total) },
    { title: "Age", isNumeric: true, fromWidth: 80, cell: (agent) => durationCell(ageOf(agent)) },
    { title: "Task", shrink: { to: 8, by: "cut" }, fromWidth: 90, cell: ({ description }) => description ?? "" },
  ];
  const counts = agents.length > 0 ? `Agents: ${countsOf(status)}.` : "No subagent yet.";
  return [
    headline(`${totalSentence(status)}, ${usd(status.usdPerMinute)} a minute. ${counts}`),
    note([`Session ${shortSessionId(sessionId)}`, title, "list prices", "Ctrl-C ends"].filter(Boolean).join(" · ")),
    ...budgetSentences(status).map(note),
    ...(agents.length > 0 ? [table(columns, shown)] : []),
    ...notes(rest.length > 0 && `And ${whole(rest.length)} more: ${cost(sumSpend(rest, (agent) => agent.total))}.`),
  ];
}

/** By what each is about, so that only those that have changed need be printed. */
function watchLines(status: WatchStatus): Map<string, string> {
  const lineOf = (agent: AgentStatus): string =>
    `${typeName(agent)} ${shortAgentId(agent.id)}: ${stateOf(agent)}, ${ranOnCell(agent).text}, ${cost(agent.total)}`;
  return new Map([
    ...status.agents.map((agent): [string, string] => [agent.id, printable(lineOf(agent))]),
    ["", sentences(`${totalSentence(status)}.`, ...budgetSentences(status))],
  ]);
}
