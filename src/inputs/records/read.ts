import { appendFileSync, mkdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { OWNER_ONLY } from "../../base/environment.js";
import { reasonOf } from "../../base/errors.js";
import { entriesOf, pathsIn, readSmallFile, statOf } from "../../base/files.js";
import { fileNameFor, fingerprint } from "../../base/ids.js";
import { parseObject } from "../../base/json.js";
import { flatMap, groupBy, isPresent, largest, sortBy, sumBy } from "../../base/lists.js";
import { RECORD_SUFFIX } from "../../base/own-folders.js";
import { compiledWhenHot } from "../../base/schemas.js";
import type { ClientTotal, Recorded } from "../../model/facts-schema.js";
import { distinctReadings, type LimitReading } from "../../model/limits.js";
import type { AgentLine, ReadingLine, RecordLine, RequestLine, StartLine } from "../../model/record-schema.js";
import { recordLineSchema } from "../../model/record-schema.js";
import { promptSize, requestOf } from "../../model/request.js";
import { guardActionSchema, type Warning } from "../../model/verdict-schema.js";
import { warning } from "../../model/warning.js";
import { type FileFacts, noFacts, type SessionPart, type Transcript } from "../../reader/facts.js";
import type { LogFile } from "../../reader/find/log-file.js";
import { LARGEST_RECORD } from "./launches.js";

/** The one file of a record that the status line writes, and not the module. */
const STATUS_FILE = `status${RECORD_SUFFIX}`;

const schema = compiledWhenHot(recordLineSchema);

function linesIn(path: string, warnings: Warning[] = []): RecordLine[] {
  try {
    const written = (readSmallFile(path, LARGEST_RECORD)?.text ?? "").split("\n").filter((line) => line.trim());
    if (written.length === 0) throw new Error("it is empty");
    const lines = written.map((line) => schema().safeParse(parseObject(line)).data).filter(isPresent);
    if (lines.length < written.length)
      warnings.push(warning("unreadable-lines", path, null, written.length - lines.length));
    return lines;
  } catch (error) {
    warnings.push(warning("unreadable-file", path, reasonOf(error)));
    return [];
  }
}

const isStart = (line: RecordLine): line is StartLine => line.kind === "start";

/** What the plugin's module wrote into one session's folder. */
export function readRecord(files: readonly [LogFile, ...LogFile[]]): { parts: SessionPart[]; warnings: Warning[] } {
  const [{ path, folder, sessionName: id = "" }] = files;
  const warnings: Warning[] = [];
  const lines = flatMap(files, (file) => {
    const faults: Warning[] = [];
    const own = linesIn(file.path, faults);
    // The status line's file holds no spend.
    const isReadings = basename(file.path) === STATUS_FILE;
    warnings.push(...faults.map((fault) => (isReadings ? { ...fault, lowersTotal: false } : fault)));
    return own;
  });
  const transcripts = transcriptsOf(lines, id, dirname(path));
  transcripts[0]?.warnings.push(...warnings);
  return {
    parts: [{ id, folder: lines.find((line) => "logFolder" in line)?.logFolder ?? folder, transcripts, workflows: [] }],
    warnings: [],
  };
}

/** Where and when one file of a record was written. Only a process's first file says where. */
export function peekRecord(path: string): { cwd?: string; endedAt?: number } {
  const lines = linesIn(path).filter(({ kind }) => kind !== "reading");
  return { cwd: lines.find(isStart)?.cwd, endedAt: largest(lines.map(({ time }) => time)) ?? undefined };
}

/** The last time that the module began to record in a working folder that `accepts` takes. */
export function latestStart(recordsFolder: string, accepts: (cwd: string) => boolean): StartLine | undefined {
  const sessions = flatMap(pathsIn(recordsFolder), pathsIn);
  for (const session of sortBy(sessions, (path) => [-(statOf(path)?.mtimeMs ?? 0)])) {
    const firstFiles = pathsIn(session).filter((path) => path.endsWith(`-0${RECORD_SUFFIX}`));
    const starts = flatMap(firstFiles, (path) => linesIn(path).filter(isStart)).filter(({ cwd }) => accepts(cwd));
    if (starts.length > 0) return sortBy(starts, ({ time }) => [time]).at(-1);
  }
  return undefined;
}

export function isRecorded(recordsFolder: string, sessionId: string): boolean {
  const filesIn = (project: string) => entriesOf(join(recordsFolder, project, fileNameFor(sessionId)));
  return entriesOf(recordsFolder).some((project) => filesIn(project.name).some(({ name }) => name !== STATUS_FILE));
}

type Lines<Kind> = Extract<RecordLine, { kind: Kind }>[];

/** A session's record as a transcript for each agent. A compaction is a helper of its own, as builds once logged it. */
function transcriptsOf(written: readonly RecordLine[], sessionId: string, path: string): Transcript[] {
  const lines = sortBy([...new Map(written.map((line) => [line.id, line])).values()], ({ time }) => [time]);
  const byKind = groupBy(lines, ({ kind }) => kind);
  const ofKind = <Kind extends RecordLine["kind"]>(kind: Kind): Lines<Kind> => (byKind.get(kind) ?? []) as Lines<Kind>;
  const [starts, requests] = [ofKind("start"), ofKind("request")];
  const buildAt = (time: number): string | undefined => starts.findLast((start) => start.time <= time)?.build;
  const agents = groupBy(ofKind("agent"), ({ agentId }) => agentId);
  const endings = new Map(ofKind("end").map((line) => [line.agentId, line]));
  const afterCompactions = firstAfterCompactions(requests);
  const requestsByOwner = groupBy(requests, ({ id, agentId = "main", isCompaction }) =>
    isCompaction ? `acompact-${fingerprint(id).toString(16)}` : agentId,
  );

  return [...new Set(["main", ...agents.keys(), ...requestsByOwner.keys()])].map((agentId): Transcript => {
    const own: RequestLine[] = requestsByOwner.get(agentId) ?? [];
    const [agent, ending] = [agents.get(agentId)?.[0], endings.get(agentId)];
    const startedAt = (agentId === "main" ? lines.find(({ kind }) => kind !== "reading") : (agent ?? own[0]))?.time;
    const facts: FileFacts = {
      ...noFacts(),
      requests: own.map((line) => {
        const request = requestOf(line, buildAt(line.time));
        request.afterCompaction = afterCompactions.has(line) || undefined;
        return request;
      }),
      sessionIds: [sessionId],
      agentIds: agentId === "main" ? [] : [agentId],
      cwd: starts[0]?.cwd,
      version: buildAt(startedAt ?? 0),
      startedAt,
      notices: ending && [{ id: agentId, outcome: ending.outcome, time: ending.time }],
      recorded: recordedOf(agentId === "main" ? undefined : agent, own),
    };
    if (agentId === "main") {
      facts.recorded = {
        ...facts.recorded,
        guardActions: ofKind("action").map((line) => guardActionSchema.parse(line)),
      };
      facts.limitReadings = distinctReadings(readingsIn(lines));
      // Whether a resumed process goes on from the earlier total depends on its build.
      facts.clientTotal = starts.length === 1 ? clientTotalOf(requests) : undefined;
    }
    return { path, sessionId, agentId, facts, warnings: [] };
  });
}

function recordedOf(agent: AgentLine | undefined, requests: readonly RequestLine[]): Recorded {
  const [first] = requests;
  const { correctedTo, ...launch } = agent?.launch ?? {};
  return {
    type: agent?.type,
    isBuiltIn: agent?.source === undefined ? undefined : agent.source === "built-in",
    isFromFlag: agent?.source === "flagSettings" || undefined,
    parentId: first?.isCompaction ? first.agentId : agent?.parentId,
    parentModel: agent?.parentModel,
    skill: agent?.skill,
    launch: agent?.launch && launch,
    movedTo: first?.movedFrom ? first.requestedModel : correctedTo,
    moveChangedAt: requests.find(({ movedFrom }) => !movedFrom !== !first?.movedFrom)?.time,
    lacksLifetimes: requests.some((line) => line.lacksLifetimes && !line.isCompaction) || undefined,
  };
}

function firstAfterCompactions(requests: readonly RequestLine[]): Set<RequestLine> {
  const loops = groupBy(requests, ({ agentId }) => agentId).values();
  return new Set(flatMap(loops, (loop) => loop.filter((line, at) => !line.isCompaction && loop[at - 1]?.isCompaction)));
}

function readingsIn(lines: readonly RecordLine[]): LimitReading[] {
  return flatMap(lines, (line) => {
    if (line.kind !== "request" && line.kind !== "reading") return [];
    const time = line.kind === "request" ? line.endTime : line.time;
    return (line.limits ?? []).map((limit) => ({ time, ...limit }));
  });
}

function clientTotalOf(requests: readonly RequestLine[]): ClientTotal | undefined {
  const costUsd = sortBy(requests, ({ endTime }) => [endTime]).at(-1)?.clientCostUsd;
  const promptTokens = sumBy(requests, ({ tokens }) => promptSize(tokens));
  return costUsd === undefined ? undefined : { costUsd, promptTokens, isStale: false };
}

export interface StatusReading extends Pick<ReadingLine, "limits"> {
  sessionId: string;
  transcriptPath: string;
}

const endOfLine = (limits: ReadingLine["limits"]): string => `${JSON.stringify(limits)}}\n`;

/**
 * Adds what the status line was told to the session's record. The same figures are added again only after the
 * conversation has gone on, which shows that its requests did not move them.
 */
export function keepReading(recordsFolder: string, { sessionId, transcriptPath, limits }: StatusReading): void {
  const logFolder = dirname(transcriptPath);
  const path = join(recordsFolder, basename(logFolder), fileNameFor(sessionId), STATUS_FILE);
  const time = Date.now();
  const [keptAt = 0, loggedAt = 0] = [path, transcriptPath].map((each) => statOf(each)?.mtimeMs);
  const hasGoneOn = keptAt === 0 || (loggedAt > keptAt && loggedAt < time + 1);
  if (!hasGoneOn && readFileSync(path, "utf8").endsWith(endOfLine(limits))) return;
  const line: ReadingLine = { version: 1, id: `status-${time}`, time, kind: "reading", logFolder, limits };
  mkdirSync(dirname(path), { recursive: true, mode: OWNER_ONLY.folder });
  appendFileSync(path, `${JSON.stringify(line)}\n`, { mode: OWNER_ONLY.file });
}
