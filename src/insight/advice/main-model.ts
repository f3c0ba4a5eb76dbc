import { distinct, shareOf } from "../../base/lists.js";
import { isFloatingName } from "../../model/model-names.js";
import { modelFor, onModel } from "../../spend/reprice.js";
import type { Fix } from "../schema.js";
import { type Adviser, piecesOf } from "./adviser.js";
import { changeFix, type InForce, inForce, settingsFix } from "./fixes.js";
import { isDearer, oneModelOf } from "./model.js";
import type { Entry } from "./sums.js";

const SUGGESTED = "sonnet";
/** The user chose this model, so it takes more to question it. */
const LARGE = { usd: 1, share: 0.1 };

interface Own {
  costUsd: number;
  ran: string[];
  models: string[];
}

/** For a main conversation on a dear model. It comes after the advice that changes no model's work. */
export const mainModel: Adviser<InForce | null, Own> = {
  *rowsOf(plan) {
    const run = plan.main;
    if (!run) return;
    const { log, session } = run;
    const set = session.settings.setting("model");
    const isCheapToday = set && !isFloatingName(set.value) && !isDearer(set.value, SUGGESTED);
    const model = modelFor(SUGGESTED, log.version, session.models, session.settings.remaps);
    if (isCheapToday || session.settings.barrierTo(SUGGESTED, log.version) || !plan.prices.priceOf(model)) return;

    if (!log.requests.some((request) => isDearer(request.model, SUGGESTED))) return;

    const subject = inForce(run, "model", set) ?? null;
    for (const [stretch, requests] of plan.stretchesOf(run).entries()) {
      const ran = distinct(requests.map((request) => request.model)).filter((each) => isDearer(each, SUGGESTED));
      const cheaper = requests.map((each) => (ran.includes(each.model) ? onModel(each, model, plan.prices) : each));
      const plannedUsd = plan.costOf(requests);
      const costUsd = (run.explanation.stretches[stretch]?.costUsd ?? 0) - plan.savedInMain(stretch);
      const usd = costUsd * shareOf(plannedUsd - plan.costOf(cheaper), plannedUsd);
      yield { run, stretch, subject, sums: { usd, costUsd, ran, models: [model] } };
    }
  },

  adviceFrom(entries, { totalUsd }) {
    return piecesOf(entries, Math.max(LARGE.usd, totalUsd * LARGE.share), { fixOf }).map(({ sums, common }) => ({
      kind: "main-model",
      type: "main",
      ...common,
      ran: sums.ran.toSorted(),
      costUsd: sums.costUsd,
      suggested: SUGGESTED,
      model: oneModelOf(sums.models, SUGGESTED),
    }));
  },
};

function fixOf({ subject, site }: Entry<InForce | null, Own>): Fix {
  return subject ? changeFix(site, subject, SUGGESTED) : settingsFix(site, "add-setting", "model", SUGGESTED);
}
