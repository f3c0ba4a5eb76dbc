import { groupBy, sumBy } from "../../base/lists.js";
import { buildHas } from "../../model/builds.js";
import type { Run } from "../../verdict/session-record.js";
import { partsOfKinds, sharedPrefixTokens, startupTokens } from "../anatomy.js";
import { type Adviser, piecesOf } from "./adviser.js";
import { fieldOf, ownDefinitionOf, type Spot } from "./fixes.js";
import { isConfigurable, startupFix, takeCut } from "./startup.js";

const FIELD = "omitClaudeMd";
const LARGE_SHARE = 0.15;

/** The tokens are those of all the requests together. */
interface Own {
  requests: number;
  tokens: number;
  startup: number;
}

/** For instruction files that are a large part of a type's startup. */
export const claudeMd: Adviser<{ type: string | null; field?: Spot }, Own> = {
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

function couldOmit(run: Run): boolean {
  return isConfigurable(run) && buildHas(run.log.version, FIELD) && !ownDefinitionOf(run)?.omitsClaudeMd;
}
