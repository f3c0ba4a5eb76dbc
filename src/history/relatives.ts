import { basename, dirname, join } from "node:path";
import { isFolder, statOf } from "../base/files.js";
import { fingerprint } from "../base/hash.js";
import { logFolderNameOf } from "../base/ids.js";
import { distinct, flatMap, groupBy, memoize, smallest } from "../base/lists.js";
import { DAY_MS } from "../digest/local-time.js";
import type { LogFile } from "../logs/find/log-file.js";
import type { LogIndex, NamedSession } from "../logs/find/log-index.js";
import type { Opening } from "../logs/parse/peek.js";
import { peekLastTime } from "../logs/parse/peek.js";
import type { Ties } from "../logs/session/ties.js";
import type { Openings } from "./openings.js";

/** A part of a session that has been read, and the folder that its files lie in. */
export interface Placed {
  ties: Ties;
  folder: string;
}

interface Stranger extends NamedSession {
  opening: Opening;
}

/**
 * The files outside the targets that may share something with these parts. A session costs the same alone as beside
 * the others only if those are read too. Too many do no harm, since the ties of what was read have the last word.
 */
export function relativesOf(parts: readonly Placed[], index: LogIndex, openings: Openings): LogFile[] {
  const sameId = flatMap(parts, ({ ties, folder }) =>
    flatMap([ties.id, ...ties.origins], (id) => index.moreFilesOf(id, folder)),
  );
  const ids = new Set(parts.map(({ ties }) => ties.id));
  const strangers = index
    .sessionsBeside(distinct(parts.map(({ folder }) => folder)))
    .filter(({ name }) => !ids.has(name))
    .map((each): Stranger => ({ ...each, opening: each.path ? openings.of(each.root, each.path, each.isSaved) : {} }));
  if (strangers.length === 0) return sameId;
  openings.keep();

  const messages = new Set<number | undefined>(flatMap(parts, ({ ties }) => ties.messages));
  const copies = strangers.filter(({ opening }) => messages.has(opening.messageKey));
  const neighbours = neighboursIn(strangers);
  const related = flatMap(parts, (part) => {
    const near = neighbours(part);
    return [...mayHoldItsStart(part.ties, near, index), ...holdingItsAgents(part.ties, near, index)];
  });
  return [
    ...sameId,
    ...flatMap(new Set([...copies, ...related]), ({ folder, name }) => index.filesNamed(folder, name)),
  ];
}

/** The sessions that lie or began in a log folder where a part lies or began: `/cd` and worktrees move a log. */
function neighboursIn(strangers: readonly Stranger[]): (part: Placed) => Stranger[] {
  const nameOfFirstFolder = memoize((cwd: string | undefined) => cwd && logFolderNameOf(cwd));
  const byFolder = [...groupBy(strangers, ({ folder }) => folder)];
  const byFirstFolder = groupBy(strangers, ({ opening }) => nameOfFirstFolder(opening.cwd));
  const around = memoize((name: string): Stranger[] => [
    ...flatMap(byFolder, ([folder, group]) => (basename(folder) === name ? group : [])),
    ...(byFirstFolder.get(name) ?? []),
  ]);
  return ({ ties, folder }) => {
    const first = nameOfFirstFolder(ties.cwd);
    const hasMoved = first && isFolder(join(dirname(folder), first));
    return distinct(flatMap(distinct([basename(folder), hasMoved ? first : undefined]), around));
  };
}

/** For a copy of a conversation's later part, and for an agent with no call: the sessions that were open by then. */
function mayHoldItsStart(ties: Ties, neighbours: readonly Stranger[], index: LogIndex): Stranger[] {
  const moment = smallest([...ties.seeks.map(({ time }) => time), ties.opensMidway ? ties.startedAt : undefined]);
  if (moment === null) return [];
  const since = Math.min(moment, ties.startedAt ?? moment) - DAY_MS;
  const lastTimeOf = (path: string, isSaved: boolean): number | undefined =>
    isSaved ? index.search.saved?.peek(path).endedAt : peekLastTime(path);
  return neighbours.filter(
    ({ opening: { time = moment }, path, isSaved }) =>
      path && time <= moment && (lastTimeOf(path, isSaved) ?? 0) >= since,
  );
}

/** The sessions whose folders have a file under the name of one of its agents or workflow runs. */
function holdingItsAgents(
  { offers, startedAt = 0 }: Ties,
  neighbours: readonly Stranger[],
  index: LogIndex,
): Stranger[] {
  const keys = new Set(offers.map(({ key }) => key));
  const isOffered = ({ agentName, workflowRunId }: LogFile): boolean =>
    [agentName, workflowRunId].some((name) => name !== undefined && keys.has(fingerprint(name)));
  // Listing the folders of all the sessions that had ended before this one would take longer than the rest of a hook.
  const wasOpenSince = (path: string | undefined): boolean =>
    !path || (statOf(path)?.ctimeMs ?? 0) >= startedAt - DAY_MS;
  return neighbours.filter(
    ({ folder, name, path, hasFolder }) =>
      keys.size > 0 && hasFolder && wasOpenSince(path) && index.filesNamed(folder, name).some(isOffered),
  );
}
