import { entryOf, shareOf, sumBy } from "../../base/lists.js";
import { definitionOf } from "../../config/lookup.js";
import type { Request } from "../../model/request.js";
import { cacheWrites } from "../../model/tokens.js";
import { costWithin } from "../../spend/charge.js";
import { tokenRatio } from "../../spend/reprice.js";
import type { Run } from "../../verdict/session-record.js";
import type { PricedRun } from "../priced-run.js";
import type { Fix } from "../schema.js";
import { definitionFix, fieldFix, ownDefinitionOf, type Spot } from "./fixes.js";
import type { Cut, Plan } from "./plan.js";
import type { Site } from "./sums.js";

/** general-purpose has to keep every tool, so a leaner agent is offered beside it. */
const LEAN_AGENT = "lean-worker";

/** Whether a definition could make its first prompt smaller. */
export function isConfigurable(run: Run): boolean {
  const { log, session } = run;
  if (log.isFork) return false;
  if (ownDefinitionOf(run)) return !log.isBuiltIn;
  return log.type === "general-purpose" && log.launch.via === "call" && !definitionOf(LEAN_AGENT, session.config);
}

export function startupFix(site: Site, field: Spot | undefined, key: string, value: string): Fix {
  if (field) return fieldFix(field, key, value);
  const description = "Use in place of general-purpose when its tools are enough.";
  return definitionFix(site, { name: LEAN_AGENT, description, [key]: value }, "Do the task, then report briefly.");
}

/** Enters the cut in the plan, and returns what its whole piece cost in each stretch. */
export function takeCut(plan: Plan, run: PricedRun, cut: Cut): { usd: number; requests: number }[] {
  entryOf(plan.cuts, run.log, () => []).push(cut);
  return plan.stretchesOf(run).map((each) => ({ usd: pieceCost(plan, run, cut, each), requests: each.length }));
}

/** What the plan's cuts save in some of an agent's requests. */
export function savedByCuts(plan: Plan, run: PricedRun, requests: readonly Request[]): number {
  return sumBy(plan.cuts.get(run.log) ?? [], (cut) => cut.share * pieceCost(plan, run, cut, requests));
}

/** A prompt is read from the cache up to some point, and written from there: a piece costs by where it lies. */
function pieceCost(plan: Plan, run: PricedRun, cut: Cut, requests: readonly Request[]): number {
  const ratio = tokenRatio(run.log.requests[0]?.model ?? "", requests[0]?.model ?? "", plan.prices);
  const [start, end] = [cut.offset * ratio, (cut.offset + cut.tokens) * ratio];
  const overlap = (from: number, size: number): number =>
    Math.max(0, Math.min(end, from + size) - Math.max(start, from));
  return sumBy(requests, (request) => {
    const { tokens } = request;
    const writes = cacheWrites(tokens);
    const written = shareOf(overlap(tokens.cacheRead, writes), writes);
    const piece = {
      input: overlap(tokens.cacheRead + writes, tokens.input),
      cacheWrite5m: tokens.cacheWrite5m * written,
      cacheWrite1h: tokens.cacheWrite1h * written,
      cacheRead: overlap(0, tokens.cacheRead),
    };
    return costWithin(request, piece, plan.prices);
  });
}
