import { explain } from "../aggregator/breakdown.js";
import { type Compacted, isFaithful, replayUnderWindow, wouldCompact } from "../aggregator/replay.js";
import { flatMap, largest, median, sumBy } from "../base/lists.js";
import type { Fix } from "../model/advice-schema.js";
import { buildHas } from "../model/builds.js";
import { promptSize, type Request } from "../model/request.js";
import { type AdviceTotal, type Adviser, piecesOf } from "./adviser.js";
import { changeFix, type InForce, inForce, settingsFix } from "./fixes.js";
import { byStretch, type Plan, type PricedAgent } from "./plan.js";

/** The first is suggested, in every scope. */
const [WINDOW, WIDER_WINDOW] = [200_000, 400_000];
const SETTING = "autoCompactWindow";
const VARIABLE = "CLAUDE_CODE_AUTO_COMPACT_WINDOW";
const TOLERANCE = 0.05;

interface CompactSums {
  costUsd: number;
  compactions: number;
  widerUsd: number;
  widerCompactions: number;
  most: { prompt: number };
}

/** For the main conversation, which reads itself again at every request. */
export const compact: Adviser<InForce | null, CompactSums> = {
  *rowsOf(plan) {
    const run = plan.main;
    if (!run || !wouldCompact(largestPromptIn(run.log.requests), WINDOW)) return;
    const { log, session, spend } = run;
    const [variable, setting] = [session.settings.variable(VARIABLE), session.settings.setting(SETTING)];
    if (Number((variable ?? setting)?.value) <= WINDOW) return;

    const [asRun, narrow, wider] = [
      replayOf(run, plan),
      replayOf(run, plan, WINDOW),
      replayOf(run, plan, WIDER_WINDOW),
    ];
    // Shorter answers would save on the same tokens.
    const savingsOf = (replay: readonly Replayed[]): number[] => {
      const first = replay.findIndex(({ compactions }) => compactions > 0);
      return replay.map(({ usd }, at) =>
        first < 0 || at < first ? 0 : (asRun[at]?.usd ?? 0) - usd - plan.savedInMain(at),
      );
    };
    const [savings, widerSavings] = [savingsOf(narrow), savingsOf(wider)];
    const pays = sumBy(savings, Number) > 0;
    const replayedUsd = sumBy(asRun, ({ usd }) => usd);
    if (!isFaithful(replayedUsd, spend.costUsd, TOLERANCE)) {
      for (const [stretch, usd] of pays ? savings.entries() : [])
        plan.withhold({ run, stretch }, { about: "compact", reason: "replay-off" }, usd);
      return;
    }
    const compacted = narrow.map(({ requests }) => requests);
    if (pays) plan.changed.set(log, compacted);

    const subject = inForce(run, VARIABLE, variable) ?? inForce(run, SETTING, setting) ?? null;
    for (const [stretch, usd] of savings.entries()) {
      const sums = {
        usd,
        costUsd: run.explanation.stretches[stretch]?.costUsd ?? 0,
        compactions: narrow[stretch]?.compactions ?? 0,
        widerUsd: widerSavings[stretch] ?? 0,
        widerCompactions: wider[stretch]?.compactions ?? 0,
        most: { prompt: largestPromptIn(run.stretches[stretch] ?? []) },
      };
      if (pays) plan.saveInMain(stretch, usd);
      yield { run, stretch, subject, sums };
    }
  },

  adviceFrom(entries, { leastUsd }) {
    const outgrown = entries.filter(({ sums }) => wouldCompact(sums.most.prompt, WINDOW));
    return piecesOf(outgrown, leastUsd, { fixOf }).map(({ sums, common }) => {
      const suggested = { window: WINDOW, savingUsd: sums.usd, compactions: sums.compactions };
      const wider = { window: WIDER_WINDOW, savingUsd: sums.widerUsd, compactions: sums.widerCompactions };
      return {
        kind: "compact",
        type: "main",
        ...common,
        ...suggested,
        largestPrompt: sums.most.prompt,
        costUsd: sums.costUsd,
        options: wider.savingUsd > 0 ? [suggested, wider] : [suggested],
      };
    });
  },
};

function largestPromptIn(requests: readonly Request[]): number {
  return largest(requests.map(({ tokens }) => promptSize(tokens))) ?? 0;
}

type Replayed = Compacted & { usd: number };

/** One for each stretch. */
function replayOf(run: PricedAgent, plan: Plan, window?: number): Replayed[] {
  return byStretch(run, replayUnderWindow(run.log.requests, window)).map((steps) => {
    const requests = flatMap(steps, (step) => step.requests);
    return { requests, compactions: sumBy(steps, (step) => step.compactions), usd: plan.costOf(requests) };
  });
}

function fixOf({ subject, site }: AdviceTotal<InForce | null, CompactSums>): Fix {
  if (subject) return changeFix(site, subject, subject.key === VARIABLE ? String(WINDOW) : WINDOW);
  return buildHas(site.version, "autoCompactSetting")
    ? settingsFix(site, "add-setting", SETTING, WINDOW)
    : settingsFix(site, "add-variable", VARIABLE, String(WINDOW));
}

/** For the main conversation, which writes itself again after a break. */
export const breaks: Adviser<null, { costUsd: number; sizes: number[] }> = {
  *rowsOf(plan) {
    const run = plan.main;
    if (!run) return;
    const compacted = plan.changed.has(run.log) ? explain(plan.stretchesOf(run), plan.prices).stretches : undefined;
    for (const [stretch, { parts, idlePrompts: sizes, breakUsd: costUsd }] of run.explanation.stretches.entries()) {
      plan.withhold({ run, stretch }, { about: "breaks", reason: "long-replies" }, (parts["miss:idle"] ?? 0) - costUsd);
      if (sizes.length === 0) continue;
      const usd = Math.min(costUsd, compacted?.[stretch]?.breakUsd ?? costUsd);
      plan.saveInMain(stretch, usd);
      yield { run, stretch, subject: null, sums: { usd, costUsd, sizes } };
    }
  },

  adviceFrom(entries, { leastUsd }) {
    return piecesOf(entries, leastUsd).map(({ sums, common }) => ({
      kind: "breaks",
      type: "main",
      ...common,
      costUsd: sums.costUsd,
      breaks: sums.sizes.length,
      tokens: Math.round(median(sums.sizes) ?? 0),
    }));
  },
};
