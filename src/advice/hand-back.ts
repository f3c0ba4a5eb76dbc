import { authorsAmong, type CarryingRates, carryingRatesOf } from "../aggregator/hand-back.js";
import { entryOf, median, shareOf, sumBy } from "../base/lists.js";
import type { Fix } from "../model/advice-schema.js";
import type { HandBackSize } from "../model/facts-schema.js";
import { promptSize, tokensIn } from "../model/request.js";
import type { AgentLog } from "../model/session.js";
import { BUILT_INS } from "../verdict/model-ladder.js";
import { type AdviceTotal, type Adviser, piecesOf, type StretchRow } from "./adviser.js";
import { fieldOf, instructionFix, ownDefinitionOf, type Spot } from "./fixes.js";
import { byStretch, type Plan, type PricedAgent } from "./plan.js";

const LONG_TOKENS = 2000;
/** A few lines and a path. */
const SHORT_TOKENS = 200;
const TO_FILE = "write long results to a file, and answer with its path and a few lines";

interface Answerer {
  type: string;
  definition?: Spot;
  lacksWrite?: true;
}

interface AnswerSums {
  /** What carrying them was billed. */
  costUsd: number;
  /** Of the answers that arrived. */
  sizes: number[];
}

/** For answers that the parent pays for again on every later request. */
export const handBack: Adviser<Answerer, AnswerSums> = {
  *rowsOf(plan) {
    const authorOf = authorsAmong(plan.subagents.map(({ log }) => log));
    const subjects = new Map(plan.subagents.map((run) => [run.log, subjectOf(run)]));
    for (const run of subjects.size > 0 ? plan.runs : []) {
      if (!run.log.requests.some(({ sizes }) => sizes.handBacks.length > 0)) continue;
      yield* carriedBy(run, plan, (size) => subjects.get(authorOf(size) as AgentLog));
    }
  },

  adviceFrom(entries, { leastUsd }) {
    return piecesOf(entries, leastUsd, { keyOf: ({ type }) => type, fixOf }).map(({ subject, sums, common }) => ({
      kind: "hand-back",
      type: subject.type,
      ...common,
      runs: sums.sizes.length,
      tokens: Math.round(median(sums.sizes) ?? 0),
      costUsd: sums.costUsd,
      needsWriteTool: subject.lacksWrite ?? false,
    }));
  },
};

function subjectOf(run: PricedAgent): Answerer | undefined {
  const { type } = run.log;
  const definition = ownDefinitionOf(run);
  if (type === null || definition?.answersInFile) return undefined;
  const lacksWrite = definition?.tools?.includes("Write") === false || definition?.disallowedTools.includes("Write");
  return { type, definition: fieldOf(run), lacksWrite: lacksWrite || undefined };
}

/** The long answers of one type that a parent's prompt holds. */
interface Held {
  subject: Answerer;
  tokens: number;
  excess: number;
}

/** The cost lies with the parent's requests, which carry an answer until a compaction. */
function* carriedBy(
  run: PricedAgent,
  plan: Plan,
  subjectFor: (size: HandBackSize) => Answerer | undefined,
): Generator<StretchRow<Answerer, AnswerSums>> {
  const billed = byStretch(run, carryingRatesOf(run.log.requests, plan.prices));
  const planned = byStretch(run, carryingRatesOf(plan.stretchesOf(run).flat(), plan.prices));
  const held = new Map<string, Held>();
  for (const [stretch, requests] of run.stretches.entries()) {
    for (const [index, { afterCompaction, sizes, tokens: counts }] of requests.entries()) {
      const rowOf = (
        { subject, tokens, excess }: Held,
        rate: keyof CarryingRates,
      ): StretchRow<Answerer, AnswerSums> => {
        const usd = excess * (planned[stretch]?.[index]?.[rate] ?? 0);
        const costUsd = tokens * (billed[stretch]?.[index]?.[rate] ?? 0);
        if (run === plan.main) plan.saveInMain(stretch, usd);
        return { run, stretch, subject, sums: { usd, costUsd, sizes: rate === "fresh" ? [Math.round(tokens)] : [] } };
      };
      if (afterCompaction) held.clear();
      for (const each of held.values()) yield rowOf(each, "carried");
      // The answers cannot be larger than all that was new in the prompt.
      const estimated = tokensIn(sumBy(sizes.handBacks, ({ chars }) => chars));
      const scale = Math.min(1, shareOf(promptSize(counts) - counts.cacheRead, estimated));
      for (const size of sizes.handBacks) {
        const [subject, tokens] = [subjectFor(size), tokensIn(size.chars) * scale];
        if (!subject || tokens < LONG_TOKENS) continue;
        yield rowOf({ subject, tokens, excess: tokens - SHORT_TOKENS }, "fresh");
        const sum = entryOf(held, subject.type, () => ({ subject, tokens: 0, excess: 0 }));
        sum.tokens += tokens;
        sum.excess += tokens - SHORT_TOKENS;
      }
    }
  }
}

function fixOf({ subject: { type, definition }, site }: AdviceTotal<Answerer, AnswerSums>): Fix {
  if (definition) return { action: "append", ...definition, line: null, text: `Always ${TO_FILE}.` };
  const isReadOnly = BUILT_INS.get(type)?.disallowedTools?.includes("Write");
  const request = isReadOnly ? "answer in a few lines, with paths in place of quotations" : TO_FILE;
  return instructionFix(site, `Tell ${type} agents to ${request}.`);
}
