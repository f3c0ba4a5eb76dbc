import { distinct, isPresent } from "../base/lists.js";
import { promptSize } from "../model/tokens.js";
import type { Call, Request } from "./types.js";

/** Whether `copy` holds the counts to keep. Early lines hold a placeholder or zeros. */
function outranks(copy: Request, kept: Request): boolean {
  const lead =
    copy.tokens.output - kept.tokens.output ||
    Number(copy.final) - Number(kept.final) ||
    promptSize(copy.tokens) - promptSize(kept.tokens);
  return lead > 0 || (Boolean(kept.lacksUsage) && !copy.lacksUsage);
}

/** Folds another line or copy of a request into the one that is kept. */
export function absorb(kept: Request, copy: Request): void {
  if (outranks(copy, kept)) {
    kept.model = copy.model;
    kept.tokens = copy.tokens;
    kept.billing = copy.billing;
    kept.lacksUsage = copy.lacksUsage;
  }
  kept.final ||= copy.final;
  kept.origin ??= copy.origin;
  kept.requestedModel ??= copy.requestedModel;
  kept.effort ??= copy.effort;
  if (copy.calls) absorbCalls(kept, copy.calls);
  if (copy.toolsUsed) kept.toolsUsed = distinct([...(kept.toolsUsed ?? []), ...copy.toolsUsed]);
}

function absorbCalls(kept: Request, calls: readonly Call[]): void {
  kept.calls ??= [];
  for (const call of calls) {
    const known = kept.calls.find(({ id }) => id === call.id);
    if (!known) kept.calls.push(call);
    else if (!known.launched && call.launched) Object.assign(known, call);
  }
}

/** Joins the assistant lines of one file into requests. */
export class RequestLines {
  readonly requests: Request[] = [];
  /** The latest request of each message id. */
  readonly #latest = new Map<string, Request>();
  /** Requests with no request id, by prompt size and message id. */
  readonly #bySize = new Map<string, Request>();

  /** Returns the request that the line belongs to: the line itself when it opens one. */
  add(line: Request): Request {
    const request = this.#requestOf(line);
    if (request) {
      absorb(request, line);
      request.time ??= line.time;
      if (isPresent(line.time)) request.endTime = Math.max(request.endTime ?? request.time ?? 0, line.time);
      request.lineIds = request.lineIds && line.lineIds && distinct([...request.lineIds, ...line.lineIds]);
    } else {
      this.requests.push(line);
    }
    const owner = request ?? line;
    if (!request || line.lineIds) this.#latest.set(line.messageId, owner);
    if (line.lineIds) this.#bySize.set(sizeKey(line), owner);
    return owner;
  }

  #requestOf(line: Request): Request | undefined {
    const latest = this.#latest.get(line.messageId);
    if (!latest?.lineIds || !line.lineIds || promptSize(line.tokens) === 0) return latest;
    // Some gateways give every reply the same id: only the size of the prompt tells them apart.
    return this.#bySize.get(sizeKey(line)) ?? (promptSize(latest.tokens) === 0 ? latest : undefined);
  }
}

export function sizeKey(request: Request): string {
  return `${promptSize(request.tokens)} ${request.messageId}`;
}
