import { partsOfKinds, sharedPrefixTokens, startupTokens } from "../aggregator/anatomy.js";
import { costWithin, tokenRatio } from "../aggregator/charge.js";
import { entryOf, groupBy, shareOf, sortBy, sumBy } from "../base/lists.js";
import type { Fix } from "../model/advice-schema.js";
import { buildHas } from "../model/builds.js";
import { cacheWrites, type Request } from "../model/request.js";
import { definitionOf } from "../verdict/config/lookup.js";
import type { JudgedAgent } from "../verdict/session.js";
import { type Adviser, piecesOf, type Site } from "./adviser.js";
import { definitionFix, fieldFix, fieldOf, instructionFix, ownDefinitionOf, type Spot } from "./fixes.js";
import type { Cut, Plan, PricedAgent } from "./plan.js";

/** general-purpose has to keep every tool, so a leaner agent is offered beside it. */
const LEAN_AGENT = "lean-worker";

/** Whether a definition could make its first prompt smaller. */
export function isConfigurable(run: JudgedAgent): boolean {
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
export function takeCut(plan: Plan, run: PricedAgent, cut: Cut): { usd: number; requests: number }[] {
  entryOf(plan.cuts, run.log, () => []).push(cut);
  return plan.stretchesOf(run).map((each) => ({ usd: pieceCost(plan, run, cut, each), requests: each.length }));
}

/** What the plan's cuts save in some of an agent's requests. */
function savedByCuts(plan: Plan, run: PricedAgent, requests: readonly Request[]): number {
  return sumBy(plan.cuts.get(run.log) ?? [], (cut) => cut.share * pieceCost(plan, run, cut, requests));
}

/** A prompt is read from the cache up to some point, and written from there: a piece costs by where it lies. */
function pieceCost(plan: Plan, run: PricedAgent, cut: Cut, requests: readonly Request[]): number {
  const ratio = tokenRatio(run.log.requests[0]?.model ?? "", requests[0]?.model ?? "");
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

const FIELD = "omitClaudeMd";
const LARGE_SHARE = 0.15;

/** The tokens are those of all the requests together. */
interface ClaudeMdSums {
  requests: number;
  tokens: number;
  startup: number;
}

/** For instruction files that are a large part of a type's startup. */
export const claudeMd: Adviser<{ type: string | null; field?: Spot }, ClaudeMdSums> = {
  *rowsOf(plan) {
    for (const [type, group] of groupBy(plan.subagents.filter(couldOmit), ({ log }) => log.type)) {
      const weighed = group.map((run) => ({
        run,
        tokens: sumBy(partsOfKinds(run.log, ["instructions"]), (part) => part.tokens),
        startup: startupTokens(run.log),
      }));
      if (sumBy(weighed, ({ tokens, startup }) => tokens - startup * LARGE_SHARE) < 0) continue;
      for (const { run, tokens, startup } of weighed.filter((each) => each.tokens > 0)) {
        const subject = { type, field: fieldOf(run, FIELD) };
        const costs = takeCut(plan, run, { offset: sharedPrefixTokens(run.log), tokens, share: 1 });
        for (const [stretch, { usd, requests }] of costs.entries()) {
          const sums = { usd, requests, tokens: Math.round(tokens) * requests, startup: startup * requests };
          yield { run, stretch, subject, sums };
        }
      }
    }
  },

  adviceFrom(entries, { leastUsd, earlier }) {
    const created = earlier
      .flatMap(({ kind, places }) => (kind === "tools" ? places : []))
      .find(({ action }) => action === "create");
    const leanAgent = created && { file: created.file, isElsewhere: created.isElsewhere };
    const pieces = piecesOf(entries, leastUsd, {
      keyOf: ({ type }) => type,
      fixOf: ({ subject, site }) => startupFix(site, subject.field ?? leanAgent, FIELD, "true"),
    });
    return pieces.map(({ subject: { type }, sums, common }) => ({
      kind: "claude-md",
      type,
      ...common,
      tokens: Math.round(sums.tokens / sums.requests),
      share: sums.tokens / sums.startup,
    }));
  },
};

function couldOmit(run: JudgedAgent): boolean {
  return isConfigurable(run) && buildHas(run.log.version, FIELD) && !ownDefinitionOf(run)?.omitsClaudeMd;
}

const MANY = 5;
const INSTRUCTION = "Do small tasks yourself, or give several to one subagent.";

interface BatchSums {
  startupUsd: number;
  workUsd: number;
}

/** For many agents of a session that each cost more to start than to run. A batch still starts once for each type and model. */
export const batch: Adviser<null, BatchSums> = {
  *rowsOf(plan) {
    const called = plan.subagents.filter(
      ({ log, spend }) => log.launch.via === "call" && !log.isFork && spend.placeholderOutputs === 0,
    );
    if (called.length < MANY) return;
    const light = called
      .map((run) => startupsOf(run, plan))
      .filter(({ run, billedUsd }) => billedUsd > run.spend.costUsd / 2);
    const byKind = groupBy(light, ({ run }) => `${plan.stretchesOf(run)[0]?.[0]?.model} ${run.log.type}`);
    const batches = [...byKind.values()].filter((members) => members.length > 1);
    if (batches.flat().length < MANY) return;
    for (const members of batches) {
      for (const [rank, { run, billedUsd, plannedUsd }] of sortBy(members, (each) => [-each.plannedUsd]).entries()) {
        for (const [stretch, { costUsd }] of run.explanation.stretches.entries()) {
          const startupUsd = stretch === 0 ? billedUsd : 0;
          const usd = stretch === 0 && rank > 0 ? plannedUsd : 0;
          yield { run, stretch, subject: null, sums: { usd, startupUsd, workUsd: costUsd - startupUsd } };
        }
      }
    }
  },

  adviceFrom(entries, { leastUsd }) {
    const many = entries.filter(({ runs, sums }) => runs >= MANY && sums.startupUsd > sums.workUsd);
    return piecesOf(many, leastUsd, { fixOf: ({ site }) => instructionFix(site, INSTRUCTION) }).map(
      ({ sums: { startupUsd, workUsd }, common }) => ({ kind: "batch", type: null, ...common, startupUsd, workUsd }),
    );
  },
};

/** As it was billed, and as the changes before this one would leave it. */
function startupsOf(run: PricedAgent, plan: Plan): { run: PricedAgent; billedUsd: number; plannedUsd: number } {
  const promptUsd = (request: Request): number => costWithin(request, { ...request.tokens, output: 0 }, plan.prices);
  const planned = plan.stretchesOf(run)[0]?.slice(0, 1) ?? [];
  return {
    run,
    billedUsd: sumBy(run.log.requests.slice(0, 1), promptUsd),
    plannedUsd: sumBy(planned, promptUsd) - savedByCuts(plan, run, planned),
  };
}
