import { entryOf } from "../base/lists.js";
import type { FileFacts } from "../logs/parse/facts.js";
import { newFacts } from "../logs/parse/facts.js";
import type { HandBackSize, Request, RequestSizes } from "../model/request.js";
import { NO_SIZES, newRequest } from "../model/request.js";
import type { PartKind } from "../model/session.js";

/** What neighbouring requests mostly share. */
type Context = [
  model: string,
  requestedModel: string | null,
  effort: string | null,
  version: string | null,
  gitBranch: string | null,
  madeIn: string | null,
];

export type RareFields = Pick<
  Request,
  | "billing"
  | "calls"
  | "lineIds"
  | "inherited"
  | "lacksUsage"
  | "inSkillTurn"
  | "afterCompaction"
  | "isStandIn"
  | "remainder"
> &
  Partial<Pick<RequestSizes, "handBacks" | "resultChars">>;

type SavedRequest = [
  messageId: string,
  context: number,
  time: number | null,
  durationMs: number | null,
  input: number,
  cacheWrite5m: number,
  cacheWrite1h: number,
  cacheRead: number,
  output: number,
  /** Null for a request whose output count is final. */
  replyChars: number | null,
  tools: number,
  rare?: RareFields,
];

/** Facts as a saved session holds them. */
export type SavedFacts = Omit<FileFacts, "requests" | "sizes"> & {
  contexts: Context[];
  toolLists: (readonly string[])[];
  requests: SavedRequest[];
  promptParts: [kind: PartKind, name: string, chars: number][];
  lateHandBacks: HandBackSize[];
};

/** Numbers the distinct lists that it is given. Neighbours mostly give the same one. */
function numbering<List extends readonly (string | null)[]>(lists: List[]): (list: List) => number {
  const numbers = new Map<string, number>();
  let latest = 0;
  return (list) => {
    const known = lists[latest];
    if (known?.length === list.length && known.every((item, index) => item === list[index])) return latest;
    latest = entryOf(numbers, JSON.stringify(list), () => lists.push(list) - 1);
    return latest;
  };
}

export function packFacts({ requests, sizes, ...others }: FileFacts): SavedFacts {
  const [contexts, toolLists]: [Context[], (readonly string[])[]] = [[], []];
  const [contextNumber, toolsNumber] = [numbering(contexts), numbering(toolLists)];
  const pack = (request: Request): SavedRequest => {
    const { model, requestedModel = null, effort = null, version = null, gitBranch = null, madeIn = null } = request;
    const { time, endTime, tokens, billing, calls, lineIds, inherited, lacksUsage, inSkillTurn, afterCompaction } =
      request;
    const handBacks = request.sizes.handBacks.length > 0 ? request.sizes.handBacks : undefined;
    const { isStandIn, remainder } = request;
    const { resultChars } = request.sizes;
    const packed: SavedRequest = [
      request.messageId,
      contextNumber([model, requestedModel, effort, version, gitBranch, madeIn]),
      time ?? null,
      endTime === undefined ? null : endTime - (time ?? 0),
      tokens.input,
      tokens.cacheWrite5m,
      tokens.cacheWrite1h,
      tokens.cacheRead,
      tokens.output,
      request.final ? null : request.sizes.replyChars,
      toolsNumber(request.tools),
    ];
    if (
      billing ||
      calls ||
      lineIds ||
      inherited ||
      lacksUsage ||
      inSkillTurn ||
      afterCompaction ||
      handBacks ||
      resultChars ||
      isStandIn ||
      remainder
    ) {
      packed.push({
        billing,
        calls,
        lineIds,
        inherited,
        lacksUsage,
        inSkillTurn,
        afterCompaction,
        handBacks,
        resultChars,
        isStandIn,
        remainder,
      });
    }
    return packed;
  };
  const promptParts = sizes.promptParts.map(({ kind, name, chars }): SavedFacts["promptParts"][number] => [
    kind,
    name,
    chars,
  ]);
  const rows = requests.map(pack);
  return { ...others, contexts, toolLists, promptParts, lateHandBacks: sizes.lateHandBacks, requests: rows };
}

export function unpackFacts(packed: SavedFacts): FileFacts {
  const promptParts = packed.promptParts.map((part) => ({ kind: part[0], name: part[1], chars: part[2] }));
  const requests = packed.requests.map((request) => unpackRequest(request, packed));
  return newFacts(packed, requests, { promptParts, lateHandBacks: packed.lateHandBacks });
}

// By index: destructuring an array is slow until V8 has optimised it.
function unpackRequest(row: SavedRequest, { contexts, toolLists }: SavedFacts): Request {
  const context = contexts[row[1]] as Context;
  const tokens = { input: row[4], cacheWrite5m: row[5], cacheWrite1h: row[6], cacheRead: row[7], output: row[8] };
  const request = newRequest(row[0], context[0], tokens, row[9] === null);
  request.time = row[2] ?? undefined;
  request.endTime = row[3] === null ? undefined : (row[2] ?? 0) + row[3];
  request.requestedModel = context[1] ?? undefined;
  request.effort = context[2] ?? undefined;
  request.version = context[3] ?? undefined;
  request.gitBranch = context[4] ?? undefined;
  request.madeIn = context[5] ?? undefined;
  request.tools = toolLists[row[10]] ?? request.tools;
  const rare = row[11];
  if (row[9] || rare?.handBacks)
    request.sizes = { replyChars: row[9] ?? 0, handBacks: rare?.handBacks ?? NO_SIZES.handBacks };
  if (!rare) return request;
  if (rare.resultChars) request.sizes = { ...request.sizes, resultChars: rare.resultChars };
  request.billing = rare.billing;
  request.calls = rare.calls;
  request.lineIds = rare.lineIds;
  request.inherited = rare.inherited;
  request.lacksUsage = rare.lacksUsage;
  request.inSkillTurn = rare.inSkillTurn;
  request.afterCompaction = rare.afterCompaction;
  request.isStandIn = rare.isStandIn;
  request.remainder = rare.remainder;
  return request;
}
