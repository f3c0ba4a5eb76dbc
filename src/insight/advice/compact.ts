import { largest } from "../../base/lists.js";
import { buildHas } from "../../model/builds.js";
import { promptSize } from "../../model/tokens.js";
import { replayUnderWindow, wouldCompact } from "../compaction.js";
import type { Fix } from "../schema.js";
import { isFaithful } from "../what-if.js";
import { type Adviser, countOf, type Entry, piecesOf } from "./adviser.js";
import { changeFix, type InForce, inForce, settingsFix } from "./fixes.js";
import type { Site } from "./sums.js";

/** The first is suggested, in every scope. */
const [WINDOW, WIDER_WINDOW] = [200_000, 400_000];
const SETTING = "autoCompactWindow";
const VARIABLE = "CLAUDE_CODE_AUTO_COMPACT_WINDOW";
const TOLERANCE = 0.05;

interface Own {
  costUsd: number;
  compactions: number;
  widerUsd: number;
  widerCompactions: number;
  most: { prompt: number };
}

/** For the main conversation, which reads itself again at every request. */
export const compact: Adviser<InForce | null, Own> = {
  *sumsOf(plan) {
    const run = plan.main;
    if (!run || !wouldCompact(run.log.requests, WINDOW)) return;
    const { log, session, spend } = run;
    const [variable, setting] = [session.settings.variable(VARIABLE), session.settings.setting(SETTING)];
    if (Number((variable ?? setting)?.value) <= WINDOW) return;

    const asRunUsd = plan.costOf(replayUnderWindow(log.requests).requests);
    const [narrow, wider] = [replayUnderWindow(log.requests, WINDOW), replayUnderWindow(log.requests, WIDER_WINDOW)];
    // Shorter answers would save on the same tokens.
    const savingOf = ({ requests, compactions }: typeof narrow): number =>
      compactions > 0 ? asRunUsd - plan.costOf(requests) - plan.savedInMainUsd : 0;
    const usd = savingOf(narrow);
    if (!isFaithful(asRunUsd, spend.costUsd, TOLERANCE)) {
      if (usd > 0) plan.withheld.push({ run, about: "compact", reason: "replay-off", usd });
      return;
    }
    const sums = {
      runs: 1,
      usd,
      costUsd: spend.costUsd,
      compactions: narrow.compactions,
      widerUsd: savingOf(wider),
      widerCompactions: wider.compactions,
      most: { prompt: largest(log.requests.map(({ tokens }) => promptSize(tokens))) ?? 0 },
    };
    if (usd > 0) {
      plan.changed.set(log, narrow.requests);
      plan.savedInMainUsd += usd;
    }
    yield { run, subject: inForce(run, VARIABLE, variable) ?? inForce(run, SETTING, setting) ?? null, sums };
  },

  adviceFrom(entries, { leastUsd }) {
    return piecesOf(entries, leastUsd, { fixOf }).map(({ sums, common }) => {
      const suggested = { window: WINDOW, savingUsd: sums.usd, compactions: countOf(sums.compactions) };
      const wider = { window: WIDER_WINDOW, savingUsd: sums.widerUsd, compactions: countOf(sums.widerCompactions) };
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

function fixOf({ subject }: Entry<InForce | null, Own>, site: Site): Fix {
  if (subject) return changeFix(site, subject, subject.key === VARIABLE ? String(WINDOW) : WINDOW);
  return buildHas(site.version, "autoCompactSetting")
    ? settingsFix(site, "add-setting", SETTING, WINDOW)
    : settingsFix(site, "add-variable", VARIABLE, String(WINDOW));
}
