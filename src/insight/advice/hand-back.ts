import { median } from "../../base/lists.js";
import { BUILT_INS } from "../../verdict/built-ins.js";
import { handBacksOf } from "../hand-back.js";
import type { Fix } from "../schema.js";
import { type Adviser, type Entry, piecesOf } from "./adviser.js";
import { fieldOf, instructionFix, ownDefinitionOf, type Spot } from "./fixes.js";
import type { Site } from "./sums.js";

const LONG_TOKENS = 2000;
/** A few lines and a path. */
const SHORT_TOKENS = 200;
const TO_FILE = "write long results to a file, and answer with its path and a few lines";

interface Subject {
  type: string;
  definition?: Spot;
  lacksWrite?: true;
}

interface Own {
  costUsd: number;
  sizes: number[];
}

/** For answers that the parent pays for again on every later request. */
export const handBack: Adviser<Subject, Own> = {
  *sumsOf(plan) {
    if (plan.subagents.length === 0) return;
    const handBacks = handBacksOf(plan.agents, plan.prices, (agent) => plan.requestsOf(agent));
    for (const run of plan.subagents) {
      const { type, parentId } = run.log;
      const { tokens = 0, costUsd = 0 } = handBacks.get(run.log) ?? {};
      const definition = ownDefinitionOf(run);
      if (tokens < LONG_TOKENS || type === null || definition?.answersInFile) continue;
      const usd = costUsd * (1 - SHORT_TOKENS / tokens);
      if (parentId === plan.main?.log.id) plan.savedInMainUsd += usd;
      const lacksWrite =
        definition?.tools?.includes("Write") === false || definition?.disallowedTools.includes("Write");
      const subject = { type, definition: fieldOf(run), lacksWrite: lacksWrite || undefined };
      yield { run, subject, sums: { runs: 1, usd, costUsd, sizes: [tokens] } };
    }
  },

  adviceFrom(entries, { leastUsd }) {
    return piecesOf(entries, leastUsd, { keyOf: ({ type }) => type, fixOf }).map(({ subject, sums, common }) => ({
      kind: "hand-back",
      type: subject.type,
      ...common,
      tokens: Math.round(median(sums.sizes) ?? 0),
      costUsd: sums.costUsd,
      needsWriteTool: subject.lacksWrite ?? false,
    }));
  },
};

function fixOf({ subject: { type, definition } }: Entry<Subject, Own>, site: Site): Fix {
  if (definition) return { action: "append", ...definition, line: null, text: `Always ${TO_FILE}.` };
  const isReadOnly = BUILT_INS.get(type)?.disallowedTools?.includes("Write");
  const request = isReadOnly ? "answer in a few lines, with paths in place of quotations" : TO_FILE;
  return instructionFix(site, `Tell ${type} agents to ${request}.`);
}
