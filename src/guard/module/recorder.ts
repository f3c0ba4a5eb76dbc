import { reasonOf } from "../../base/errors.js";
import { fileNameFor, logFolderNameOf } from "../../base/ids.js";
import { parseObject } from "../../base/json.js";
import { sortBy } from "../../base/lists.js";
import { RECORD_SUFFIX, RECORDS_FOLDER } from "../../base/own-folders.js";
import type { RecordLine, RequestLine } from "../../model/record-schema.js";
import { TOKEN_KINDS } from "../../model/request.js";
import type { GuardAction } from "../../model/verdict-schema.js";
import { withoutControls } from "../../table/units.js";
import { notRecordingSentence, tornRecordSentence } from "../words.js";
import type { Host, SessionUsage, Usage } from "./engine.js";
import { newWriteQueue, paths, pathsIn, type SessionFolders } from "./folders.js";
import { NO_POLICY } from "./policy-file.js";
import { MAIN, SpendSoFar, TeamSpend } from "./spend.js";

/** The engine cannot append, so a file is written whole for each line. Short files keep that linear. */
const LINES_IN_A_FILE = 64;

/** One session's folder of records. Each load of the module has files of its own, so no two write the same one. */
class RecordFiles {
  readonly #writer = Math.random().toString(36).slice(2, 10);
  #ids = 0;
  #file = { number: 0, lines: [] as string[] };
  readonly #inTurn = newWriteQueue();

  readonly folder: string;
  readonly #root: string;
  readonly #session: string;

  constructor(root: string, project: string, session: string) {
    this.folder = paths.join(root, project, session);
    this.#root = root;
    this.#session = session;
  }

  newId(): string {
    return `${this.#writer}-${this.#ids++}`;
  }

  /** In order of time, without a file that cannot be read, or a line that is torn or of a later version. */
  async read(host: Host): Promise<{ lines: RecordLine[]; isWhole: boolean }> {
    // A session can be resumed in another folder than it began in.
    const projects = await pathsIn(host, this.#root);
    const files = await Promise.all(projects.map((project) => pathsIn(host, paths.join(project, this.#session))));
    const own = files.flat().filter((path) => path.endsWith(RECORD_SUFFIX));
    const texts = await Promise.all(own.map((path) => host.fs.read(path).catch(() => "")));
    const written = texts.flatMap((text) => text.split("\n")).filter((line) => line.trim());
    const lines = written.map(parseObject).filter(isLine);
    const isWhole = lines.length === written.length && !texts.includes("");
    return { lines: sortBy(lines, ({ time }) => [time]), isWhole };
  }

  append({ fs }: Host, line: RecordLine): Promise<void> {
    if (this.#file.lines.length === LINES_IN_A_FILE) this.#file = { number: this.#file.number + 1, lines: [] };
    const { number, lines } = this.#file;
    const length = lines.push(`${JSON.stringify(line)}\n`);
    const path = paths.join(this.folder, `${this.#writer}-${number}${RECORD_SUFFIX}`);
    // Where lines have come in meanwhile, the write of the last one takes this one along.
    return this.#inTurn(() => (lines.length === length ? fs.write(path, lines.join("")) : undefined));
  }
}

function isLine(value: Partial<RecordLine> | undefined): value is RecordLine {
  if (value?.version !== 1) return false;
  return (
    value.kind !== "request" ||
    (typeof value.model === "string" && TOKEN_KINDS.every((kind) => Number.isFinite(value.tokens?.[kind])))
  );
}

type Unstamped<Line> = Line extends unknown ? Omit<Line, "version" | "id" | "time"> & { time?: number } : never;
export type RequestFields = Omit<Unstamped<RequestLine>, "kind" | "endTime" | "tokens">;

export function readingsIn({ rateLimits }: SessionUsage): NonNullable<RequestLine["limits"]> {
  return rateLimits.map(({ kind, percentUsed, resetsAt }) => ({
    kind,
    percent: percentUsed,
    resetsAt: Date.parse(resetsAt ?? "") || null,
  }));
}

/** Keeps one session's record, and what the user has been told in it. The guard goes on where it cannot write. */
export class Recorder {
  readonly tally = new SpendSoFar(NO_POLICY.prices);
  /** Those of earlier processes too. */
  readonly actions: GuardAction[] = [];
  /** Until then, a lack of readings says nothing. */
  hasSeenReply = false;
  readonly told = new Set<string>();
  readonly team: TeamSpend;
  readonly folders: SessionFolders;
  readonly #files: RecordFiles;
  #hasBegun = false;

  constructor(sessionId: string, folders: SessionFolders) {
    this.team = new TeamSpend(folders.dataFolder, sessionId);
    this.folders = folders;
    const records = paths.join(folders.dataFolder, RECORDS_FOLDER);
    this.#files = new RecordFiles(records, logFolderNameOf(folders.workingFolder), fileNameFor(sessionId));
  }

  /** Takes up what was recorded before a resume or a reload. */
  async recall(host: Host): Promise<void> {
    const reading = this.team.recall(host).then(() => this.#files.read(host));
    const { lines, isWhole } = await reading.catch(() => ({ lines: [], isWhole: false }));
    // An agent and its first request can share a moment.
    for (const line of lines) if (line.kind === "agent") this.tally.add(line);
    for (const line of lines) if (line.kind === "request") this.tally.add(line);
    for (const line of lines) if (line.kind === "action") this.actions.push(line);
    if (!isWhole) this.tell(host, tornRecordSentence(this.#files.folder));
  }

  tell(host: Host, text: string, key = text): void {
    if (this.told.has(key)) return;
    this.told.add(key);
    host.ui.log(withoutControls(text));
  }

  record(host: Host, unstamped: Unstamped<RecordLine>): Promise<void> {
    const line = this.#stamped(unstamped);
    this.tally.add(line);
    return this.#write(host, line);
  }

  /** It counts at once, before anything is awaited: the next request of another agent may be about to go. */
  async recordReply(host: Host, reply: RequestFields, usage: Usage): Promise<void> {
    const writes = usage.cache_creation_input_tokens;
    const cacheWrite1h = Math.min(usage.ephemeral_1h_input_tokens ?? 0, writes);
    const line: RequestLine = this.#stamped({
      kind: "request",
      ...reply,
      endTime: Date.now(),
      tokens: {
        input: usage.input_tokens,
        cacheWrite5m: writes - cacheWrite1h,
        cacheWrite1h,
        cacheRead: usage.cache_read_input_tokens,
        output: usage.output_tokens,
      },
      lacksLifetimes: (writes > 0 && usage.ephemeral_1h_input_tokens === undefined) || undefined,
    });
    this.tally.add(line);
    const totals = await host.session.usage().catch(() => undefined);
    const limits = totals?.rateLimits.length ? readingsIn(totals) : undefined;
    this.tally.addReadings(limits);
    this.hasSeenReply = true;
    await this.#write(host, { ...line, limits, clientCostUsd: totals?.cost?.usd });
    if (this.tally.agents.has(line.agentId ?? MAIN)) await this.#shareSpend(host);
  }

  joinTeam(host: Host, name: string): Promise<void> {
    this.team.join(name);
    return this.#shareSpend(host);
  }

  #shareSpend(host: Host): Promise<void> {
    return this.#tryWriting(host, () => this.team.share(host, this.tally.spend.costUsd));
  }

  #stamped<Line extends Unstamped<RecordLine>>(line: Line): Line & { version: 1; id: string; time: number } {
    return { version: 1, id: this.#files.newId(), time: Date.now(), ...line };
  }

  #write(host: Host, line: RecordLine): Promise<void> {
    const { workingFolder: cwd, build, logFolder } = this.folders;
    // A session in which nothing is asked leaves no record.
    const start = { kind: "start", time: line.time, cwd, build, logFolder } as const;
    const lines = this.#hasBegun ? [line] : [this.#stamped(start), line];
    this.#hasBegun = true;
    return this.#tryWriting(host, () => Promise.all(lines.map((each) => this.#files.append(host, each))));
  }

  async #tryWriting(host: Host, write: () => Promise<unknown>): Promise<void> {
    try {
      if (!this.folders.dataFolder) throw new Error("no home folder is set");
      await write();
    } catch (error) {
      this.tell(host, notRecordingSentence(this.#files.folder, reasonOf(error)), "not recording");
    }
  }
}
